"""Walks for the drawing recogniser to learn from: real ones, and real ones with a figure spliced in.

Drawings and ordinary walks pass through the same made-up tracker, so its rate and noise give neither away.
"""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from installation.formats.track_files import read_tracks
from installation.model import Floats, Points, Span, Track, as_complex
from installation.simulator.shapes import SHAPES

Split = Literal["fitting", "tuning", "left out"]
Choice = TypeVar("Choice")

# What is left out was chosen before anything was fitted, and serves only the benchmark.
LEFT_OUT_SHAPES = {"boomerang", "bowtie", "cloud", "duck", "fish", "house", "key", "moon", "tree", "umbrella"}
TUNING_SHAPES = {"apple", "bird", "hourglass", "lollipop", "snake"}
PLACES: dict[str, dict[Split, tuple[float, float]]] = {  # which share of each file's tracks, by time, serves for what
    "walks/concourse": {"fitting": (0, 0.5), "tuning": (0.5, 0.7), "left out": (0.7, 1)},
    "days/forum_01Jul": {"fitting": (0, 0.7), "tuning": (0.7, 1)},
    "walks/eth": {"left out": (0, 1)},
    "walks/students": {"left out": (0, 1)},
    "walks/zara1": {"left out": (0, 1)},
}
NOISY_PLACE = "days/forum_01Jul"  # its tracker ran at 9 Hz, so what smoothing takes off its tracks is real noise
WORST_NOISE = 0.7  # metres
# Whether obstacles could make people walk a shape. Of the others that is a matter of opinion, so they teach nothing.
ROUTES = dict.fromkeys(["circle", "diamond", "octagon", "square"], True)
ROUTES |= dict.fromkeys(["cat", "envelope", "flower", "hand", "heart", "sailboat", "star", "t-shirt", "whale"], False)
LEAST_TURNING = 3.0  # radians; a lone I, L or V is no drawing
RATES = (1.25, 2.5, 5, 9, 9, 9, 15, 15, 15, 25)  # of the made-up tracker, in Hz
STEP = 0.1  # metres between the points of a figure
ALONG = np.linspace(0, 1, 200)

# One stroke each: pairs of digits are x and y on a grid 4 wide and 8 high.
LETTERS = [
    "00 28 40 34 14",
    "00 08 37 35 04 43 41 00",
    "47 28 06 02 20 41",
    "00 08 37 44 31 00",
    "48 08 04 34 04 00 40",
    "47 28 06 02 20 41 44 24",
    "08 00 04 44 48 40",
    "08 00 03 48 14 40",
    "08 00 40",
    "00 08 24 48 40",
    "00 08 40 48",
    "28 06 02 20 42 46 28",
    "00 08 38 46 34 04 40",
    "47 28 06 24 42 20 01",
    "08 48 28 20",
    "08 10 25 30 48",
    "08 48 00 40",
]


class Way(NamedTuple):
    """Where someone really was."""

    t: Floats
    places: Points

    def then(self, later: "Way") -> "Way":
        """The later way, moved so that it carries on from this one."""
        t, places = later.t[1:] - later.t[0], later.places[1:] - later.places[0]
        return Way(np.append(self.t, self.t[-1] + t), np.append(self.places, self.places[-1] + places))


class Example(NamedTuple):
    track: Track
    span: Span | None = None  # of the drawing
    route: bool | None = None  # whether obstacles could have caused it; None where that is open


def real_walks(data: Path, part: Split) -> dict[str, list[Track]]:
    found = {}
    for place, shares in PLACES.items():
        if part in shares:
            tracks = sorted(read_tracks(data / f"{place}.csv.gz"), key=lambda track: track.t[0])
            found[place] = tracks[slice(*(round(share * len(tracks)) for share in shares[part]))]
    return found


