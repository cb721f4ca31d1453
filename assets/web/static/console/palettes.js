// The shelf of palettes, and the editor of one of them.

import { action, call } from "./api.js";
import { closeButton, find, make, ribbon, smallButton, swatch, swatchColour, tell } from "./dom.js";
import { adopt, settings } from "./settings.js";
import { Week } from "./week.js";

const LISTS = {
  colours: "Inks",
  dark: "Dark inks are mixed along",
  light: "Light inks are mixed along",
  highlights: "Highlights, for visitors’ drawings",
};

const form = find("#palette");
const edited = new Map(); // unsaved work by file, so that looking at another palette loses nothing
let chosen;
let week;

export async function startPalettes() {
  week = new Week(find("#colours-panel"), () => ({ palette: draft() }));
  form.addEventListener("input", changed);
  form.addEventListener("submit", action(({ submitter }) => submit(submitter.name)));
  fillShelf(await call("GET", "palettes"));
}

async function submit(how) {
  const { file, version } = chosen;
  const palette = draft();
  const path = `palettes/${encodeURIComponent(file)}`;
  const siteVersion = settings.version;
  const answer = await {
    save: () => call("PUT", path, { version, palette }),
    copy: () => call("POST", "palettes", { palette }),
    retire: () => call("DELETE", path, { version }),
  }[how]();
  // The first save gives a site its own palette folder, which changes the site file.
  if (answer.site_versions[0] === siteVersion) adopt({ version: answer.site_versions[1] });
  edited.delete(file);
  fillShelf(answer);
  if (how !== "retire") return `${palette.name} is saved. The wall uses it in the weeks that draw it.`;
  const undo = action(async () => {
    fillShelf(await call("DELETE", `retired/${encodeURIComponent(answer.retired)}`));
    find("#shelf :checked").focus();
    return `${palette.name} is back.`;
  });
  tell(`${palette.name} is retired.`, smallButton("Undo", undo), closeButton());
}

function fillShelf({ palettes, this_week, saved }) {
  const wanted = palettes.find(({ file }) => file === (saved ?? this_week)) ?? palettes[0];
  find("#shelf > div").replaceChildren(
    ...palettes.map((entry) =>
      make(
        "label",
        {},
        make("input", { type: "radio", name: "palette", checked: entry === wanted, change: () => choose(entry) }),
        entry.palette.name,
        entry.file === this_week ? make("small", {}, " this week") : "",
        ribbon([...entry.palette.colours, ...Object.values(entry.palette.recipe ?? {}).flat()]),
      ),
    ),
  );
  choose(wanted);
}

function choose(entry) {
  chosen = entry;
  const { name, colours, recipe, highlights } = edited.get(entry.file) ?? entry.palette;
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

function draft() {
  const listed = (key) => [...form.querySelectorAll(`[data-list=${key}] .swatch`)].map(swatchColour);
  const inks = chosen.palette.recipe
    ? { recipe: { dark: listed("dark"), light: listed("light") } }
    : { colours: listed("colours") };
  return { name: form.elements.name.value, highlights: listed("highlights"), ...inks };
}

function changed() {
  edited.set(chosen.file, draft());
  week.renew();
}
