// The site file as the console last saw it, and forms whose fields are named after its keys.

import { action, call, onConflict } from "./api.js";
import { find, smallButton, typedNumber } from "./dom.js";

export const settings = {};
let saves = 0;

export function adopt(answer) {
  Object.assign(settings, answer);
  find("#unsaveable").hidden = !settings.unsaveable;
  find("#unsaveable").textContent = settings.unsaveable;
  document.dispatchEvent(new Event("settingschange"));
}

/** Take up what other consoles, an editor or the morning's reset have changed. */
export async function renewSettings() {
  const before = saves;
  const answer = await call("GET", "settings");
  if (saves === before) adopt(answer);
}

/** `seen` holds the values that the changes started from. Only someone else's change to one of those is a conflict. */
export async function saveSettings(changes, seen) {
  const answer = await call("PATCH", "settings", { changes, seen });
  saves += 1;
  adopt(answer);
}

/** Call `show` now, and whenever the settings may have changed. */
export function followSettings(show) {
  document.addEventListener("settingschange", show);
  show();
}

/** Fill and save a form. Returns a function that gives its unsaved changes. Untouched fields are never written. */
export function settingsForm(form, confirmation) {
  const fields = [...form.querySelectorAll("[name*='.']")];
  const seen = new Map(); // for each touched field, the saved value that it showed until then
  const unset = new Set(); // sliders that are left to the wall
  const typed = (field) => (unset.has(field) ? null : valueOf(field));
  const touch = (field) => seen.has(field) || seen.set(field, saved(field));
  const changed = () => [...seen.keys()].filter((field) => typed(field) !== seen.get(field));

  function fill() {
    for (const field of fields.filter((each) => !seen.has(each))) show(field, saved(field));
  }
  async function save() {
    const [own, sent] = [changed(), new Map([...seen.keys()].map((field) => [field, typed(field)]))];
    const load = smallButton("Load the new version", action(() => settle(false)));
    const insist = smallButton("Save mine anyway", action(() => settle(true)));
    await saveSettings(byTable(own, typed), byTable(own, (field) => seen.get(field))).catch(onConflict(load, insist));
    for (const [field, value] of sent) {
      if (typed(field) === value) seen.delete(field);
      else seen.set(field, saved(field)); // changed again while the save was under way
    }
    fill();
    return confirmation;
  }
  async function settle(mine) {
    await renewSettings();
    for (const [field, value] of seen) {
      if (value !== saved(field)) mine ? seen.set(field, saved(field)) : seen.delete(field);
    }
    if (mine) return save();
    fill();
    form.dispatchEvent(new Event("input"));
    return "The new value is loaded. Your other changes are still here, and not saved yet.";
  }

  form.addEventListener("input", ({ target }) => {
    if (!fields.includes(target)) return;
    touch(target);
    unset.delete(target);
    if (target.type === "range") showReading(target, valueOf(target));
  });
  for (const button of form.querySelectorAll("[data-unsets]")) {
    button.addEventListener("click", () => {
      const field = form.elements[button.dataset.unsets];
      touch(field);
      unset.add(field);
      show(field, null);
      form.dispatchEvent(new Event("input"));
    });
  }
  form.addEventListener("submit", action(save));
  followSettings(fill);
  return () => byTable(changed(), typed);
}

function saved(field) {
  const [table, key] = field.name.split(".");
  return settings.values[table][key] ?? null;
}

function byTable(fields, valueFor) {
  const tables = {};
  for (const field of fields) {
    const [table, key] = field.name.split(".");
    (tables[table] ??= {})[key] = valueFor(field);
  }
  return tables;
}

export function show(field, value) {
  if (field.type === "checkbox") field.checked = value;
  else {
    const text = String("logarithmic" in field.dataset ? Math.log10(value ?? 1) : (value ?? ""));
    if (field.value !== text) field.value = text;
  }
  if (field.type === "range") showReading(field, value);
}

export function showReading(field, value) {
  const reading = value === null ? field.dataset.unset : value + field.dataset.unit;
  find(".reading", field.closest("label")).textContent = field.ariaValueText = reading;
}

export function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if ("logarithmic" in field.dataset) return Number((10 ** field.valueAsNumber).toPrecision(2));
  if (field.type === "range") return field.valueAsNumber;
  return "number" in field.dataset ? typedNumber(field) : field.value.trim() || null;
}