def pen_drawings(data: Path, part: Split) -> list[tuple[str, Points]]:
    """Each as one line, since a walker cannot lift the pen."""
    with gzip.open(data / "drawings" / "strokes.ndjson.gz") as file:
        rows = [row for row in map(json.loads, file) if part_of(row["shape"]) == part]
    return [(row["shape"], np.array([1, 1j]) @ np.hstack(row["strokes"])) for row in rows]


def part_of(shape: str) -> Split:
    return "left out" if shape in LEFT_OUT_SHAPES else "tuning" if shape in TUNING_SHAPES else "fitting"


@dataclass
class ExampleMaker:
    """Makes up examples from real walks and real pen drawings."""

    rng: np.random.Generator
    ways: list[Way]  # real ones, to lead to and from figures
    noise: Points  # at 9 Hz
    strokes: list[tuple[str, Points]]

    @staticmethod
    def of(data: Path, part: Split, seed: int) -> "ExampleMaker":
        walks = [track for tracks in real_walks(data, part).values() for track in tracks]
        noisy = [as_complex(track.xy) for track in real_walks(data, "fitting")[NOISY_PLACE]]
        noise = np.concatenate([places - gaussian_filter1d(places, 5, mode="nearest") for places in noisy])
        noise *= np.minimum(WORST_NOISE / (np.abs(noise) + 1e-9), 1)
        ways = [_smooth(track) for track in walks if len(track.t) > 8 and np.hypot(*np.ptp(track.xy, axis=0)) > 4]
        return ExampleMaker(np.random.default_rng(seed), ways, noise, pen_drawings(data, part))

    def pen_drawing(self) -> Example:
        while True:
            shape, line = self._any(self.strokes)
            figure = self._sized(line, 1.8, 9)
            if _turning(figure) >= LEAST_TURNING and len(figure) * STEP < 70:
                return self._spliced(figure, ROUTES.get(shape))

    def made_up_drawing(self) -> Example:
        """What visitors walk and the pen drawings lack: hearts, stars, letters, names and flourishes."""
        uniform, turn = self.rng.uniform, 2 * np.pi * ALONG
        route: bool | None = False
        kinds = {
            "heart": 8,
            "star": 5,
            "polygon": 3,
            "eight": 1,
            "arcs": 1,
            "letter": 2,
            "name": 2,
            "flourish": 3,
            "demo": 2,
        }
        match self._weighted(kinds):
            case "heart":
                height = np.array([13, -uniform(3.5, 6), -2, -1]) @ np.cos(np.outer([1, 2, 3, 4], turn))
                heart = SHAPES["heart"][::2] if self._chance(0.35) else 16 * np.sin(turn) ** 3 + 1j * height
                line = self._begun_anywhere(heart, self._any([0, 0, 100, 100, 100, self.rng.integers(200)]))
            case "star":
                points = self._any([5, 5, 5, 4, 6])
                outline = np.exp(1j * np.pi * np.arange(2 * points + 1) / points)
                outline[1::2] *= uniform(0.35, 0.55)
                line = SHAPES["star"] if self._chance(0.5) else self._begun_anywhere(outline, self._any([0, 0, 1]))
            case "polygon":
                corners = self.rng.integers(3, 7)
                line, route = np.exp(2j * np.pi * np.arange(corners + 1) / corners), None
            case "eight":
                turn = turn + self._any([0, uniform(0, 7)])
                line, route = np.sin(turn) + 1j * uniform(0.3, 0.6) * np.sin(2 * turn), None
            case "arcs":  # one swings into the next, as in a snowman or a clef
                line, route = np.zeros(1, complex), None
                for _ in range(self.rng.integers(2, 4)):
                    arc = uniform(0.3, 1) * np.exp(1j * (uniform(0, 7) + self._any([1, -1]) * uniform(0.7, 1) * turn))
                    line = np.append(line, line[-1] + arc[1:] - arc[0])
            case "letter":
                line, route = self._name(1), None
            case "name":
                line = self._name(self.rng.integers(2, 6))
            case "flourish":  # one to four loops in a row, as in handwriting
                loops = self._any([1, 1, 2, 3, 4])
                turn = (turn - np.pi) * (loops + uniform(-0.15, 0.1)) + np.pi * (loops - 1)
                line, route = uniform(0.15, 0.55) * turn - np.sin(turn) + 1j * uniform(0.8, 1.8) * np.cos(turn), None
            case _:
                shape = self._any([shape for shape in SHAPES if part_of(shape) == "fitting"])
                line, route = SHAPES[shape], ROUTES.get(shape)
        figure = self._sized(self._warped(line, 0.06), 1.8, self._any([8, 13]))
        return self._spliced(figure, route) if _turning(figure) >= LEAST_TURNING else self.made_up_drawing()

    def route(self) -> Example:
        """A slalom or a loop: a drawing, until many have walked it."""
        uniform = self.rng.uniform
        if self._chance(0.4):
            wave = np.sin(2 * np.pi * (uniform(1.5, 4) * ALONG + self._any([0, uniform()])))
            wave = np.arcsin(wave) / 1.5 if self._chance(0.25) else wave
            bends = np.count_nonzero(np.diff(np.sign(np.diff(wave))))
            line = ALONG * bends * uniform(1.2, 3.5) + 1j * wave
            figure = _evenly(self._warped(line, 0.03) * uniform(0.45, 1.8))
        else:
            ring = np.exp(2j * np.pi * (uniform() + self._any([1, 1, uniform(0.9, 1.3), uniform(1, 2)]) * ALONG))
            if self._chance(0.3):  # round a table
                ring /= (ring.real**6 + ring.imag**6) ** (1 / 6)
            figure = self._sized(self._warped(ring.real + 1j * uniform(0.55, 1) * ring.imag, 0.05), 2, 11)
        return self._spliced(figure, True, smoothly=0.4) if _turning(figure) >= LEAST_TURNING else self.route()

    def varied(self, track: Track) -> Example:
        """A real walk as it might have gone in another place, under another tracker."""
        if self._chance(0.3):
            way = Way(track.t, as_complex(track.xy))
            return Example(_track(self._stretched(way)))
        return Example(self._tracked(self._stretched(_smooth(track))))

    def crossed(self, one: Track, other: Track) -> Example:
        """The beginning of one real walk and the end of another, since real walks that turn are few."""
        first, second = self._stretched(_smooth(one)), self._stretched(_smooth(other))
        cut, resumed = self.rng.integers(2, len(first.t)), self.rng.integers(len(second.t) - 2)
        swing = np.angle(first.places[cut] - first.places[cut - 2]) - np.angle(
            second.places[resumed + 2] - second.places[resumed]
        )
        rest = Way(second.t[resumed:], second.places[resumed:] * np.exp(1j * swing))
        return Example(self._tracked(Way(first.t[: cut + 1], first.places[: cut + 1]).then(rest)))

    def errand(self) -> Example:
        """What people do in a hall where they have more to do than cross it."""
        uniform, normal = self.rng.uniform, self.rng.normal
        halts = (0.0, 0.0)
        match self._weighted(
            {"turns back": 2, "detour": 1, "browses": 2, "dawdles": 1, "chats": 1, "paces": 1, "queues": 1}
        ):
            case "turns back":  # round a hook, which may be wide
                bend = np.exp(1j * np.linspace(0, uniform(1.5, 3.6), 12))
                stops = bend * self._any([0.1, uniform(0.2, 1), uniform(0.5, 2.5)])
                return Example(self._tracked(self._led(self._paced(_evenly(stops)), smoothly=1)[0]))
            case "detour":
                stops, halts = np.array([0, uniform(1, 12)], complex), self._any([(0, 0), (0, 10)])
            case "browses":
                count, halts = self.rng.integers(3, 8), (self._any([3, 3, 8]), self._any([10, 30]))
                stops = uniform(1.5, 6) * (uniform(-1, 1, count) + 1j * uniform(-1, 1, count))
            case "dawdles":  # a step now and then, as on a platform
                count, halts = self.rng.integers(6, 20), (0.5, uniform(3, 8))
                stops = (uniform(0.2, 1, count) * np.exp(1j * normal(0, 1, count).cumsum())).cumsum()
            case "chats":
                count, halts = self.rng.integers(4, 25), (0.5, uniform(3, 12))
                stops = uniform(0.15, 0.5) * (normal(size=count) + 1j * normal(size=count))
            case "paces":
                count, halts = self.rng.integers(3, 9), self._any([(0, 0), (0, 4)])
                stops = uniform(1.5, 8) * (np.arange(count) % 2) + uniform(0.03, 0.2) * 1j * normal(size=count)
            case _:
                count, halts = self.rng.integers(4, 10), (3, 15)
                stops = np.arange(count) * 0.7 + 0.15 * (normal(size=count) + 1j * normal(size=count))
        seconds = np.abs(np.diff(stops, prepend=stops[0])) / uniform(0.5, 1.3) + 1e-3
        t = np.column_stack([seconds, uniform(*halts, len(stops)) + 1e-3]).cumsum()
        return Example(self._tracked(self._led(Way(t, stops.repeat(2)), smoothly=0)[0]))

    def stroll(self) -> Example:
        """A long walk that meanders, without a figure in mind."""
        count = self.rng.integers(60, 400)
        heading = self.rng.uniform(0.4, 1.3) * self._wobble(count, self.rng.integers(25, 90)).real
        places = np.append(0, STEP * np.exp(1j * heading).cumsum())
        return Example(self._tracked(self._paced(places)))

    def far_off(self) -> Example:
        """A plain walk far from a slanted camera, whose slow tracker is unsure how far."""
        way = self._stretched(self._any(self.ways))
        t = np.arange(way.t[0], way.t[-1] + 0.1, 1 / self._any([1.25, 1.25, 2.5]))
        slips = self.rng.uniform(0.05, 0.3) * self.rng.standard_t(4, len(t)) * np.exp(1j * self.rng.uniform(0, 7))
        return Example(_track(Way(t, np.interp(t, *way) + slips)))

    def tracking_error(self) -> Example:
        """The tracker hops between people who walk or stand near each other."""
        uniform = self.rng.uniform
        way = self._any(self.ways)
        way = Way(way.t, way.places * self._any([1, 1, 0.3, 0.05]))
        t = np.arange(way.t[0], way.t[-1], 1 / self._any([9, 15]))
        hops = np.sort(uniform(t[0], t[-1], self.rng.integers(2, 12)))
        people = uniform(0.4, 2) * self.rng.normal(size=(self.rng.integers(2, 6), 2)) @ [1, 1j]
        offsets = self.rng.choice(people, len(hops) + 1)[np.searchsorted(hops, t)]
        offsets = gaussian_filter1d(offsets, self._any([0.1, 0.1, 1.5, 3]), mode="nearest")
        since_hop = t - np.append(-np.inf, hops)[np.searchsorted(hops, t)]
        seen = since_hop > self._any([0, uniform(0.6, 4)])
        return Example(self._with_gaps(Way(t, np.interp(t, *way) + offsets + self._noise(t)), seen))

    def _spliced(self, figure: Points, route: bool | None, smoothly: float = 0.25) -> Example:
        way, span = self._led(self._paced(figure[:: self._any([1, -1])]), smoothly)
        # A tracker that is too slow for the figure's bends would leave nothing to recognise.
        return Example(self._tracked(way, 1.5 * _turning(figure) / (span[1] - span[0])), span, route)

    def _paced(self, figure: Points) -> Way:
        uniform = self.rng.uniform
        speed = self._any([uniform(0.6, 1.3)] * 4 + [uniform(0.3, 0.6), uniform(1.2, 2.5)])
        steps = np.diff(figure)
        seconds = np.abs(steps) / speed
        if self._chance(0.7):  # people slow down for corners, and keep no even pace
            bends = gaussian_filter1d(np.abs(np.angle(np.append(1, steps[1:] * steps[:-1].conj()))), 3)
            seconds *= (1 + uniform(0, 5) * bends) * np.exp(uniform(0, 0.25) * self._wobble(len(steps), 25).real)
            stops = self.rng.integers(len(steps), size=self._any([0, 0, 0, 1, 1, 2, 3]))
            seconds[stops] += uniform(0.4, self._any([2, 2, 5, 5, 5, 18]), len(stops))
        return Way(np.append(0, (seconds + 1e-4).cumsum()), figure)

    def _led(self, middle: Way, smoothly: float) -> tuple[Way, Span]:
        """With a way in and a way out, which join it without a corner at the given chance."""
        speed = np.abs(np.diff(middle.places)).sum() / (middle.t[-1] - middle.t[0])
        straight = self._chance(0.45)
        same_pace = self._chance(0.6 if straight else 0.15) and speed > 0.3
        halting = 0.1 if same_pace else 0.45  # people gather themselves before a figure, and look up after it
        legs = []
        for heading in (middle.places[0] - middle.places[1], middle.places[-1] - middle.places[-2]):
            t, places = self._stretched(self._any(self.ways))
            first = self.rng.integers(len(t) * 2 // 3)
            t, places = t[first:] - t[first], places[first:] - places[first]
            walked = np.append(0, np.abs(np.diff(places)).cumsum())
            if straight:
                t, places = walked / self.rng.uniform(0.9, 1.5), walked.astype(complex)
            t = walked / speed + 1e-4 * np.arange(len(t)) if same_pace else t + 1e-4 * np.arange(len(t))
            count = max(int(np.searchsorted(walked, self._any([0, *self.rng.uniform(1, 14, 9)]))), 1)
            angle = self.rng.normal(0, 0.25) if self._chance(smoothly) else self.rng.uniform(-np.pi, np.pi)
            angle += np.angle(heading) - np.angle(places[min(3, len(places) - 1)])
            leg = Way(t[:count], places[:count] * np.exp(1j * angle))
            legs.append(self._halt().then(leg) if self._chance(halting) else leg)
        way_in = Way(-legs[0].t[::-1], legs[0].places[::-1])
        drawn = way_in.then(middle)
        return drawn.then(legs[1]), (way_in.t[-1], drawn.t[-1])

    def _halt(self) -> Way:
        """Some stand still, and some shuffle about."""
        shuffles = self._chance(0.25)
        t = np.arange(0, self.rng.uniform(0.5, 12 if shuffles else 6), 0.2)
        places = shuffles * self.rng.uniform(0.1, 0.3) * self._wobble(len(t), self.rng.integers(3, 8))
        return Way(t, places - places[0] * np.exp(-t))

    def _tracked(self, way: Way, least_rate: float = 0) -> Track:
        t = np.arange(way.t[0], way.t[-1] + 0.1, 1 / max(self._any(RATES), least_rate))
        places = np.interp(t, *way) + self._noise(t)
        seen = np.ones(len(t), bool)
        for lost in self.rng.uniform(t[0], t[-1], self._any([0, 0, 0, 1, 2])):  # behind someone else
            seen &= (t <= lost) | (t > lost + self.rng.uniform(0.2, 1.3))
        return self._with_gaps(Way(t, places), seen)

    def _with_gaps(self, way: Way, seen: NDArray[np.bool_]) -> Track:
        """Some trackers leave a gap empty, and some bridge it."""
        known = Way(way.t[seen], way.places[seen])
        return _track(Way(way.t, np.interp(way.t, *known)) if self._chance(0.5) else known)

    def _noise(self, t: Floats) -> Points:
        uniform, ticks = self.rng.uniform, ((t - t[0]) * 9).astype(int)
        drift = self._any([0, 0, uniform(0, 0.1)]) * self._wobble(ticks[-1] + 1, 7)[ticks]
        if self._chance(0.45):
            return drift + uniform(0.5, 1.7) * self.noise.take(ticks + self.rng.integers(len(self.noise)), mode="wrap")
        sway = self._any([0, uniform(0, 0.12)]) * np.sin(uniform(3.5, 6.5) * t) * np.exp(1j * uniform(0, 7))
        return drift + sway + self._any([0.003, 0.02, uniform(0, 0.08)]) * (self.rng.normal(size=(len(t), 2)) @ [1, 1j])

    def _wobble(self, count: int, every: int) -> Points:
        """Smooth noise of about unit size."""
        knots = np.arange(0, count + every, every)
        return np.interp(np.arange(count), knots, self.rng.normal(size=(len(knots), 2)) @ [1, 1j])

    def _stretched(self, way: Way) -> Way:
        scale, pace = np.exp(self.rng.normal(0, 0.18, 2))
        t, places = way.t * scale * pace, self._warped(way.places, 0.1) * scale
        return Way(-t[::-1], places[::-1]) if self._chance(0.5) else Way(t, places)

    def _warped(self, line: Points, by: float) -> Points:
        """Sheared and bent a little, since nobody walks a perfect figure."""
        size = np.abs(line - line.mean()).max() + 1e-6
        line = (line - line.mean()) / size
        shear, bend, twist = self.rng.uniform(0, by) * self.rng.normal(size=(3, 2)) @ [1, 1j]
        return size * (line + shear * line.conj() + bend * line * line + twist * line * line.conj())

    def _sized(self, line: Points, least: float, most: float) -> Points:
        size = least * (most / least) ** self.rng.uniform()
        return _evenly(line * size / max(np.ptp(line.real), np.ptp(line.imag)))

    def _begun_anywhere(self, closed: Points, start: int) -> Points:
        line = np.roll(closed[:-1], -start)
        return np.append(line, line[0])

    def _name(self, letters: int) -> Points:
        strokes = [self._any(LETTERS).split() for _ in range(letters)]
        line = _evenly(np.array([int(x) + 5.5 * n + 1j * int(y) for n, one in enumerate(strokes) for x, y in one]))
        wider = line.real * self.rng.uniform(1, 1.7) + 1j * line.imag
        return gaussian_filter1d(wider, self.rng.uniform(1, 8), mode="nearest")

    def _any(self, choices: Sequence[Choice]) -> Choice:
        return choices[self.rng.integers(len(choices))]

    def _weighted(self, kinds: dict[str, int]) -> str:
        return self._any([kind for kind, weight in kinds.items() for _ in range(weight)])

    def _chance(self, chance: float) -> bool:
        return self.rng.random() < chance


def _smooth(track: Track) -> Way:
    """A real track at 5 Hz, without its noise."""
    t, places = np.arange(track.t[0], track.t[-1] + 0.1, 0.2), as_complex(track.xy)
    waits = np.diff(track.t)
    if waits.min() > 0.3 and waits.max() < 1:
        return Way(t, CubicSpline(track.t, places, bc_type="natural")(t))
    return Way(t, gaussian_filter1d(np.interp(t, track.t, places), 1, mode="nearest"))


def _track(way: Way) -> Track:
    return Track(0, way.t, np.column_stack([way.places.real, way.places.imag]))


def _evenly(line: Points, step: float = STEP) -> Points:
    walked = np.append(0, np.abs(np.diff(line)).cumsum())
    return np.interp(np.linspace(0, walked[-1], round(walked[-1] / step) + 2), walked, line)


def _turning(figure: Points) -> float:
    steps = np.diff(_evenly(figure, 0.5))
    return float(np.abs(np.angle(steps[1:] * steps[:-1].conj())).sum())
