// On a static site: go on to this page in the browser's language, unless the reader has chosen the site's own.

{
  const KEY = "leave-a-trace language";
  const links = new Map([...document.querySelectorAll("link[hreflang]")].map((link) => [link.hreflang, link.href]));
  let chosen = new URLSearchParams(location.search).get("lang");
  try {
    if (chosen) sessionStorage[KEY] = chosen;
    chosen = sessionStorage[KEY];
  } catch {} // storage may be switched off
  const wanted = [chosen, ...navigator.languages].map((tag) => tag?.split("-")[0]).find((tag) => links.has(tag));
  if (wanted && wanted !== document.documentElement.lang) location.replace(links.get(wanted) + location.search + location.hash);
}
