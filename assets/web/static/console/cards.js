// A list of cards, each a track or a drawing that a curator can withdraw or approve.

import { action, call } from "./api.js";
import { dateInWords, find, make } from "./dom.js";
import { settings } from "./settings.js";

const STEADY_MS = 3000; // cards do not move under a hand that is reaching for one

export class Cards {
  #turn = 0;
  #reachedAt = -Infinity;
  #shown = "";

  constructor(list) {
    this.list = list;
    this.cards = [];
    for (const event of ["pointermove", "pointerdown"]) {
      list.addEventListener(event, ({ timeStamp }) => (this.#reachedAt = timeStamp));
    }
  }

  get isSteady() {
    return performance.now() - this.#reachedAt > STEADY_MS;
  }

  /** Show the `cards` of what `ask` answers, and return that answer; or null if it is out of date by then. */
  async renew(ask, unasked = false) {
    const turn = (this.#turn += 1);
    const answer = await ask();
    if (turn !== this.#turn || (unasked && !this.isSteady)) return null;
    if (JSON.stringify(answer.cards) !== this.#shown) {
      const focused = this.list.contains(document.activeElement) && document.activeElement.closest("li").dataset.card;
      this.#shown = JSON.stringify((this.cards = answer.cards));
      this.list.replaceChildren(...this.cards.map((card) => this.#item(card)));
      if (focused) (find(`[data-card="${focused}"] button`, this.list) ?? find("button", this.list))?.focus({ preventScroll: true });
    }
    return answer;
  }

  /** Approve every card that is shown, and still waits. Returns how many they were. */
  async approveAll() {
    const waiting = this.cards.filter((card) => card.approved === false && !card.withdrawn);
    for (const card of waiting) await this.#decide(card, "approved", true);
    this.list.replaceChildren(...this.cards.map((card) => this.#item(card)));
    return waiting.length;
  }

  async #decide(card, what, value) {
    const names = what === "approved" ? [`${card.tracks[0]}/${card.index}`] : card.tracks;
    for (const name of names) await call(value ? "PUT" : "DELETE", `days/${card.date}/${what}/${name}`);
    card[what] = value;
    this.#turn += 1; // a list that was asked for earlier is out of date
    this.#shown = JSON.stringify(this.cards);
  }

  #item(card) {
    const name = `track ${card.tracks.join(" and ")}`;
    const stroke = (d, colour, width) => make("path", { d, stroke: colour, "stroke-width": width });
    const picture = make(
      "svg",
      { viewBox: "0 0 200 200", role: "img", "aria-label": name, style: `background:${card.background}` },
      stroke(card.path, card.ink, 1.5),
      stroke(card.drawn_path, card.highlight, 3),
    );
    const day = card.date === settings.today ? "" : `${dateInWords(card.date, { weekday: "short" })} `;
    const label = make("span", {}, make("time", {}, day + card.time), make("small", {}, ` no. ${card.tracks.join(", ")}`));
    const toggle = (what, done, undone) => {
      const click = action(async () => {
        await this.#decide(card, what, !card[what]);
        mark();
        return card[what] ? done : undone;
      });
      return make("button", { type: "button", click });
    };
    const approve = toggle("approved", "The drawing is in the gallery.", "The drawing waits again.");
    const withdraw = toggle("withdrawn", "The track is withdrawn.", "The track is back.");
    const caption = make("figcaption", {}, label, ...(card.approved === null ? [] : [approve]), withdraw);
    const key = [card.date, card.tracks[0], card.index].join("-");
    const item = make("li", { "data-card": key }, make("figure", {}, picture, caption));
    function mark() {
      item.className = card.withdrawn ? "withdrawn" : "";
      withdraw.className = "small";
      withdraw.textContent = card.withdrawn ? "Undo" : "Withdraw";
      withdraw.ariaLabel = `${card.withdrawn ? "Undo withdrawing" : "Withdraw"} ${name} of ${card.time}`;
      approve.className = card.approved ? "small" : "small primary";
      approve.disabled = card.withdrawn;
      approve.textContent = card.approved ? "Hold back" : "Approve";
      approve.ariaLabel = `${approve.textContent} ${name} of ${card.time}`;
    }
    mark();
    return item;
  }
}
