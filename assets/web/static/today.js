// Keeps today's page up to date. Without scripts the page is complete, but stands still.

import { keepLive, whileShown } from "./repeat.js";

const RENEW_SECONDS = 10;
const state = document.querySelector("#state");

keepLive(document.querySelector("#live"), (answers) => {
  state.classList.toggle("away", !answers);
  state.lastElementChild.textContent = answers ? "Live" : "Waiting for the wall";
});

const shown = new Map([...document.querySelectorAll("[data-renewed]")].map((part) => [part.id, part.innerHTML]));
let loadedJustNow = true;

whileShown(document.body, RENEW_SECONDS, async () => {
  if (loadedJustNow) return void (loadedJustNow = false);
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  document.documentElement.style.cssText = fresh.documentElement.style.cssText;
  for (const part of fresh.querySelectorAll("[data-renewed]")) {
    if (shown.get(part.id) === part.innerHTML) continue;
    shown.set(part.id, part.innerHTML);
    const focused = document.activeElement.getAttribute("href");
    const old = document.getElementById(part.id);
    const hadFocus = old.contains(document.activeElement);
    old.replaceWith(part);
    if (hadFocus) [...part.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
  }
});
