"""Pages from Jinja2 templates, in which every value stays text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from installation.config import Site, WebSettings
from installation.files import shipped
from installation.model import DayStyle
from installation.pages import languages
from installation.pages.links import Links
from installation.scene import colour
from installation.values import Language

if TYPE_CHECKING:
    import jinja2

WEB = shipped("assets") / "web"
READABLE = 7.0  # WCAG's best grade for small text; a background of middle tone allows less


@dataclass(frozen=True)
class Page:
    """All that a page says, before it is put into a language."""

    template: str
    path: str  # from the site's root, such as "calendar/2027/"
    style: DayStyle  # every page wears a day's colours
    values: Mapping[str, Any] = field(default_factory=dict)
    status: int = 200

    def html(self, site: Site, language: Language, links: Links) -> str:
        template = environment(language).get_template(f"{self.template}.html")
        translated = {other: self._link_in(other, site.web, links) for other in languages.LANGUAGES}
        common = {"site": site, "web": site.web, "logo": logo_name(site.web), "links": links, "translated": translated}
        return template.render(self.values, style=self.style, path=self.path, **common)

    def _link_in(self, language: Language, web: WebSettings, links: Links) -> str:
        if links.static and language == web.language:  # or its script would follow the browser's choice again
            return replace(links, language=None).page(self.path, lang=language)
        return replace(links, language=language).page(self.path)


def logo_name(web: WebSettings) -> str | None:
    return f"logo{web.logo.suffix.lower()}" if web.logo else None


@cache
def environment(language: Language) -> "jinja2.Environment":
    import jinja2  # these wait for the first page, so that the wall starts sooner
    from babel import Locale, dates, numbers

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB / "templates"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.install_gettext_translations(languages.translations(language), newstyle=True)  # type: ignore[attr-defined]
    templates.policies["ext.i18n.trimmed"] = True
    templates.globals["language"] = language
    locale = Locale("en", "GB") if language == "en" else Locale(language)
    templates.filters |= {
        "colours": _colours,
        "date": partial(dates.format_date, locale=locale),
        "heading": lambda text: text[:1].upper() + text[1:],  # French days and months begin small
        "number": partial(numbers.format_decimal, locale=locale),
        "language_name": lambda other: Locale(other).languages[other].capitalize(),
        "prose": partial(_paragraphs, language),
    }
    templates.tests["address"] = re.compile(r"https?://\S+").fullmatch
    return templates


def _paragraphs(language: Language, texts: Mapping[Language, str], otherwise: Language) -> list[str]:
    """A text of the site's own, in the best language in which it was written."""
    text = next(filter(None, [texts.get(language), texts.get(otherwise), *texts.values()]), "").strip()
    return re.split(r"\s*\n\s*\n\s*", text) if text else []


@lru_cache(maxsize=64)
def _colours(style: DayStyle) -> str:
    dark = colour.is_dark(style.background)
    towards = colour.WHITE if dark else colour.BLACK
    text = colour.shade(style.ink, towards, lambda shade: colour.contrast(shade, style.background) >= READABLE)
    colours = f"--ground:{style.background};--ink:{style.ink};--highlight:{style.highlight};--text:{text}"
    return f"{colours};color-scheme:{'dark' if dark else 'light'}"
