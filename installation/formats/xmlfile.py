"""Tracks as XML: <tracks><track id="1"><point t="0.0" x="1.5" y="2.5"/>...</track></tracks>."""

import datetime as dt
from array import array
from collections.abc import Iterable, Iterator
from xml.parsers import expat

import numpy as np

from installation.errors import Problem
from installation.formats import cells
from installation.formats.points import LARGEST, spelt
from installation.model import Floats, Track

PARENTS = {"tracks": None, "track": "tracks", "point": "track"}
DEEPEST = 50
SPARE_ELEMENTS = 100_000  # other than points, besides ten for each point


def write(tracks: Iterable[Track]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<tracks>\n'
    for track in tracks:
        points = spelt('    <point t="%s" x="%s" y="%s"/>\n', track.t, track.xy)
        yield f'  <track id="{track.id}">\n{points}  </track>\n'
    yield "</tracks>\n"


def read(content: bytes, zone: dt.tzinfo | None) -> Floats:
    parser = expat.ParserCreate()
    values = array("d")
    inside: list[str] = []
    track_id, stranger, others = 0.0, "", 0
    _, latest, farthest, _ = LARGEST

    def refusal(reason: str) -> Problem:
        return Problem(f"line {parser.CurrentLineNumber}{reason}.")

    def attribute(attributes: dict[str, str], name: str, column: int) -> float:
        text = next((text for key, text in attributes.items() if key.lower() == name), "")
        try:
            return cells.value(text, column, "," if "," in text and "." not in text else ".", zone)
        except ValueError as error:
            raise refusal(f", attribute {name!r}: {error}") from None

    def enter(tag: str, attributes: dict[str, str]) -> None:
        nonlocal track_id, stranger, others
        name = tag if tag in PARENTS else tag.rpartition(":")[2].lower()
        parent = inside[-1] if inside else None
        inside.append(name)
        if name == "point" and parent == "track":
            try:
                t, x, y = float(attributes["t"]), float(attributes["x"]), float(attributes["y"])
                if abs(t) <= latest and abs(x) <= farthest and abs(y) <= farthest:
                    return values.extend((track_id, t, x, y))
            except (KeyError, ValueError):
                pass
            if not any(text.strip().lower() in cells.LOST for key, text in attributes.items() if key in "xyXY"):
                values.extend([track_id, *(attribute(attributes, key, column) for column, key in enumerate("txy", 1))])
        elif (others := others + 1) > SPARE_ELEMENTS + 10 * len(values) // 4:
            raise refusal(f": it is over the limit of {SPARE_ELEMENTS:,} elements that are not points")
        elif name == "track" and parent == "tracks":
            track_id = attribute(attributes, "id", cells.ID)
        elif PARENTS.get(name, parent or "tracks") != parent or len(inside) > DEEPEST:
            raise refusal(f": <{tag[:40]}> is out of place. Track XML has <point> in <track> in <tracks>")
        elif parent:
            stranger = stranger or tag[:40]

    def refuse_declarations(*_: object) -> None:
        raise refusal(": a DOCTYPE can define entities, which are refused. Remove it")

    parser.StartElementHandler = enter
    parser.EndElementHandler = lambda _: inside.pop()
    parser.StartDoctypeDeclHandler = refuse_declarations
    try:
        parser.Parse(content, True)  # in one piece, since expat scans a split token again and again
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two are for unknown encodings
        raise Problem(f"it is not sound XML ({error}). Export it again.") from None
    if stranger and not values:
        raise Problem(f"it has <{stranger}> but no <point>. Track XML has <point> in <track> in <tracks>.")
    return np.frombuffer(values).reshape(-1, 4)
