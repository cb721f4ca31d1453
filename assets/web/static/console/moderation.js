// Withdrawing tracks and clearing the wall.

import { keepLive, whileShown } from "../repeat.js";
import { action, call } from "./api.js";
import { find, make } from "./dom.js";
import { settings } from "./settings.js";

const RENEW_SECONDS = 3;
const STEADY_MS = 3000; // cards do not move under a hand that is reaching for one
const NOTHING = {
  drawings: "No drawings on this day so far.",
  winding: "No other tracks on this day so far.",
  all: "No tracks on this day so far.",
  withdrawn: "Nothing is withdrawn on this day.",
  near: "No track passes there.",
};

const filter = find("#filter");
const { show, date } = filter.elements;
const list = find("#tracks");
let page = 0;
let near = {};
let turn = 0;
let reachedAt = -Infinity;

export function startModeration() {
  date.value = date.max = settings.today;
  keepLive(find("#live"));
  find("#live").addEventListener("click", action(({ target, offsetX, offsetY }) => {
    near = { x: offsetX / target.clientWidth, y: offsetY / target.clientHeight, aspect: target.clientWidth / target.clientHeight };
    find("[value=near]").closest("label").hidden = false;
    show.value = "near";
    date.value = date.max;
    filter.scrollIntoView({ block: "center" });
    return turnTo(0);
  }));
  filter.addEventListener("input", action(() => turnTo(0)));
  filter.addEventListener("submit", action(() => turnTo(0)));
  find("#previous-tracks").addEventListener("click", action(() => turnTo(page - 1)));
  find("#next-tracks").addEventListener("click", action(() => turnTo(page + 1)));
  list.addEventListener("pointermove", ({ timeStamp }) => (reachedAt = timeStamp));
  find("#clear").addEventListener("click", clearing("POST", "The wall is cleared."));
  find("#unclear").addEventListener("click", clearing("DELETE", "The lines are back on the wall."));
  whileShown(filter, RENEW_SECONDS, () => performance.now() - reachedAt > STEADY_MS && renew().catch(() => {}));
}

function clearing(method, confirmation) {
  return action(async () => {
    const { cleared } = await call(method, "clears");
    find("#clear").focus();
    find("#unclear").hidden = !cleared;
    return confirmation;
  });
}

function turnTo(number) {
  page = number;
  return renew();
}

async function renew() {
  if (!date.validity.valid) return;
  const mine = (turn += 1);
  const query = new URLSearchParams({ show: show.value, page, ...(show.value === "near" ? near : {}) });
  const day = await call("GET", `days/${date.value}/tracks?${query}`).catch((error) => {
    if (error.status !== 404) throw error;
    return { tracks: [], today: date.max, absent: error.message }; // the cards of another day must not stay
  });
  if (mine !== turn) return;
  const morningHasCome = date.value === date.max && day.today !== date.max;
  date.max = day.today;
  if (morningHasCome) return void (date.value = day.today);
  place(day.tracks.map((track) => card(day, track)));
  find("#no-tracks").hidden = day.tracks.length > 0;
  find("#no-tracks").textContent = day.absent ?? NOTHING[show.value];
  find("#previous-tracks").hidden = page === 0;
  find("#next-tracks").hidden = !day.more;
  if (!day.absent) find("#unclear").hidden = !day.cleared;
}

function place(cards) {
  const focused = document.activeElement.closest("#tracks li")?.id;
  if (cards.map((each) => each.outerHTML).join("") === list.innerHTML) return;
  list.replaceChildren(...cards);
  if (focused) (find(`#${focused} button`) ?? find(":checked", filter)).focus({ preventScroll: true });
}

function card({ date: day, style }, track) {
  const stroke = (d, colour, width) => make("path", { d, stroke: colour, "stroke-width": width });
  const picture = make(
    "svg",
    { viewBox: "0 0 200 200", role: "img", "aria-label": `Track ${track.id}`, style: `background:${style.background}` },
    stroke(track.path, style.ink, 1.5),
    stroke(track.drawn_path, style.highlight, 3),
  );
  const button = make("button", { type: "button", class: "small" });
  const caption = make("figcaption", {}, make("time", {}, track.time), button);
  const item = make("li", { id: `track-${day}-${track.id}` }, make("figure", {}, picture, caption));
  function mark() {
    item.className = track.withdrawn ? "withdrawn" : "";
    button.textContent = track.withdrawn ? "Undo" : "Withdraw";
    button.ariaLabel = `${track.withdrawn ? "Undo withdrawing" : "Withdraw"} track ${track.id} of ${track.time}`;
  }
  button.addEventListener("click", action(async () => {
    await call(track.withdrawn ? "DELETE" : "PUT", `days/${day}/withdrawn/${track.id}`);
    turn += 1; // a list that was asked for earlier is out of date
    track.withdrawn = !track.withdrawn;
    mark();
    return track.withdrawn ? "The track is withdrawn." : "The track is back.";
  }));
  mark();
  return item;
}
