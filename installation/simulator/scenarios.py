"""The hardships that the atrium can put a tracker through."""

from dataclasses import dataclass, replace
from typing import Literal

SPELL = (20.0, 30.0)  # when it is too dark or too bright
UPSET = 20.0  # when the camera is knocked, or the table moved
LONG_STAND = 300.0

Cast = Literal["standers", "early_birds", "moved_table", "pushed_table", "cleaning_machine"]


@dataclass(frozen=True)
class Scenario:
    """Hardships combine freely, as in `dataclasses.replace(SCENARIOS["sun"], crowd=0)`."""

    seconds: float = 60.0
    crowd: int = 5  # people in the hall at once, on average
    drawings: bool = True
    cast: Cast | None = None
    white: bool = False  # the floor and everyone's clothes
    flicker: float = 0.0  # of the lamps, as a share of the light
    exposure_steps: bool = False
    daylight: bool = False  # rises and falls slowly
    clouds: bool = False
    sun: bool = False
    spell: float = 1.0  # the light during SPELL, as a multiple of the usual
    shake: float = 0.0  # metres on the floor
    knocked: bool = False
    oblique: bool = False  # seen from a gallery at the side
    screen: bool = False
    monochrome: bool = False


_EMPTY = Scenario(crowd=0, drawings=False)

SCENARIOS = {
    "ordinary": Scenario(),
    "empty": _EMPTY,
    "flicker": Scenario(flicker=0.08),
    "exposure": Scenario(exposure_steps=True),
    "clouds": Scenario(clouds=True),
    "too_dark": Scenario(spell=0.03),
    "too_bright": Scenario(spell=6.0),
    "standing": Scenario(seconds=LONG_STAND + 45, crowd=3, drawings=False, cast="standers"),
    "white_coats": Scenario(white=True),
    "sun": Scenario(sun=True),
    "crowd_60": Scenario(crowd=60),
    "crowd_200": Scenario(crowd=200),
    "moved_table": replace(_EMPTY, cast="moved_table"),
    "pushed_table": replace(_EMPTY, cast="pushed_table"),
    "cleaning_machine": Scenario(crowd=3, drawings=False, cast="cleaning_machine"),
    "first_frame": Scenario(cast="early_birds"),
    "shaking": Scenario(shake=0.015),
    "knocked": Scenario(knocked=True),
    "screen": Scenario(screen=True),
    "oblique": Scenario(oblique=True),
    "monochrome": Scenario(monochrome=True),
    "changing_light": replace(
        _EMPTY, seconds=3600.0, flicker=0.02, exposure_steps=True, daylight=True, clouds=True, sun=True
    ),
}
