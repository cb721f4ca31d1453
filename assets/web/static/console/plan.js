// The floor from above: each camera's cover, the area and the visitors, and how far the cameras disagree.

import { whileShown } from "../repeat.js";
import { action, call } from "./api.js";
import { Board } from "./board.js";
import { find, listTexts, make } from "./dom.js";

const RENEW_SECONDS = 0.25;
const SIZE = [1200, 720];
const MARGIN = 30;
const COLOURS = ["#ffd83d", "#6cb8ff", "#ff8f6b", "#c9a0ff", "#ff8fc8", "#b6e35c"];

let board;
let layout = ""; // what the plan was last laid out for
let toPlan; // from metres
let version;

const centimetres = (metres) => `${Math.round(metres * 100)} cm`;
const mapped = (matrix, points) => points.map(([x, y]) => matrix.transformPoint({ x, y })).map(({ x, y }) => [x, y]);
const areaInMetres = () => mapped(toPlan.inverse(), board.shapes.area[0]);

/** `refined` is called when floor points have been moved. */
export function startPlan(refined) {
  const save = find("#save-area");
  board = new Board(find("#plan"), () => (save.disabled = false));
  board.tool = "area";
  board.resize(...SIZE);
  whileShown(board.svg, RENEW_SECONDS, () => call("GET", "plan").then(show, () => showVisitors([])));
  find("#clear-area").addEventListener("click", () => board.startAgain());
  save.addEventListener("click", action(async () => {
    const plan = await call("PUT", "plan/area", { version, area: areaInMetres() });
    save.disabled = true;
    show(plan);
    return "The area is saved.";
  }));
  find("#refine").addEventListener("click", action(async () => {
    const { moved, before, after } = await call("POST", "plan/refine");
    find("#refine").disabled = true;
    await refined();
    return `The floor points of ${moved.join(" and ")} are moved and saved. On the same walkers, the worst
      disagreement falls from ${centimetres(before)} to ${centimetres(after)}.`;
  }));
}

function show(plan) {
  const wanted = JSON.stringify([plan.version, plan.axes, plan.covers]);
  if (wanted !== layout && find("#save-area").disabled) {
    layout = wanted;
    layOut(plan);
  }
  showVisitors(plan.visitors);
  const lines = plan.disagreements.map(
    ({ cameras, metres, sightings }) => `${cameras.join(" and ")}: ${centimetres(metres)} apart, in ${sightings} sightings`,
  );
  listTexts(find("#disagreements"), lines.length ? lines : ["No two cameras have seen the same walker yet."]);
  find("#refine").disabled = !plan.disagreements.some(({ sightings }) => sightings >= plan.fewest_sightings);
}

function layOut(plan) {
  const [[a, c], [b, d]] = plan.axes;
  const turned = new DOMMatrix([a, b, c, d, 0, 0]); // so that it lies as the wall does
  const places = [...plan.area, ...plan.covers.flatMap((cover) => cover.outline)];
  const [low, high] = bounds(mapped(turned, places));
  const scale = Math.min(...SIZE.map((side, axis) => (side - 2 * MARGIN) / (high[axis] - low[axis])));
  const centring = SIZE.map((side, axis) => (side - scale * (low[axis] + high[axis])) / 2);
  toPlan = new DOMMatrix().translate(...centring).scale(scale).multiply(turned);

  const covers = plan.covers.map(({ name, outline }, index) => {
    const points = mapped(toPlan, outline);
    const [[left, top], [right, bottom]] = bounds(points);
    const label = make("text", { x: (left + right) / 2, y: (top + bottom) / 2 }, name);
    return make("g", { class: "cover", color: COLOURS[index % COLOURS.length] }, make("polygon", { points: points.join(" ") }), label);
  });
  find(".backdrop", board.svg).replaceChildren(metreGrid(...bounds(places)), ...covers, make("g", { id: "visitors" }));
  version = plan.version;
  board.shapes.area = [mapped(toPlan, plan.area)];
  board.draw();
}

function bounds(points) {
  if (!points.length) return [[0, 0], [1, 1]];
  return [Math.min, Math.max].map((extreme) => [0, 1].map((axis) => extreme(...points.map((point) => point[axis]))));
}

function metreGrid([left, top], [right, bottom]) {
  const lines = [];
  for (let x = Math.ceil(left); x <= right; x++) lines.push([[x, top], [x, bottom]]);
  for (let y = Math.ceil(top); y <= bottom; y++) lines.push([[left, y], [right, y]]);
  return make("path", { class: "metres", d: lines.map((line) => `M${mapped(toPlan, line).join("L")}`).join("") });
}

function showVisitors(places) {
  find("#visitors")?.replaceChildren(...mapped(toPlan, places).map(([cx, cy]) => make("circle", { cx, cy, r: 9 })));
}
