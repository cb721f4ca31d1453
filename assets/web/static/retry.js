// A picture that failed to load is asked for again, ever more rarely. The wall may have been busy making it.

const FIRST_SECONDS = 2;
const attempts = new WeakMap();

function retry(image) {
  if (!(image instanceof HTMLImageElement)) return;
  const attempt = attempts.get(image) ?? 0;
  attempts.set(image, attempt + 1);
  setTimeout(() => image.isConnected && image.setAttribute("src", image.getAttribute("src")), 1000 * FIRST_SECONDS * 2 ** Math.min(attempt, 10));
}

document.addEventListener("error", (event) => retry(event.target), true);
for (const image of document.images) if (image.complete && image.currentSrc && !image.naturalWidth) retry(image);
