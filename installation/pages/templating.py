"""Pages from Jinja2 templates, in which every value stays text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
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
        template = environment().get_template(f"{self.template}.html")
        translated = {other: self._link_in(other, site.web, links) for other in languages.LANGUAGES}
        common = {"site": site, "web": site.web, "logo": logo_name(site.web), "links": links, "translated": translated}
        return template.render(self.values, style=self.style, path=self.path, language=language, **common)

    def _link_in(self, language: Language, web: WebSettings, links: Links) -> str:
        if links.static and language == web.language:  # or its script would follow the browser's choice again
            return replace(links, language=None).page(self.path, lang=language)
        return replace(links, language=language).page(self.path)


def logo_name(web: WebSettings) -> str | None:
    return f"logo{web.logo.suffix.lower()}" if web.logo else None


@cache
def environment() -> "jinja2.Environment":
    """Texts, dates and numbers follow the `language` with which a template is rendered."""
    import jinja2  # not at the top, so that the wall's first picture does not wait for them
    from babel import Locale, dates, numbers

    def in_language(function: Callable[..., Any]) -> Callable[..., Any]:
        return jinja2.pass_context(lambda context, *values: function(context["language"], *values))

    locales = {each: Locale("en", "GB") if each == "en" else Locale(each) for each in languages.LANGUAGES}
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB / "templates"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.install_gettext_callables(  # type: ignore[attr-defined]
        in_language(lambda language, text: languages.translations(language).gettext(text)),
        in_language(lambda language, *forms: languages.translations(language).ngettext(*forms)),
        newstyle=True,
    )
    templates.policies["ext.i18n.trimmed"] = True
    templates.filters |= {
        "colours": _colours,
        "date": in_language(lambda language, date, pattern: dates.format_date(date, pattern, locales[language])),
        "number": in_language(lambda language, number: numbers.format_decimal(number, locale=locales[language])),
        "prose": in_language(_paragraphs),
        "heading": lambda text: text[:1].upper() + text[1:],  # French days and months begin small
        "language_name": lambda language: locales[language].languages[language].capitalize(),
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
