// Calibrating the chosen camera on its picture: floor points, the area and masks.

import { whileShown } from "../repeat.js";
import { action, call, request } from "./api.js";
import { Board } from "./board.js";
import { find, make, typedNumber } from "./dom.js";

const RENEW_SECONDS = 0.5;

const form = find("#floor");
const distances = [...form.querySelectorAll("#distances input")];
const other = find("#sharing select");
const unsaved = new Set(); // the tools whose shapes have changed
let camera; // its name
let version;
let checked = {}; // the draft that the metre grid shows
let board;
let shared; // another camera's picture, on which the same marks are clicked

const about = (name) => new URLSearchParams({ camera: name });
const byPlaces = () => form.elements.measure.value === "places";
const placeFields = () => [...form.querySelectorAll("#places input")];

export function startFloor() {
  board = new Board(find("#board"), changed);
  shared = new Board(find("#shared"), action(fillSharedPlaces));
  whileShown(form, RENEW_SECONDS, action(showStage));
  whileShown(other, 2 * RENEW_SECONDS, () => shared.show(request("GET", `api/camera/camera?${about(other.value)}`), find("#no-shared")));
  other.addEventListener("input", () => shared.startAgain());
  form.addEventListener("input", ({ target }) => (["tool", "measure"].includes(target.name) ? arrange() : changed("points")));
  form.addEventListener("submit", action(({ submitter }) => submit(submitter.name === "save")));
  find("#undo-point").addEventListener("click", () => board.removeLast());
  find("#start-again").addEventListener("click", () => {
    board.startAgain();
    if (board.tool === "points") shared.startAgain();
  });
  find("#another-mask").addEventListener("click", () => {
    board.shapes.masks.push([]);
    board.svg.focus();
  });
}

export const hasUnsavedFloor = () => unsaved.size > 0;

/** Turn to the camera of this name, one of `cameras`. */
export async function showFloor(name, cameras) {
  const floor = await call("GET", `floor?${about(name)}`);
  const measured = cameras.filter((each) => each.name !== name && each.calibrated);
  if (name !== camera) find("image", board.svg).removeAttribute("href");
  camera = name;
  other.replaceChildren(...measured.filter((each) => each.has_pictures).map((each) => make("option", {}, each.name)));
  find("#measure").hidden = measured.length > 0; // another camera has fixed the origin
  form.elements.measure.value = measured.length || floor.points.length > 4 ? "places" : "distances";
  find("#area-tool").hidden = cameras.length > 1; // no one picture shows all of it
  if (cameras.length > 1 && form.elements.tool.value === "area") form.elements.tool.value = "points";
  adopt(floor);
}

function adopt(floor) {
  version = floor.version;
  board.shapes = { points: [floor.points], area: [floor.area], masks: [...floor.masks, []] };
  shared.shapes.points = [[]];
  shared.draw();
  distances.forEach((input, place) => (input.value = floor.distances[place] ?? ""));
  listPlaces(floor.places.flat());
  find("#fit").textContent = floor.fit;
  unsaved.clear();
  checked = {};
  arrange();
}

/** Show the parts that belong to the chosen tool. */
function arrange() {
  const { tool, measure } = form.elements;
  for (const part of form.querySelectorAll("[data-tool]")) part.hidden = part.dataset.tool !== tool.value;
  for (const part of form.querySelectorAll("[data-measure]")) part.hidden = part.dataset.measure !== measure.value;
  find("#sharing").hidden = find("#sharing-note").hidden = tool.value !== "points" || !other.value;
  find("#bench").classList.toggle("scattered", byPlaces()); // such points need not go round a shape
  board.tool = tool.value;
  board.mostPoints = byPlaces() ? Infinity : 4;
  board.draw();
}

function changed(tool, removed) {
  unsaved.add(tool);
  find("#fit").textContent = "Not saved yet.";
  const typed = placeFields().map((input) => input.value);
  if (typed.length === 2 * board.shapes.points[0].length) return;
  if (removed !== undefined) {
    typed.splice(2 * removed, 2);
    shared.shapes.points[0].splice(removed, 1);
    shared.draw();
  }
  listPlaces(typed);
  action(fillSharedPlaces)();
}

/** Two fields for each point, with these values in order. */
function listPlaces(values) {
  const fields = board.shapes.points[0].flatMap((_, index) =>
    ["x", "y"].map((axis, side) =>
      make("label", {}, `Mark ${index + 1}, ${axis}`, make("input", { value: values[2 * index + side] ?? "" })),
    ),
  );
  find("#places").replaceChildren(...fields);
}

async function fillSharedPlaces() {
  const points = structuredClone(shared.shapes.points[0]);
  if (!points.length) return;
  const places = await call("POST", "floor/places", { camera: other.value, points });
  if (String(points) !== String(shared.shapes.points[0])) return; // a later answer is on its way
  placeFields().slice(0, 2 * places.length).forEach((input, index) => (input.value = places.flat()[index]));
  changed("points");
}

function typedPlaces() {
  const numbers = placeFields().map((input) => {
    const typed = input.value.trim().replace(",", ".").replace("−", "-");
    if (typed && Number.isFinite(Number(typed))) return Number(typed);
    input.focus();
    throw new Error(`${input.parentElement.textContent} needs a number of metres, like -4.25.`);
  });
  return board.shapes.points[0].map((_, index) => numbers.slice(2 * index, 2 * index + 2));
}

async function showStage() {
  if (!camera) return;
  const stage = find("#stages :checked").value;
  const asking =
    stage === "grid"
      ? request("POST", "api/floor/grid", { ...checked, camera })
      : request("GET", `api/camera/${stage}?${about(camera)}`);
  await board.show(asking, find("#no-camera"));
}

async function submit(saving) {
  const { points, area, masks } = structuredClone(board.shapes);
  const measured = () => (byPlaces() ? { places: typedPlaces() } : { distances: distances.map(typedNumber) });
  const draft = {
    camera,
    ...(unsaved.has("points") && { points: points[0], ...measured() }),
    ...(unsaved.has("area") && { area: area[0] }),
    ...(unsaved.has("masks") && { masks: masks.filter((mask) => mask.length) }),
  };
  if (saving) {
    adopt(await call("PUT", "floor", { version, ...draft }));
    return "The floor is saved.";
  }
  find("#fit").textContent = (await call("POST", "floor/check", draft)).fit;
  checked = draft;
  find("#stages [value=grid]").checked = true;
}
