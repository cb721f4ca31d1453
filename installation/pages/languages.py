"""The languages of the public pages. Templates are in English, and gettext catalogues hold the others."""

import gettext
import io
import re
from functools import cache
from typing import get_args

from installation.files import shipped
from installation.values import Language

LANGUAGES: tuple[Language, ...] = get_args(Language)
CATALOGUES = shipped("assets") / "web" / "translations"
WISH = re.compile(r"([A-Za-z]+)[\w-]*\s*(?:;\s*q\s*=\s*([01](?:\.\d*)?))?")  # "de-CH;q=0.8"


def chosen(accept_language: str, otherwise: Language) -> Language:
    """Of our languages, the one that a browser's Accept-Language header likes best."""
    wishes = [(float(weight or 1), tag.lower()) for tag, weight in WISH.findall(accept_language)]
    liked = (tag for weight, tag in sorted(wishes, key=lambda wish: -wish[0]) if weight)
    return next((language for tag in liked for language in LANGUAGES if language == tag), otherwise)


@cache
def translations(language: Language) -> gettext.NullTranslations:
    """Compiled here, so that a translator's .po file is the only one to keep."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    if language == "en":
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    with (CATALOGUES / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
