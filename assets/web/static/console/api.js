// Talking to the wall. The secret travels in a header with every request, never in a cookie.

import { closeButton, tell } from "./dom.js";

const KEY = `leave-a-trace secret ${location.pathname}`;
// Locking changes this value, and a secret counts only with the value that it was entered under. So one tab locks all.
const LOCKS = `leave-a-trace locks ${location.pathname}`;
const PATIENCE_MS = 180_000; // a busy wall takes a while over a week of pictures

function secret() {
  const [locks, typed] = (sessionStorage[KEY] ?? localStorage[KEY] ?? "").split(/ (.*)/s);
  return locks === (localStorage[LOCKS] ?? "0") ? typed : "";
}

export const hasSecret = () => Boolean(secret());

export function keepSecret(typed, forGood) {
  forgetSecret();
  (forGood ? localStorage : sessionStorage)[KEY] = `${localStorage[LOCKS] ?? 0} ${typed}`;
}

export function forgetSecret() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}

export function lockEveryTab() {
  forgetSecret();
  localStorage[LOCKS] = Number(localStorage[LOCKS] ?? 0) + 1;
  location.reload();
}

addEventListener("storage", ({ key }) => key === LOCKS && location.reload());

export async function request(method, path, body) {
  const headers = { "X-Console-Secret": encodeURIComponent(secret()) };
  if (body) headers["Content-Type"] = "application/json";
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(() => {
    throw new Error("The wall does not answer.");
  });
  if (response.status === 401) document.dispatchEvent(new Event("locked"));
  return response;
}

export async function call(method, path, body) {
  const response = await request(method, `api/${path}`, body);
  const answer = await response.json().catch(() => ({ error: `The wall does not answer (${response.status}).` }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** A handler for `catch`: if someone else was quicker, the error will offer these buttons. */
export const onConflict = (...remedies) => (error) => {
  throw error.status === 409 ? Object.assign(error, { remedies }) : error;
};

const working = new WeakSet();

/** An event listener that runs `work`, and tells what it returns or why it failed. A button does one thing at a time. */
export function action(work) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    const button = event?.submitter ?? (event?.currentTarget instanceof HTMLButtonElement ? event.currentTarget : {});
    if (working.has(button)) return;
    if (event?.type === "submit") tell(""); // what was wrong with the last attempt
    working.add(button);
    try {
      const confirmation = await work(event);
      if (confirmation) tell(confirmation);
    } catch (error) {
      tell(error.message, ...(error.remedies ?? []), closeButton());
    } finally {
      working.delete(button);
    }
  };
}
