// Approving drawings, withdrawing tracks and clearing the wall.

import { keepLive, whileShown } from "../repeat.js";
import { action, call, request } from "./api.js";
import { Cards } from "./cards.js";
import { counted, find, make, refill, smallButton } from "./dom.js";
import { followSettings, settings } from "./settings.js";

const RENEW_SECONDS = 3;
const NOTHING = {
  drawings: "No drawings on this day so far.",
  winding: "No other tracks on this day so far.",
  all: "No tracks on this day so far.",
  withdrawn: "Nothing is withdrawn on this day.",
  near: "No track passes there.",
};

const filter = find("#filter");
const { show, date } = filter.elements;
const tracks = new Cards(find("#tracks"));
const queue = new Cards(find("#queue ul"));
let page = 0;
let near = {};
let wipe = null; // the time of today's latest clearing
let wipeChanges = 0;

export function startModeration() {
  followSettings(() => {
    if (date.value === date.max) date.value = settings.today; // the morning has come
    date.max = settings.today;
    find("#queue").hidden = !settings.approval;
  });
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
  find("#previous-tracks").addEventListener("click", action(() => turnTo(Math.max(page - 1, 0))));
  find("#next-tracks").addEventListener("click", action(() => turnTo(page + 1)));
  find("#clear").addEventListener("click", action(clear));
  find("#unclear").addEventListener("click", action(undoClear));
  for (const button of document.querySelectorAll("#after-clearing button")) {
    button.addEventListener("click", action(() => withdrawSpan("clears/spans", { t: wipe, minutes: Number(button.value) })));
  }
  find("#span").addEventListener("submit", action(({ target: { elements } }) =>
    withdrawSpan(`days/${date.value}/spans`, { start: elements.start.value, end: elements.end.value || null })));
  find("#approve-all").addEventListener("click", action(async () => `${counted(await queue.approveAll(), "drawing")} approved.`));
  whileShown(filter, RENEW_SECONDS, () => tracks.isSteady && renew(true).catch(() => {}));
  whileShown(find("#queue"), RENEW_SECONDS, () => queue.isSteady && renewQueue().catch(() => {}));
}

async function clear() {
  showWipe(await call("POST", "clears"), true);
  return wipe === null ? "Nothing is drawn today yet." : "The wall is cleared.";
}

async function undoClear() {
  showWipe(await call("DELETE", "clears", { t: wipe }), true);
  find("#clear").focus();
  await renew();
  return wipe === null ? "The lines are back on the wall." : "That clearing is undone. An earlier one still stands.";
}

function showWipe(answer, ours = false) {
  wipeChanges += ours;
  wipe = answer.wipe;
  find("#unclear").hidden = find("#after-clearing").hidden = wipe === null;
}

async function withdrawSpan(path, span) {
  const count = await call("POST", path, span);
  await renew();
  return count ? `${counted(count, "track")} withdrawn.` : "Nobody was on the floor then.";
}

function turnTo(number) {
  page = number;
  return renew();
}

async function renew(unasked = false) {
  if (!date.validity.valid) return;
  const [chosen, changesBefore] = [date.value, wipeChanges];
  const query = new URLSearchParams({ show: show.value, page, ...(show.value === "near" ? near : {}) });
  const ask = () => call("GET", `days/${chosen}/tracks?${query}`).catch((error) => {
    if (error.status !== 404) throw error;
    return { cards: [], spans: [], downloads: [], absent: error.message }; // the cards of another day must not stay
  });
  const day = await tracks.renew(ask, unasked);
  if (!day) return;
  find("#no-tracks").hidden = day.cards.length > 0;
  find("#no-tracks").textContent = day.absent ?? NOTHING[show.value];
  find("#unsaved").hidden = !day.unsaved;
  find("#previous-tracks").hidden = page === 0;
  find("#next-tracks").hidden = !day.more;
  refill(find("#spans"), day.spans, () => day.spans.map((span) => spanRow(chosen, span)));
  refill(find("#downloads"), [chosen, day.downloads], () => day.downloads.map((name) => downloadButton(chosen, name)));
  if (!day.absent && wipeChanges === changesBefore) showWipe(day);
}

async function renewQueue() {
  const answer = await queue.renew(() => call("GET", "queue"), true);
  if (!answer) return;
  find("#queue h2").textContent = answer.waiting ? `${counted(answer.waiting, "drawing")} to approve` : "No drawing is waiting";
  find("#approve-all").hidden = answer.cards.length < 2;
}

function spanRow(day, { span, words }) {
  const click = action(async () => {
    await call("DELETE", `days/${day}/spans`, { span });
    await renew();
    return `The tracks from ${words} are back, but for any that were also withdrawn otherwise.`;
  });
  return make("li", {}, make("span", {}, `Everyone from ${words}`), smallButton("Undo", click, `Undo withdrawing ${words}`));
}

/** A link cannot send the secret, so the file is fetched first. */
function downloadButton(day, name) {
  return smallButton(name, action(async () => {
    const response = await request("GET", `day/${day}/${name}`);
    if (!response.ok) throw new Error(`The wall cannot make ${name} just now. The Health tab may say why.`);
    const link = make("a", { href: URL.createObjectURL(await response.blob()), download: `${day}-${name}` });
    link.click();
    URL.revokeObjectURL(link.href);
  }));
}
