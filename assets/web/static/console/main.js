// The console's door, and moving between its panels.

import { whileShown } from "../repeat.js";
import { action, call, forgetSecret, hasSecret, keepSecret, lockEveryTab } from "./api.js";
import { startCamera } from "./camera.js";
import { find, pressButtonsOnce, tell } from "./dom.js";
import { startHealth } from "./health.js";
import { startHours } from "./hours.js";
import { startModeration } from "./moderation.js";
import { startPalettes } from "./palettes.js";
import { startPins } from "./pins.js";
import { adopt, renewSettings, settingsForm } from "./settings.js";
import { Week } from "./week.js";

const RENEW_SECONDS = 3;

const door = find("#door");
const links = [...document.querySelectorAll(".masthead nav a")];
let started = false;

function showDoor(closed) {
  door.hidden = !closed;
  find("#rooms").hidden = find(".masthead nav").hidden = closed;
  if (closed) door.elements.secret.focus();
}

function showPanel() {
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    find(`${link.hash}-panel`).hidden = link !== current;
  }
  const panel = find(`${current.hash}-panel`);
  find("h1", panel).focus({ preventScroll: true });
  panel.dispatchEvent(new Event("panelchange", { bubbles: true }));
}

function startLines() {
  const changes = settingsForm(find("#line-settings"), "The lines are saved.");
  const week = new Week(find("#lines-panel"), () => ({ changes: changes() }));
  find("#line-settings").addEventListener("input", () => week.renew());
}

async function enter() {
  const answer = await call("GET", "settings").catch((error) => {
    showDoor(true);
    throw error;
  });
  tell("");
  door.reset();
  if (!started) {
    started = true;
    adopt(answer);
    for (const start of [startModeration, startPins, startLines, startHours, startCamera, startHealth]) start();
    await action(startPalettes)();
    whileShown(find("#rooms"), RENEW_SECONDS, () => renewSettings().catch(() => {}));
  }
  showDoor(false);
  showPanel();
}

door.addEventListener("submit", action(() => {
  keepSecret(door.elements.secret.value, door.elements.remember.checked);
  return enter();
}));
document.addEventListener("locked", () => {
  forgetSecret();
  showDoor(true);
});
find("#leave").addEventListener("click", lockEveryTab);
addEventListener("hashchange", showPanel);
pressButtonsOnce();

if (hasSecret()) action(enter)();
else showDoor(true);
