// The technician's panel: choosing, adding and setting the cameras.

import { keepLive, whileShown } from "../repeat.js";
import { action, call } from "./api.js";
import { find, make, typedNumber } from "./dom.js";
import { hasUnsavedFloor, showFloor, startFloor } from "./floor.js";
import { startPlan } from "./plan.js";
import { settingsForm } from "./settings.js";

const RENEW_SECONDS = 1;

const device = find("#device");
const touched = new Set(); // the fields of that form that were typed in; no others are written
let cameras = [];
let lenses = [];
let chosen; // the camera, as it was when the form was filled
let changes = 0; // made by this console

const address = (camera) => `cameras/${encodeURIComponent(camera.name)}`;

export function startCamera() {
  for (const field of device.elements) field.disabled = true; // what was typed before it is filled would be lost
  startFloor();
  startPlan(() => hasUnsavedFloor() || showFloor(chosen.name, cameras));
  whileShown(device, RENEW_SECONDS, renew);
  find("#cameras").addEventListener("click", action(switchCamera));
  device.addEventListener("input", ({ target }) => touched.add(target));
  device.addEventListener("submit", action(saveDevice));
  find("#new-camera").addEventListener("submit", action(add));
  find("#remove-camera").addEventListener("click", action(remove));
  find("#relearn").addEventListener("click", action(async () => {
    await call("POST", "relearn", { camera: chosen.name });
    return "The tracker is learning the background anew.";
  }));
  settingsForm(find("#orientation"), "The orientation is saved.");
  keepLive(find("#orientation img"));
}

/** A list that was asked for before a change may lack the chosen camera, and would turn the panel to another. */
async function renew() {
  const before = changes;
  const answer = await call("GET", "cameras").catch(() => null);
  if (answer && changes === before) await adopt(answer).catch(unlessGone);
}

/** A camera may be renamed or removed while its floor is being fetched. The next list turns to another. */
function unlessGone(error) {
  if (error.status !== 404) throw error;
}

const change = (...request) => call(...request).finally(() => (changes += 1));

/** Take up the list of cameras, and turn to the one named `wanted`, if any. */
async function adopt(answer, wanted) {
  const outline = (list) => JSON.stringify(list.map(({ name, calibrated }) => [name, calibrated]));
  const [listChanged, lensesChanged] = [outline(cameras) !== outline(answer.cameras), `${lenses}` !== `${answer.lenses}`];
  ({ cameras, lenses } = answer);
  const current = cameras.find(({ name }) => name === (wanted ?? chosen?.name)) ?? cameras[0];
  const turning = current.name !== chosen?.name;
  find("#not-in-use").textContent = current.waiting;
  find("#not-in-use").hidden = !current.waiting;
  if (turning || (!touched.size && (lensesChanged || current.version !== chosen.version))) fillDevice(current);
  if (listChanged) listCameras();
  if (turning || listChanged) find("#cameras").elements[cameras.indexOf(current)].checked = true;
  if (turning || (listChanged && !hasUnsavedFloor())) await showFloor(current.name, cameras);
}

function listCameras() {
  const choice = ({ name, calibrated }) =>
    make("label", {}, make("input", { type: "radio", name: "camera", value: name }), name, calibrated ? "" : " (not calibrated)");
  find("#cameras").replaceChildren(...cameras.map(choice));
  find("#cameras").hidden = find("#remove-camera").hidden = find("#renaming").hidden = cameras.length < 2;
  find("#plan-band").hidden = cameras.length < 2 && cameras[0].has_pictures;
}

function fillDevice(camera) {
  chosen = camera;
  const files = new Set([...lenses, camera.device.lens].filter(Boolean));
  device.elements.lens.replaceChildren(make("option", { value: "" }, "None"), ...[...files].map((name) => make("option", {}, name)));
  for (const [key, value] of Object.entries(camera.device)) device.elements[key].value = value ?? "";
  for (const field of device.elements) field.disabled = false;
  touched.clear();
  find("#bench").hidden = !camera.has_pictures;
}

async function switchCamera(event) {
  const name = event.target.name === "camera" && event.target.value;
  if (!name || name === chosen.name) return;
  if (hasUnsavedFloor() && !confirm(`What you drew on ${chosen.name} is not saved. Discard it?`)) event.preventDefault();
  else await adopt({ cameras, lenses }, name);
}

async function saveDevice() {
  const typed = (field) => (field.inputMode === "decimal" ? typedNumber(field) : field.value.trim() || null);
  const changed = [...touched].filter((field) => typed(field) !== chosen.device[field.name]);
  const keys = Object.fromEntries(changed.map((field) => [field.name, typed(field)]));
  const answer = await change("PATCH", address(chosen), { version: chosen.version, ...keys });
  touched.clear();
  await adopt(answer, keys.name);
  return "The camera’s settings are saved.";
}

async function add({ target }) {
  const name = target.elements.name.value.trim();
  const answer = await change("POST", "cameras", { name, source: target.elements.source.value });
  target.reset();
  await adopt(answer, hasUnsavedFloor() ? undefined : name);
  find("#cameras").scrollIntoView();
  return `${name} is added. Now mark its floor points.`;
}

async function remove() {
  const camera = chosen;
  if (!confirm(`Remove ${camera.name}, with its floor points and masks?`)) return;
  await adopt(await change("DELETE", address(camera)));
  return `${camera.name} is removed.`;
}
