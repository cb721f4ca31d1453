// Colours pinned to dates.

import { action } from "./api.js";
import { dateInWords, find, make, ribbon, swatch, swatchColour } from "./dom.js";
import { saveSettings, settings } from "./settings.js";
import { Week } from "./week.js";

const ROLES = { background: "Background", ink: "Ink", highlight: "Highlight" };
const FIRST_OFFER = { background: "#14141c", ink: "#f3ead3", highlight: "#ffc93c" };

const form = find("#pin");
const inWords = (date) => dateInWords(date, { day: "numeric", month: "long", year: "numeric" });
let week;

export function startPins() {
  week = new Week(find("#dates-panel"), () => ({ changes: draft() }));
  form.addEventListener("input", ({ target }) => {
    if (target.closest(".swatch")) find("[type=checkbox]", target.closest("[data-role]")).checked = true;
    if (target.name === "date" && target.value) week.date.value = target.value;
    week.renew();
  });
  form.addEventListener("submit", action(async () => {
    if (!find(":checked", form)) throw new Error("Tick at least one colour to pin.");
    await saveSettings(draft());
    listPins();
    return `The colours for ${inWords(form.elements.date.value)} are pinned.`;
  }));
  edit("", { background: FIRST_OFFER.background, ink: FIRST_OFFER.ink, note: "" });
  listPins();
}

function draft() {
  const { date, note } = form.elements;
  if (!date.value || !date.validity.valid) return {};
  const pin = { note: note.value || null };
  for (const part of form.querySelectorAll("[data-role]")) {
    pin[part.dataset.role] = find(":checked", part) && swatchColour(part);
  }
  return { pins: { [date.value]: pin } };
}

function edit(date, pin) {
  form.elements.date.value = date;
  form.elements.note.value = pin.note;
  find("#pin-colours").replaceChildren(
    ...Object.entries(ROLES).map(([role, label]) => {
      const tick = make("input", { type: "checkbox", checked: Boolean(pin[role]) });
      const colour = swatch(`${label} colour`, pin[role] ?? FIRST_OFFER[role]);
      return make("div", { "data-role": role }, make("label", { class: "tick" }, tick, label), colour);
    }),
  );
  week.date.value = date || settings.today;
  week.renew();
}

function listPins() {
  const coming = Object.entries(settings.values.pins).filter(([date]) => date >= settings.today);
  find("#pins").replaceChildren(...coming.sort().map(([date, pin]) => pinRow(date, pin)));
}

function pinRow(date, pin) {
  const button = (label, click) =>
    make("button", { type: "button", class: "small", "aria-label": `${label} ${inWords(date)}`, click }, label);
  const change = () => {
    edit(date, pin);
    form.elements.date.focus();
  };
  const unpin = action(async () => {
    await saveSettings({ pins: { [date]: null } });
    listPins();
    change(); // left in the form, so that one click pins it again
    return `${inWords(date)} is no longer pinned.`;
  });
  const name = make("span", {}, inWords(date), make("small", {}, pin.note));
  const colours = ribbon(Object.keys(ROLES).map((role) => pin[role]).filter(Boolean));
  return make("li", {}, name, button("Change", change), button("Unpin", unpin), colours);
}
