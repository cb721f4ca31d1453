"""The hardships that the atrium can put a tracker through."""

from dataclasses import dataclass, replace
from typing import Literal

from installation.config import ONLY_CAMERA
from installation.simulator.camera import HallCamera
from installation.simulator.hall import ATRIUM, L_SHAPED, Hall

SPELL = (20.0, 30.0)  # when it is too dark or too bright
UPSET = 20.0  # when the camera is knocked, or the table moved
LONG_STAND = 300.0

Cast = Literal["standers", "early_birds", "moved_table", "pushed_table", "cleaning_machine"]

OVERHEAD = HallCamera(ONLY_CAMERA, (10.4, 7.2, 17.0), 0, 20 + 11.25j)  # off centre, so it looks down at a slight tilt
GALLERY = replace(OVERHEAD, eye=(10.0, 21.0, 10.0))
FISHEYE = replace(OVERHEAD, eye=(10.0, 5.625, 6.6), size=(1600, 1280), fisheye=True)  # the corners lie at 60 degrees
# They overlap from x = 9 to 11.
HALVES = (
    HallCamera("west", (5.5, 5.625, 17.0), 0, 11 + 11.25j, border=0, size=(1056, 1080)),
    HallCamera("east", (14.5, 5.625, 17.0), 9, 20 + 11.25j, 0, (880, 900), fps=10, roll=180, exposure=0.6, delay=0.03),
)
OVER_THE_L = (
    HallCamera("north", (5.2, 4.2, 9.0), 0, 10 + 8j, size=(1024, 768)),
    HallCamera("corner", (7.0, 10.6, 10.0), 6.5j, 14 + 14j, size=(1280, 720), exposure=0.9, delay=0.02),
    HallCamera("east", (19.0, 10.8, 9.0), 12 + 6.5j, 24 + 14j, size=(1024, 640), fps=12, roll=180, exposure=0.75),
)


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
    shadows: float = 0.0  # the length of hard ones, as a multiple of a body's height
    spell: float = 1.0  # the light during SPELL, as a multiple of the usual
    shake: float = 0.0  # metres on the floor
    knocked: bool = False
    screen: bool = False
    monochrome: bool = False
    hall: Hall = ATRIUM
    cameras: tuple[HallCamera, ...] = (OVERHEAD,)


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
    "sun": Scenario(sun=True, shadows=1.0),
    "long_shadows": Scenario(shadows=2.5),
    "crowd_60": Scenario(crowd=60),
    "crowd_200": Scenario(crowd=200),
    "moved_table": replace(_EMPTY, cast="moved_table"),
    "pushed_table": replace(_EMPTY, cast="pushed_table"),
    "cleaning_machine": Scenario(crowd=3, drawings=False, cast="cleaning_machine"),
    "first_frame": Scenario(cast="early_birds"),
    "shaking": Scenario(shake=0.015),
    "knocked": Scenario(knocked=True),
    "screen": Scenario(screen=True),
    "oblique": Scenario(cameras=(GALLERY,)),
    "monochrome": Scenario(monochrome=True),
    "fisheye": Scenario(cameras=(FISHEYE,)),
    "two_cameras": Scenario(cameras=HALVES),
    "hall": Scenario(crowd=6, hall=L_SHAPED, cameras=OVER_THE_L),
    "changing_light": replace(
        _EMPTY, seconds=3600.0, flicker=0.02, exposure_steps=True, daylight=True, clouds=True, sun=True
    ),
}
