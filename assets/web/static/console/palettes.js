// The shelf of palettes, and the editor of one of them.

import { whileShown } from "../repeat.js";
import { action, call, onConflict } from "./api.js";
import { closeButton, find, make, refill, ribbon, smallButton, swatch, swatchColour, tell } from "./dom.js";
import { Week } from "./week.js";

const RENEW_SECONDS = 3;
const LISTS = {
  colours: "Inks",
  dark: "Dark inks are mixed along",
  light: "Light inks are mixed along",
  highlights: "Highlights, for visitors’ drawings",
};

const form = find("#palette");
// Unsaved work by file, with the version that it started from. Looking at another palette loses nothing.
const edited = new Map();
const inksOf = (palette) => [...palette.colours, ...Object.values(palette.recipe ?? {}).flat()];
let chosen;
let week;
let changes = 0; // made by this console

export async function startPalettes() {
  week = new Week(find("#colours-panel"), () => ({ palette: draft() }));
  form.addEventListener("input", changed);
  form.addEventListener("submit", action(({ submitter }) => ({ save, copy, retire })[submitter.name]()));
  await renew();
  whileShown(form, RENEW_SECONDS, () => renew().catch(() => {}));
}

async function renew() {
  const before = changes;
  const answer = await call("GET", "palettes");
  if (changes === before) fillShelf(answer);
}

/** Send a change, after which the unsaved work on `file` is done with. */
async function change(method, path, body, file) {
  const load = smallButton("Load the new version", action(async () => {
    edited.delete(file);
    fillShelf({ ...(await call("GET", "palettes")), saved: file });
    return "The new version is loaded.";
  }));
  const answer = await call(method, path, body).catch(onConflict(load));
  changes += 1;
  edited.delete(file);
  fillShelf(answer);
  return answer;
}

const address = (file) => `palettes/${encodeURIComponent(file)}`;

async function save() {
  const { file, version } = chosen;
  const palette = draft();
  await change("PUT", address(file), { version, palette }, file);
  return `${palette.name} is saved. The wall uses it in the weeks that draw it.`;
}

async function copy() {
  const palette = draft();
  await change("POST", "palettes", { palette }, chosen.file);
  return `${palette.name} is saved as a new palette.`;
}

async function retire() {
  const { file, version, palette } = chosen;
  const { just_retired } = await change("DELETE", address(file), { version }, file);
  find("#shelf :checked").focus(); // away from Retire, which now stands under another palette
  tell(`${palette.name} is retired.`, smallButton("Undo", bringingBack(just_retired, palette.name)), closeButton());
}

function bringingBack(file, name) {
  return action(async () => {
    await change("DELETE", `retired/${encodeURIComponent(file)}`);
    find("#shelf :checked").focus();
    return `${name} is back.`;
  });
}

function fillShelf({ palettes, retired, this_week, saved }) {
  const named = (wanted) => palettes.find(({ file }) => file === wanted);
  // Unsaved work stays in view even if someone else retires its palette, so that it can be saved as a new one.
  const kept = edited.has(chosen?.file) ? chosen : undefined;
  const wanted = named(saved) ?? named(chosen?.file) ?? kept ?? named(this_week) ?? palettes[0];
  const focused = find("#shelf").contains(document.activeElement);
  refill(find("#shelf > div"), [palettes, this_week], () => palettes.map((entry) => shelved(entry, entry.file === this_week)));
  for (const radio of document.querySelectorAll("#shelf input")) radio.checked = radio.value === wanted.file;
  if (focused) find("#shelf :checked")?.focus({ preventScroll: true });
  refill(find("#retired ul"), retired, () => retired.map(retiredRow));
  find("#retired").hidden = !retired.length;
  if (saved || wanted.file !== chosen?.file || (wanted.version !== chosen.version && !kept)) choose(wanted);
}

function shelved(entry, isThisWeek) {
  const radio = make("input", { type: "radio", name: "palette", value: entry.file, change: () => choose(entry) });
  const notes = [entry.twin, isThisWeek && "this week", entry.problem && "has a mistake"].filter(Boolean);
  return make("label", {}, radio, entry.palette.name, ...notes.map((note) => make("small", {}, ` ${note}`)), ribbon(inksOf(entry.palette)));
}

function retiredRow({ file, palette }) {
  const button = smallButton("Bring back", bringingBack(file, palette.name), `Bring back ${palette.name}`);
  return make("li", {}, make("span", {}, palette.name), button, ribbon(inksOf(palette)));
}

function choose(entry) {
  const work = edited.get(entry.file);
  chosen = work?.from ?? entry;
  const { name, colours, recipe, highlights } = work?.palette ?? entry.palette;
  find("#palette-problem").hidden = !entry.problem;
  find("#palette-problem").textContent = entry.problem;
  form.elements.name.value = name;
  const lists = Object.entries({ ...(recipe ?? { colours }), highlights });
  find("#swatches").replaceChildren(...lists.map(([key, list]) => colourList(key, list)));
  week.renew();
}

function colourList(key, colours) {
  const noun = key === "highlights" ? "highlight" : `${key === "colours" ? "" : key} ink`.trim();
  let count = 0;
  function removable(colour) {
    const label = `${noun} ${(count += 1)}`;
    const element = swatch(label, colour);
    const click = () => {
      const next = element.nextElementSibling;
      (find("input", next) ?? next).focus();
      element.remove();
      changed();
    };
    element.append(make("button", { type: "button", "aria-label": `Remove ${label}`, click }, "×"));
    return element;
  }
  const add = make("button", { type: "button", "aria-label": `Add ${noun}` }, "+");
  add.addEventListener("click", () => {
    add.before(removable(add.previousElementSibling ? find("input", add.previousElementSibling).value : "#808080"));
    find("input", add.previousElementSibling).focus();
    changed();
  });
  const swatches = make("div", { class: "swatches" }, ...colours.map(removable), add);
  return make("fieldset", { "data-list": key }, make("legend", {}, LISTS[key]), swatches);
}

function typed() {
  const listed = (key) => [...form.querySelectorAll(`[data-list=${key}] .swatch`)].map(swatchColour);
  const inks = chosen.palette.recipe
    ? { recipe: { dark: listed("dark"), light: listed("light") } }
    : { colours: listed("colours") };
  return { name: form.elements.name.value, highlights: listed("highlights"), ...inks };
}

function draft() {
  const palette = typed();
  if (palette.colours?.length === 0) throw new Error("Add at least one ink.");
  if (Object.values(palette.recipe ?? {}).some((ramp) => ramp.length < 2)) {
    throw new Error("Inks are mixed along two colours or more. Add one.");
  }
  return palette;
}

function changed() {
  edited.set(chosen.file, { from: chosen, palette: typed() });
  week.renew();
}
