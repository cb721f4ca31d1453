// The site file as the console last saw it, and forms whose fields are named after its keys.

import { action, call } from "./api.js";
import { find, typedNumber } from "./dom.js";

export const settings = {};

export function adopt(answer) {
  Object.assign(settings, answer);
  find("#unsaveable").hidden = !settings.unsaveable;
  find("#unsaveable").textContent = settings.unsaveable;
}

export async function saveSettings(changes) {
  adopt(await call("PATCH", "settings", { version: settings.version, changes }));
}

/** Fill and save a form. Returns a function that gives its unsaved changes. Untouched fields are never written. */
export function settingsForm(form, confirmation) {
  const touched = new Set();
  const show = (field, value) => {
    find(".reading", field.closest("label")).textContent = field.ariaValueText = value + field.dataset.unit;
  };
  function fill() {
    for (const field of form.querySelectorAll("[name*='.']")) {
      const [table, key] = field.name.split(".");
      const value = settings.values[table][key];
      if (field.type === "checkbox") field.checked = value;
      else field.value = "logarithmic" in field.dataset ? Math.log10(value) : (value ?? "");
      if (field.type === "range") show(field, value);
    }
    touched.clear();
  }
  function changes() {
    const tables = {};
    for (const field of touched) {
      const [table, key] = field.name.split(".");
      if (valueOf(field) !== settings.values[table][key]) (tables[table] ??= {})[key] = valueOf(field);
    }
    return tables;
  }
  form.addEventListener("input", ({ target }) => {
    touched.add(target);
    if (target.type === "range") show(target, valueOf(target));
  });
  form.addEventListener("submit", action(async () => {
    await saveSettings(changes());
    fill();
    return confirmation;
  }));
  fill();
  return changes;
}

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if ("logarithmic" in field.dataset) return Number((10 ** field.valueAsNumber).toPrecision(2));
  if (field.type === "range") return field.valueAsNumber;
  return "number" in field.dataset ? typedNumber(field) : field.value.trim() || null;
}
