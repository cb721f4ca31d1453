// Placing and moving points on a picture, by mouse, finger or keyboard. Points are in the picture's pixels.

import { showPicture } from "../repeat.js";
import { find, make } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LONG_STEP = 20;
const LOUPE_RADIUS = 30;
const HANDLE_RADIUS = 12; // on the screen

export class Board {
  /** For each tool, a list of outlines. New points go to the last one. */
  shapes = { points: [[]], area: [[]], masks: [[]] };
  tool = "points";
  size = null;
  mostPoints = Infinity;
  #cross = [0, 0];

  /** `changed` is called with the tool whose shape has changed, and the index of a point removed from within it. */
  constructor(svg, changed) {
    this.svg = svg;
    this.changed = changed;
    svg.addEventListener("click", (event) => {
      if (event.detail < 2 && !event.target.closest(".handles")) this.#place(this.#at(event));
    });
    svg.addEventListener("pointermove", (event) => this.#aim(this.#at(event)));
    svg.addEventListener("keydown", (event) => {
      if (event.target !== svg) return;
      if (event.key in ARROWS) this.#aim(this.#stepped(this.#cross, event));
      else if (event.key === "Enter" || event.key === " ") this.#place([...this.#cross]);
      else if (event.key === "Delete" || event.key === "Backspace") this.removeLast();
      else return;
      event.preventDefault();
    });
    new ResizeObserver(() => this.draw()).observe(svg);
  }

  /** Show the picture that `request` fetches, or else say in `message` why there is none. An old one never stays. */
  async show(request, message) {
    const response = await request.catch(() => null);
    const image = find("image", this.svg);
    message.hidden = Boolean(response?.ok);
    if (response?.ok) {
      const { naturalWidth, naturalHeight } = await showPicture(image, response);
      return this.resize(naturalWidth, naturalHeight);
    }
    image.removeAttribute("href");
    message.textContent = (await response?.json().catch(() => null))?.error ?? "The wall does not answer.";
  }

  resize(width, height) {
    this.svg.parentElement.hidden = false;
    if (this.size?.[0] === width && this.size[1] === height) return;
    this.size = [width, height];
    this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.#aim([Math.round(width / 2), Math.round(height / 2)]);
    this.draw();
  }

  removeLast() {
    this.shapes[this.tool].findLast((outline) => outline.length)?.pop();
    this.#edited();
  }

  startAgain() {
    this.shapes[this.tool] = [[]];
    this.#edited();
  }

  draw() {
    this.#drawOutlines();
    const handles = this.shapes[this.tool].flatMap((outline) => outline.map((point) => this.#handle(outline, point)));
    find(".handles", this.svg).replaceChildren(...handles);
  }

  #drawOutlines() {
    const polygons = Object.entries(this.shapes).flatMap(([tool, outlines]) =>
      outlines.map((outline) => make("polygon", { class: tool, points: outline.join(" ") })),
    );
    find(".outlines", this.svg).replaceChildren(...polygons);
  }

  #handle(outline, point) {
    const number = outline.indexOf(point) + 1;
    const label = { class: this.tool, tabindex: 0, role: "button", "aria-label": `Point ${number}` };
    const handle = make("g", label, make("circle", { r: HANDLE_RADIUS }), make("text", {}, number));
    const scale = (this.size?.[0] ?? 1) / (this.svg.clientWidth || 1);
    const position = () => handle.setAttribute("transform", `translate(${point}) scale(${scale})`);
    const move = (to) => {
      point.splice(0, 2, ...to);
      position();
      this.#aim(to);
      this.#drawOutlines();
      this.changed(this.tool);
    };
    handle.addEventListener("focus", () => this.#aim(point));
    handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
    handle.addEventListener("pointermove", (event) => handle.hasPointerCapture(event.pointerId) && move(this.#at(event)));
    handle.addEventListener("keydown", (event) => {
      if (event.key in ARROWS) move(this.#stepped(point, event));
      else if (event.key === "Delete" || event.key === "Backspace") {
        outline.splice(number - 1, 1);
        this.svg.focus();
        this.#edited(number - 1);
      } else return;
      event.preventDefault();
    });
    position();
    return handle;
  }

  #place(point) {
    const outline = this.shapes[this.tool].at(-1);
    if (this.tool === "points" && outline.length >= this.mostPoints) return;
    outline.push(point);
    this.#edited();
  }

  #edited(removed) {
    this.draw();
    this.changed(this.tool, removed);
  }

  #aim([x, y]) {
    this.#cross = [x, y];
    const cross = (arm) => `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`;
    const loupe = this.svg.nextElementSibling;
    find(".crosshair", this.svg).setAttribute("d", cross(this.size[0] / 50));
    find("path", loupe).setAttribute("d", cross(LOUPE_RADIUS / 5));
    loupe.setAttribute("viewBox", [x - LOUPE_RADIUS, y - LOUPE_RADIUS, 2 * LOUPE_RADIUS, 2 * LOUPE_RADIUS].join(" "));
    loupe.classList.toggle("left", x > this.size[0] / 2);
  }

  #at({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return this.#inside([x, y]);
  }

  #stepped(point, { key, shiftKey }) {
    return this.#inside(point.map((value, axis) => value + ARROWS[key][axis] * (shiftKey ? LONG_STEP : 1)));
  }

  #inside(point) {
    return point.map((value, axis) => Math.round(Math.min(Math.max(value, 0), this.size[axis]) * 10) / 10);
  }
}
