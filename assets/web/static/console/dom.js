// Elements are built here and nowhere from strings, so typed text can only ever be text.

const SVG_TAGS = new Set(["svg", "g", "path", "polygon", "circle", "text"]);

export const find = (selector, within = document) => within.querySelector(selector);

/** An element. Functions among `attributes` listen for the event of that name. */
export function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** `spoken` tells a screen reader which of several buttons with this label it is. */
export const smallButton = (label, click, spoken = false) =>
  make("button", { type: "button", class: "small", "aria-label": spoken, click }, label);

export function listTexts(list, texts) {
  if (list.textContent !== texts.join("")) list.replaceChildren(...texts.map((text) => make("li", {}, text)));
}

export function ribbon(colours) {
  return make("span", { class: "ribbon" }, ...colours.map((colour) => make("i", { style: `background:${colour}` })));
}

export function dateInWords(date, parts) {
  return new Date(`${date}T12:00`).toLocaleDateString("en-GB", parts);
}

/** A number typed with a decimal point or comma; null if the field is empty. */
export function typedNumber(input) {
  const typed = input.value.trim();
  if (!/^(\d+[.,]?\d*|[.,]\d+)?$/.test(typed)) {
    input.focus();
    throw new Error(`“${typed}” is not a number. Write it like 4.25.`);
  }
  return typed ? Number(typed.replace(",", ".")) : null;
}

/** A colour picker, with a field beneath it for typing the colour instead. */
export function swatch(label, colour) {
  const picker = make("input", { type: "color", value: colour, "aria-label": label });
  const typed = make("input", { type: "text", value: colour, "aria-label": `${label}, typed`, spellcheck: "false" });
  picker.addEventListener("input", () => (typed.value = picker.value));
  typed.addEventListener("input", () => {
    const pen = document.createElement("canvas").getContext("2d");
    pen.fillStyle = picker.value;
    pen.fillStyle = typed.value.trim().replace(/^([\da-f]{3}){1,2}$/i, "#$&");
    if (pen.fillStyle.startsWith("#")) picker.value = pen.fillStyle;
  });
  return make("div", { class: "swatch" }, picker, typed);
}

export const swatchColour = (element) => find("[type=text]", element).value;

const CONFIRMATION_SECONDS = 6;
let fading;

/** Say something at the foot of the screen. With buttons, it stays until one is pressed. */
export function tell(message, ...buttons) {
  const notice = find("#notice");
  clearTimeout(fading);
  notice.replaceChildren(...(message ? [make("span", {}, message)] : []), ...buttons);
  if (!buttons.length) fading = setTimeout(() => notice.replaceChildren(), CONFIRMATION_SECONDS * 1000);
}

export const closeButton = () => smallButton("Close", () => tell(""));

const DOUBLE_CLICK_MS = 400;

/** Let a double click, a double tap or a held key press a button once, unless it is marked `data-repeats`. */
export function pressButtonsOnce() {
  const buttonOf = (event) => event.target.closest?.("button:not([data-repeats])");
  function swallow(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), true);
  addEventListener("click", (event) => {
    const button = buttonOf(event);
    if (!button || !event.detail) return; // `detail` counts the clicks of a mouse, and is 0 for a key
    if (event.detail > 1) return swallow(event);
    // Not every phone counts taps, and by the second one another row's button may have moved under the finger.
    const shield = make("div", { class: "shield", style: `left:${event.clientX}px;top:${event.clientY}px`, mousedown: swallow });
    document.body.append(shield);
    setTimeout(() => shield.remove(), DOUBLE_CLICK_MS);
  }, true);
}

export const longDate = (date) => dateInWords(date, { day: "numeric", month: "long", year: "numeric" });

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Replace an element's children only if `state` differs from last time, so that no button vanishes under a finger. */
export function refill(element, state, children) {
  if (element.shownState === (element.shownState = JSON.stringify(state))) return;
  element.replaceChildren(...children());
}
