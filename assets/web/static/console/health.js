// How the wall is doing.

import { whileShown } from "../repeat.js";
import { action, call, request } from "./api.js";
import { find, listTexts, make } from "./dom.js";
import { settings } from "./settings.js";

const rounded = (digits, unit = "") => (value) => value.toLocaleString("en-GB", { maximumFractionDigits: digits }) + unit;

const figure = (label, value) => make("div", {}, make("dt", {}, label), make("dd", {}, value));

const FIGURES = {
  frame_age: ["Age of the last frame", rounded(2, " s")],
  camera_fps: ["Camera frames a second", rounded(1)],
  display_fps: ["Screen frames a second", rounded(1)],
  frames_dropped: ["Camera frames dropped", rounded(0)],
  latency_ms_p95: ["From camera to screen", rounded(0, " ms")],
  disk_free_gb: ["Room on the disk", rounded(1, " GB")],
  visitors: ["Visitors on the floor", rounded(0)],
  tracks: ["Tracks today", rounded(0)],
  uptime: ["Running for", duration],
};

export function startHealth() {
  whileShown(find("#health-panel"), 1, async () => {
    const health = await request("GET", "health").then((response) => response.json()).catch(() => null);
    find("#verdict").textContent = verdict(health);
    listTexts(find("#problems"), [...(health?.problems ?? []), ...(health?.notices ?? [])]);
    find("#figures").replaceChildren(
      ...Object.entries(FIGURES).map(([key, [label, inWords]]) => figure(label, health?.[key] == null ? "–" : inWords(health[key]))),
    );
    const cameras = health?.cameras ?? [];
    find("#cameras-band").hidden = cameras.length < 2;
    find("#camera-figures").replaceChildren(
      ...cameras.map(({ name, code, fps, dropped }) => figure(`${name}, ${dropped} dropped`, code?.replace("camera_", "") ?? `${fps} fps`)),
    );
    if (health?.faults) listFaults(health.faults);
  });
  find("#test-alert").addEventListener("click", action(() => call("POST", "alerts/test")));
}

function verdict(health) {
  if (!health) return "The wall does not answer";
  if (!health.well) return "The wall is unwell";
  return health.resting ? "All is well, and the wall rests" : "All is well";
}

function listFaults(faults) {
  const format = { dateStyle: "medium", timeStyle: "medium", timeZone: settings.timezone };
  const rows = faults.toReversed().map(({ t, message }) =>
    make("li", {}, make("time", {}, new Date(t * 1000).toLocaleString("en-GB", format)), message),
  );
  if (!rows.length) rows.push(make("li", { class: "empty" }, "None."));
  // Left alone while unchanged, so that a fault can be selected and copied.
  if (rows.map((row) => row.outerHTML).join("") !== find("#faults").innerHTML) find("#faults").replaceChildren(...rows);
}

function duration(seconds) {
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 2 * 86_400 ? `${Math.floor(seconds / 3600)} hours` : `${Math.floor(seconds / 86_400)} days`;
}
