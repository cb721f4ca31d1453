/** Run `work` now and every `seconds`, never overlapping, and only while `element` is shown in a tab that is in view. */
export function whileShown(element, seconds, work) {
  let busy = false;
  async function turn() {
    if (busy || document.hidden || !element.getClientRects().length) return;
    busy = true;
    try {
      await work();
    } finally {
      busy = false;
    }
  }
  setInterval(turn, seconds * 1000);
  for (const event of ["visibilitychange", "panelchange"]) document.addEventListener(event, turn);
  turn();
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

/** Renew an <img> with the live picture every second, and tell `report` whether the wall answered. */
export function keepLive(image, report = () => {}) {
  whileShown(image, 1, async () => {
    try {
      const response = await fetch("live.jpg", { signal: AbortSignal.timeout(10_000) });
      if (response.ok) await showPicture(image, response);
      report(response.ok);
    } catch {
      report(false);
    }
  });
}
