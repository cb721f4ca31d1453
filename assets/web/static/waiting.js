// Opens a drawing's page as soon as there is one. This page is either that page's stand-in, while a curator has yet to
// see the drawing, or the one to which a QR code leads on a static site.

import { fetchSoon, whileShown } from "./repeat.js";

const OVERDUE_SECONDS = 600;
const waiting = document.querySelector("#waiting");
const { page, latest } = waiting.dataset;

function showMissing() {
  waiting.hidden = true;
  document.querySelector("#missing").hidden = false;
  document.title = document.querySelector("#missing h1").textContent;
}

async function awaitApproval() {
  const response = await fetchSoon(location.href);
  if (response.status === 404 || (response.ok && !(await response.text()).includes('id="waiting"'))) location.reload();
}

async function awaitArrival() {
  const [key, date] = location.search.slice(1).match(/^(\d{8})-\d+(-\d+)?/) ?? [];
  if (!key) return showMissing();
  const address = page.replace("KEY", key);
  const response = await fetchSoon(address);
  if (response.ok) location.replace(address);
  // A day before the latest is published in full, so nothing more is to come for it.
  else if (date < latest || performance.now() > OVERDUE_SECONDS * 1000) showMissing();
}

for (const link of page ? document.querySelectorAll(".languages a") : []) {
  link.search = [location.search.split("&")[0], link.search.slice(1)].filter(Boolean).join("&");
}
whileShown(document.body, page ? 3 : 10, () => (page ? awaitArrival() : awaitApproval()).catch(() => {}));
