// A week as it would look with unsaved changes: its colours at once, and then drawn on real tracks.

import { call } from "./api.js";
import { dateInWords, find, listTexts, make } from "./dom.js";
import { followSettings, settings } from "./settings.js";

const COLOURS_AFTER_MS = 150;
const PICTURES_AFTER_MS = 600; // once the hand has come to rest

export class Week {
  #timer;
  #today;
  #settings;
  #turn = 0;
  #drawing = Promise.resolve();

  /** `draft` gives the unsaved palette or settings. */
  constructor(panel, draft) {
    this.panel = panel;
    this.draft = draft;
    const input = () => this.renew();
    this.date = make("input", { type: "date", value: settings.today, min: "1971-01-01", max: "2998-12-31", input });
    this.days = make("ul", { class: "days" });
    this.state = make("p", { class: "note", role: "status" });
    const step = (label, days) =>
      make("button", { type: "button", class: "small", "data-repeats": "", click: () => this.#step(days) }, label);
    const chooser = make("label", { class: "inline" }, make("span", { class: "unseen" }, "Week of"), this.date);
    const heading = make("div", {}, make("h2", {}, "How the week would look"), this.state);
    const controls = make("div", { class: "inline" }, step("Earlier", -7), chooser, step("Later", 7));
    find(".week", panel).append(make("div", { class: "toolbar" }, heading, controls), this.days);
    panel.addEventListener("panelchange", input);
    followSettings(() => {
      if (this.date.value === this.#today) this.date.value = settings.today;
      this.#today = settings.today;
      if (this.#settings !== (this.#settings = JSON.stringify(settings))) this.renew();
    });
  }

  renew() {
    this.#turn += 1;
    this.days.ariaBusy = true;
    clearTimeout(this.#timer);
    if (this.panel.hidden || !this.date.value || !this.date.validity.valid) return;
    const turn = this.#turn;
    this.#timer = setTimeout(async () => {
      if (!(await this.#show(turn, false))) return;
      // One drawing at a time, and only the latest draft.
      this.#timer = setTimeout(() => (this.#drawing = this.#drawing.then(() => this.#show(turn, true))), PICTURES_AFTER_MS);
    }, COLOURS_AFTER_MS);
  }

  #step(days) {
    this.date.valueAsNumber += days * 86_400_000;
    this.renew();
  }

  async #show(turn, pictures) {
    if (turn !== this.#turn) return false;
    const asking = async () => call("POST", "week", { date: this.date.value, pictures, ...this.draft() });
    const week = await asking().catch((error) => ({ error: error.message }));
    if (turn !== this.#turn) return false;
    const warnings = find(".warnings", this.panel);
    if (warnings && !pictures) listTexts(warnings, week.warnings ?? [week.error]);
    this.state.textContent = week.error ?? week.tracks ?? "Drawing…";
    this.days.ariaBusy = !pictures && !week.error;
    if (week.days) this.days.replaceChildren(...week.days.map(dayCard));
    return !week.error;
  }
}

function dayCard(day) {
  const name = dateInWords(day.date, { weekday: "short", day: "numeric", month: "short" });
  const description = `${name}: ${day.ink} on ${day.background}`;
  const stroke = (d, colour) => make("path", { d, stroke: colour, "stroke-width": Math.max(day.width / 12, 1) });
  const picture = day.picture
    ? make("img", { src: day.picture, alt: description })
    : make(
        "svg",
        { viewBox: "0 0 320 180", role: "img", "aria-label": description, style: `background:${day.background}` },
        stroke("M20 150C120 150 120 30 300 40M20 120C150 170 200 60 300 140", day.ink),
        stroke("M110 110C50 65 95 30 110 62C125 30 170 65 110 110", day.highlight),
      );
  const caption = make("figcaption", {}, make("span", {}, name), make("span", {}, day.palette));
  return make("li", {}, make("figure", {}, picture, caption));
}
