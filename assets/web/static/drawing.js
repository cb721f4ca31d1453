// A drawing's own page: the figure is drawn again, and can be shared. Without scripts it is shown finished.

import "./retry.js";

const PIXELS_A_SECOND = 650; // an even pace, which says nothing of how it was walked
const [SHORTEST_SECONDS, LONGEST_SECONDS] = [3, 9];
const find = (selector) => document.querySelector(selector);

async function share({ currentTarget: { dataset } }) {
  const url = new URL(dataset.link, location.href).href;
  try {
    return await navigator.share({ title: document.title, text: dataset.text, url });
  } catch (error) {
    if (error.name === "AbortError") return;
  }
  // A desktop may have no share sheet, and over plain HTTP there is neither that nor a clipboard.
  const [field, status] = find("#link").children;
  find("#link").hidden = false;
  field.value = url;
  field.select();
  navigator.clipboard?.writeText(url).then(() => (status.textContent = status.dataset.copied), () => {});
}

/** Each walker's line grows from its start, all at the same time, behind a bright tip. */
function draw(svg) {
  for (const animation of svg.getAnimations({ subtree: true })) animation.cancel();
  const lines = [...svg.querySelectorAll("path:not(.tip)")];
  const seconds = Math.max(...lines.map((line) => line.getTotalLength())) / PIXELS_A_SECOND;
  const timing = { duration: 1000 * Math.min(Math.max(seconds, SHORTEST_SECONDS), LONGEST_SECONDS), easing: "cubic-bezier(0.3, 0, 0.7, 1)" };
  for (const line of lines) {
    const length = line.getTotalLength();
    line.animate({ strokeDasharray: [`0 ${2 * length}`, `${length} ${2 * length}`] }, timing);
  }
  for (const tip of svg.querySelectorAll(".tip")) {
    const length = tip.getTotalLength();
    tip.style.strokeDasharray = `0 ${2 * length}`;
    tip.animate({ strokeDashoffset: [0, -length], opacity: [1, 1] }, timing);
  }
}

async function bringToLife(figure) {
  const picture = figure.firstElementChild; // on a static host it may arrive a moment after the page
  if (!picture.naturalWidth) await new Promise((loaded) => picture.addEventListener("load", loaded));
  const response = await fetch(picture.src);
  if (!response.ok) return;
  const svg = new DOMParser().parseFromString(await response.text(), "image/svg+xml").documentElement;
  svg.setAttribute("role", "img");
  svg.ariaLabel = picture.alt;
  const top = svg.querySelector("g:last-of-type");
  for (const line of [...top.children]) {
    const tip = top.appendChild(line.cloneNode());
    tip.classList.add("tip");
    tip.style.cssText = `opacity:0;stroke-opacity:1;stroke:var(--text);stroke-width:${1.5 * top.getAttribute("stroke-width")}`;
  }
  figure.replaceChildren(svg);
  find("#again").parentElement.hidden = false;
  find("#again").addEventListener("click", () => {
    figure.scrollIntoView({ block: "nearest" });
    draw(svg);
  });
  if (!matchMedia("(prefers-reduced-motion: reduce)").matches) draw(svg);
}

find("#share").hidden = false;
find("#share").addEventListener("click", share);
bringToLife(find("#figure")).catch(() => {}); // the finished picture stays
