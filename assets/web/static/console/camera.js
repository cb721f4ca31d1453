// The technician's panel: the tracker's stages, the floor, and the camera's settings.

import { keepLive, showPicture, whileShown } from "../repeat.js";
import { action, call, request } from "./api.js";
import { Board } from "./board.js";
import { find, make, typedNumber } from "./dom.js";
import { adopt, settings, settingsForm } from "./settings.js";

const RENEW_SECONDS = 0.5;

const form = find("#floor");
const distances = [...form.querySelectorAll("#distances input")];
const unsaved = new Set(); // the tools whose shapes have changed
let checked = {}; // the draft that the metre grid shows
let board;

export function startCamera() {
  board = new Board(changed);
  whileShown(form, RENEW_SECONDS, action(showStage));
  form.addEventListener("input", ({ target }) => (target.name === "tool" ? takeTool(target.value) : changed("points")));
  form.addEventListener("submit", action(({ submitter }) => submit(submitter.name === "save")));
  find("#undo-point").addEventListener("click", () => board.removeLast());
  find("#start-again").addEventListener("click", () => board.startAgain());
  find("#another-mask").addEventListener("click", () => {
    board.shapes.masks.push([]);
    find("#board").focus();
  });
  find("#relearn").addEventListener("click", action(async () => {
    await call("POST", "relearn");
    return "The tracker is learning the background anew.";
  }));
  const lenses = settings.lenses.map((name) => make("option", {}, name));
  find("[name='camera.lens']").append(make("option", { value: "" }, "None"), ...lenses);
  settingsForm(find("#orientation"), "The orientation is saved.");
  settingsForm(find("#device"), "The camera’s settings are saved.");
  keepLive(find("#orientation img"));
}

function changed(tool) {
  unsaved.add(tool);
  find("#fit").textContent = "Not saved yet.";
}

function takeTool(tool) {
  for (const part of form.querySelectorAll("[data-tool]")) part.hidden = part.dataset.tool !== tool;
  board.tool = tool;
  board.draw();
}

async function showStage() {
  const stage = find("#stages :checked").value;
  const asking = stage === "grid" ? request("POST", "api/floor/grid", checked) : request("GET", `api/camera/${stage}`);
  const response = await asking.catch(() => null);
  find("#no-camera").hidden = Boolean(response?.ok);
  if (!response?.ok) {
    const answer = await response?.json().catch(() => null);
    find("#no-camera").textContent = answer?.error ?? "The wall does not answer.";
    return;
  }
  const { naturalWidth, naturalHeight } = await showPicture(find("#board image"), response);
  if (board.resize(naturalWidth, naturalHeight)) {
    find("#drawing-board").hidden = false;
    adoptFloor(await call("GET", "floor"));
  }
}

function adoptFloor(floor) {
  board.shapes = { points: [floor.points], area: [floor.area], masks: [...floor.masks, []] };
  board.draw();
  distances.forEach((input, place) => (input.value = floor.distances[place] ?? ""));
  find("#fit").textContent = floor.fit;
  unsaved.clear();
  checked = {};
}

async function submit(saving) {
  const { points, area, masks } = structuredClone(board.shapes);
  const draft = {
    ...(unsaved.has("points") && { points: points[0], distances: distances.map(typedNumber) }),
    ...(unsaved.has("area") && { area: area[0] }),
    ...(unsaved.has("masks") && { masks: masks.filter((mask) => mask.length) }),
  };
  if (saving) {
    const answer = await call("PUT", "floor", { version: settings.version, ...draft });
    adopt({ version: answer.version });
    adoptFloor(answer);
    return "The floor is saved, and the tracker starts again with it.";
  }
  find("#fit").textContent = (await call("POST", "floor/check", draft)).fit;
  checked = draft;
  find("#stages [value=grid]").checked = true;
}
