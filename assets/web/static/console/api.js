// Talking to the wall. The secret travels in a header with every request, never in a cookie.

import { closeButton, smallButton, tell } from "./dom.js";

const KEY = `leave-a-trace secret ${location.pathname}`;

export const hasSecret = () => Boolean(sessionStorage[KEY] ?? localStorage[KEY]);

export function keepSecret(secret, forGood) {
  (forGood ? localStorage : sessionStorage)[KEY] = secret;
}

export function forgetSecret() {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEY);
}

export async function request(method, path, body) {
  const headers = { "X-Console-Secret": encodeURIComponent(sessionStorage[KEY] ?? localStorage[KEY] ?? "") };
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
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

/** An event listener that runs `work`, and tells what it returns or why it failed. */
export function action(work) {
  return async (event) => {
    if (event?.type === "submit") {
      event.preventDefault();
      tell(""); // what was wrong with the last attempt
    }
    try {
      const confirmation = await work(event);
      if (confirmation) tell(confirmation);
    } catch (error) {
      const outdated = error.status === 409;
      tell(error.message, outdated ? smallButton("Load the new version", () => location.reload()) : closeButton());
    }
  };
}
