"""Pages from Jinja2 templates, in which every value stays text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import jinja2

from installation.config import WebSettings
from installation.files import shipped
from installation.model import DayStyle
from installation.scene import colour
from installation.values import Language

WEB = shipped("assets") / "web"
READABLE = 7.0  # WCAG's best grade for small text; a background of middle tone allows less


@dataclass(frozen=True)
class Page:
    """All that a page says, before it is put into a language."""

    template: str
    style: DayStyle  # every page wears a day's colours
    values: Mapping[str, Any] = field(default_factory=dict)

    def html(self, web: WebSettings, path: str) -> str:
        """Links are relative to `path`, so that the site may lie in any folder of its host."""
        root = "../" * path.count("/") or "./"
        template = environment("en").get_template(f"{self.template}.html")
        return template.render(self.values, web=web, style=self.style, path=path, root=root)


@cache
def environment(language: Language) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters["colours"] = _colours
    return templates


@lru_cache(maxsize=64)
def _colours(style: DayStyle) -> str:
    dark = colour.is_dark(style.background)
    towards = colour.WHITE if dark else colour.BLACK
    text = colour.shade(style.ink, towards, lambda shade: colour.contrast(shade, style.background) >= READABLE)
    colours = f"--ground:{style.background};--ink:{style.ink};--highlight:{style.highlight};--text:{text}"
    return f"{colours};color-scheme:{'dark' if dark else 'light'}"
