const PATIENCE_SECONDS = 10; // a request may hang for good when a phone changes its network

/** `fetch` that gives up, also in the middle of the body. */
export const fetchSoon = (address) => fetch(address, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_SECONDS * 1000) });

/**
 * Run `work` now and every `seconds`, and only while `element` is shown in a tab that is in view. A turn waits for the
 * one before it, unless that one hangs. Returns a function that takes a turn at once.
 */
export function whileShown(element, seconds, work) {
  let current = null;
  async function turn() {
    const hung = performance.now() - current?.begun > 2 * PATIENCE_SECONDS * 1000;
    if ((current && !hung) || document.hidden || !element.getClientRects().length) return;
    const own = (current = { begun: performance.now() });
    try {
      await work();
    } finally {
      if (current === own) current = null;
    }
  }
  setInterval(turn, seconds * 1000);
  for (const event of ["visibilitychange", "panelchange"]) document.addEventListener(event, turn);
  turn();
  return turn;
}

/** Put a fetched picture into an <img> or an SVG <image>, decoded first so that it never flickers. */
export async function showPicture(element, response) {
  const attribute = element instanceof HTMLImageElement ? "src" : "href";
  const picture = new Image();
  picture.src = URL.createObjectURL(await response.blob());
  await picture.decode();
  URL.revokeObjectURL(element.getAttribute(attribute));
  element.setAttribute(attribute, picture.src);
  return picture;
}

/** Put the live picture into an <img>. Returns the wall's state, or null if it did not answer. */
export async function showLive(image) {
  try {
    const response = await fetchSoon("live.jpg");
    if (!response.ok) return null;
    await showPicture(image, response);
    return response.headers.get("X-Wall-State");
  } catch {
    return null;
  }
}

/** Renew an <img> with the live picture every second. */
export const keepLive = (image) => whileShown(image, 1, () => showLive(image));
