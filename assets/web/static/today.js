// Keeps today's page up to date. Without scripts the page is complete, but stands still.

import { fetchSoon, showLive, whileShown } from "./repeat.js";
import "./retry.js";

const RENEW_SECONDS = 10;
const find = (selector) => document.querySelector(selector);
// Each part as the server last sent it.
const shown = new Map([...document.querySelectorAll("[data-renewed]")].map((part) => [part.id, part.outerHTML]));
let loadedJustNow = true;

function showAway() {
  const state = find("#state");
  state.className = "eyebrow";
  state.lastElementChild.textContent = state.dataset.away;
  state.dataset.state = "away";
  shown.delete(state.id);
}

function replace(part) {
  if (shown.get(part.id) === part.outerHTML) return;
  shown.set(part.id, part.outerHTML);
  const focused = document.activeElement.getAttribute("href");
  const old = document.getElementById(part.id);
  const hadFocus = old.contains(document.activeElement);
  old.replaceWith(part);
  if (hadFocus) [...part.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
}

let pictureFails = false;

const renew = whileShown(document.body, RENEW_SECONDS, async () => {
  if (loadedJustNow) return void (loadedJustNow = false);
  const text = await fetchSoon(location.href).then((response) => response.ok && response.text()).catch(() => null);
  if (!text) return showAway();
  const fresh = new DOMParser().parseFromString(text, "text/html");
  document.documentElement.style.cssText = fresh.documentElement.style.cssText;
  fresh.querySelectorAll("[data-renewed]").forEach(replace);
  if (pictureFails && find("#live")) showAway();
});

whileShown(document.body, 1, async () => {
  if (!find("#live")) return; // the wall is resting
  const state = await showLive(find("#live"));
  pictureFails = !state;
  if (pictureFails) showAway();
  else if (state !== find("#state").dataset.state) renew();
});
