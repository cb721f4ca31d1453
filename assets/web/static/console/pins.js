// Colours, a width and a fade, pinned to dates.

import { action, onConflict } from "./api.js";
import { find, longDate, make, refill, ribbon, smallButton, swatch, swatchColour } from "./dom.js";
import { followSettings, renewSettings, saveSettings, settings, show, showReading, valueOf } from "./settings.js";
import { Week } from "./week.js";

const ROLES = { background: "Background", ink: "Ink", highlight: "Highlight" };
const FIRST_OFFER = { background: "#14141c", ink: "#f3ead3", highlight: "#ffc93c", width: 12, fade: 1 };
const NEW_PIN = { background: FIRST_OFFER.background, ink: FIRST_OFFER.ink, note: "" };

const form = find("#pin");
const { date: dateField, note: noteField } = form.elements;
const sliders = [...form.querySelectorAll("[type=range]")];
const tickOf = (element) => find("[type=checkbox]", element.closest("[data-role]"));
let changing = {}; // the saved pin that the form holds, by its date; a new date moves it
let week;

export function startPins() {
  week = new Week(find("#dates-panel"), () => ({ changes: draft() }));
  form.addEventListener("input", ({ target }) => {
    if (target.closest(".swatch") || target.type === "range") tickOf(target).checked = true;
    if (target.type === "range") showReading(target, valueOf(target));
    if (target === dateField && target.value) week.date.value = target.value;
    week.renew();
  });
  form.addEventListener("submit", action(() => pin()));
  find("#cancel-pin").addEventListener("click", () => {
    edit("", NEW_PIN);
    dateField.focus();
  });
  edit("", NEW_PIN);
  followSettings(listPins);
}

/** `replaced` is the pin that the curator has agreed to write over. */
async function pin(replaced = {}) {
  const date = dateField.value;
  if (!find(":checked", form)) throw new Error("Tick at least one thing to pin.");
  const load = smallButton("Show the saved pin", action(async () => {
    await renewSettings();
    const kept = [date, ...Object.keys(changing)].find((each) => each in settings.values.pins);
    if (!kept) return "It has been unpinned.";
    edit(kept, settings.values.pins[kept], true);
    return `This is the pin of ${longDate(kept)}.`;
  }));
  const insist = smallButton("Replace it", action(async () => {
    await renewSettings();
    return pin(Object.fromEntries([date, ...Object.keys(changing)].map((each) => [each, settings.values.pins[each] ?? null])));
  }));
  await saveSettings(draft(), { pins: { ...changing, ...replaced } }).catch(onConflict(load, insist));
  edit("", NEW_PIN);
  return `${longDate(date)} is pinned.`;
}

function draft() {
  if (!dateField.value || !dateField.validity.valid) return {};
  const pin = { note: noteField.value };
  for (const part of form.querySelectorAll("[data-role]:has(:checked)")) {
    const slider = find("[type=range]", part);
    pin[part.dataset.role] = slider ? valueOf(slider) : swatchColour(part);
  }
  const moved = Object.keys(changing).map((date) => [date, null]);
  return { pins: { ...Object.fromEntries(moved), [dateField.value]: pin } };
}

function edit(date, pin, isSaved = false) {
  changing = isSaved ? { [date]: pin } : {};
  dateField.value = date;
  noteField.value = pin.note;
  find("#cancel-pin").hidden = !isSaved;
  find(".primary", form).textContent = isSaved ? `Change the pin of ${longDate(date)}` : "Pin this date";
  find("#pin-colours").replaceChildren(
    ...Object.entries(ROLES).map(([role, label]) => {
      const tick = make("input", { type: "checkbox", checked: Boolean(pin[role]) });
      const colour = swatch(`${label} colour`, pin[role] ?? FIRST_OFFER[role]);
      return make("div", { "data-role": role }, make("label", { class: "tick" }, tick, label), colour);
    }),
  );
  for (const slider of sliders) {
    tickOf(slider).checked = Boolean(pin[slider.name]);
    show(slider, pin[slider.name] ?? FIRST_OFFER[slider.name]);
  }
  if (date) week.date.value = date;
  week.renew();
}

function listPins() {
  dateField.min = settings.today;
  const pins = Object.entries(settings.values.pins).sort();
  const past = pins.filter(([date]) => date < settings.today).reverse();
  const coming = pins.filter(([date]) => date >= settings.today);
  refill(find("#pins"), coming, () => coming.map(pinRow));
  refill(find("#past-pins ul"), past, () => past.map(pinRow));
  find("#past-pins").hidden = !past.length;
}

function pinRow([date, pin]) {
  const button = (label, click) => smallButton(label, click, `${label} ${longDate(date)}`);
  const isOver = date < settings.today;
  const take = (isSaved) => {
    edit(isOver ? "" : date, pin, isSaved);
    dateField.focus();
  };
  const unpin = action(async () => {
    await saveSettings({ pins: { [date]: null } }, { pins: { [date]: pin } });
    take(false); // left in the form, so that one click pins it again
    return `${longDate(date)} is no longer pinned.`;
  });
  const details = [pin.note, pin.width && `${pin.width} px`, pin.fade && `ink lasts ${pin.fade} × usual`];
  const name = make("span", {}, longDate(date), make("small", {}, details.filter(Boolean).join(" · ")));
  const colours = ribbon(Object.keys(ROLES).map((role) => pin[role]).filter(Boolean));
  return make("li", {}, name, button(isOver ? "Reuse" : "Change", () => take(!isOver)), button("Unpin", unpin), colours);
}
