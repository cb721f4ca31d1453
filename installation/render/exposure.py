"""How strong ink is and how it fades, for a line width and an amount of traffic.

Ink has two layers: a faint, lasting *memory* of everyone, and the bright *fresh* stroke of those who just passed.
Each has a clock that counts its half-lives, and ink is worth 2 ** (clock then - clock now).
"""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from installation.model import DayStyle, Floats, Scene, as_complex
from installation.render.paths import START, T
from installation.render.view import View

MEMORY, FRESH = range(2)

# Thick lines pile up sooner, so each is fainter and goes sooner. Other widths are interpolated.
WIDTHS = (4, 18, 48)
MEMORY_HALF_LIVES = (7200, 4200, 3000)
MEMORY_STRENGTHS = (1.3, 0.7, 0.45)  # of one line on an empty wall
MEMORY_CAPS = (0.9, 0.84, 0.8)  # the busiest route stays below full ink, so that a newcomer shows on it
FRESH_STRENGTHS = (1.05, 0.82, 0.64)

MEANS = (0.36, 0.3)  # however busy the floor, exposure holds the mean of memory and of fresh ink on it below these
FRESH_HALF_LIFE = 60.0  # on a quiet floor
BUSY_FRESH_HALF_LIFE = 20.0  # from here on it shortens more slowly: visitors must still see what they are drawing
FRESH_SHARE = 0.14  # fresh ink ages one more half-life when Sunday's lines have covered this much of the floor

# A portrait has no ages. Its second layer is a fraction of the first, and so lights up only the busiest routes.
PORTRAIT_MEAN = 0.45
PORTRAIT_ROUTES = 0.05
PORTRAIT_COVER = 8.0  # lines that would cover the floor more often than this are drawn thinner, down to Monday's

TRAFFIC_BIN = 5.0
TRAFFIC_LAG = 17.0  # by then every path is final, so that the live wall knows as much as a restart


class Traffic:
    """How many metres were walked when."""

    def __init__(self) -> None:
        self.metres: defaultdict[int, float] = defaultdict(float)  # by the bin in which they take effect
        self.earliest_news = math.inf  # the first bin that has changed since an Exposure last read them

    def add(self, paths: Floats, sign: int = 1) -> None:
        """A `sign` of -1 takes them out again."""
        walked = abs(np.diff(as_complex(paths))) * (1 - paths[1:, START])
        bins, which = np.unique((paths[1:, T] + TRAFFIC_LAG) // TRAFFIC_BIN, return_inverse=True)
        for number, metres in zip(bins.astype(int).tolist(), np.bincount(which, walked).tolist(), strict=True):
            self.metres[number] = max(self.metres[number] + sign * metres, 0)
            self.earliest_news = min(self.earliest_news, number)


class Exposure:
    """The width of the ink, and the clocks and strengths of its layers."""

    def __init__(self, style: DayStyle, view: View, traffic: Traffic, slow_fresh: float = 1.0) -> None:
        """`slow_fresh` makes fresh ink last that many times longer, for a time-lapse."""

        def by_width(values: tuple[float, ...]) -> float:
            return float(np.interp(math.log(style.width), np.log(WIDTHS), values))

        self.width = style.width  # in pixels at 4K
        self.width_px = style.width * view.zoom
        self.memory_cap = by_width(MEMORY_CAPS)
        self._memory_half_life = by_width(MEMORY_HALF_LIVES) * style.fade
        self._alone = by_width(MEMORY_STRENGTHS), by_width(FRESH_STRENGTHS)
        self.quiet_half_life = FRESH_HALF_LIFE * style.fade * slow_fresh  # of fresh ink
        self._cover = view.scale * self.width_px / view.floor_area_px  # the share of the floor that a metre inks
        self._traffic = traffic
        self._read_traffic()

    def catch_up(self, t: float) -> None:
        """Take in all traffic that has an effect by `t`."""
        if self._traffic.earliest_news * TRAFFIC_BIN <= t:
            self._read_traffic()

    def clocks(self, t: Floats) -> Floats:
        """Each layer's clock at these times, as columns."""
        fresh = (t + FRESH_HALF_LIFE * np.interp(t, self._knots, self._crowding)) / self.quiet_half_life
        return np.column_stack([t / self._memory_half_life, fresh])

    def strengths(self, t: float) -> Floats:
        """What ink laid at `t` is worth at `t`, in each layer. The more of it covers the floor, the fainter it is."""
        clocks = self.clocks(np.array([max(t, self._knots[0])]))[0]
        strengths = [
            1 / math.hypot(1 / alone, 2 ** (np.interp(t, self._knots, log_cover) - clock) / mean)
            for alone, mean, log_cover, clock in zip(self._alone, MEANS, self._log_covers, clocks, strict=True)
        ]
        return np.array(strengths)

    def _read_traffic(self) -> None:
        self._traffic.earliest_news = math.inf
        bins, metres = np.array(sorted(self._traffic.metres.items()) or [(0, 0)], dtype=float).T
        starts, cover = bins * TRAFFIC_BIN, metres * self._cover
        # Each total climbs through its bin and then holds until the next bin that has traffic.
        self._knots = np.column_stack([starts, starts + TRAFFIC_BIN]).ravel()

        # Thin lines hide each other less, but not in proportion: the eye counts lines as well as their area.
        crowding = cover * math.sqrt(WIDTHS[-1] / self.width) / FRESH_SHARE
        busy = TRAFFIC_BIN / BUSY_FRESH_HALF_LIFE - TRAFFIC_BIN / FRESH_HALF_LIFE
        crowding = np.minimum(crowding, np.sqrt(crowding * busy))
        self._crowding = _at_knots(np.cumsum(np.append(0, crowding)))

        # Cover fades like the ink that it measures. As a logarithm its total stays finite over any span of time.
        clocks = self.clocks(np.append(starts[0], starts + TRAFFIC_BIN / 2))
        log_covers = np.log2(np.append(0, cover) + 1e-9)[:, None] + clocks
        self._log_covers = [_at_knots(np.logaddexp2.accumulate(layer)) for layer in log_covers.T]


class PortraitExposure(Exposure):
    """Every walk counts alike, whenever it was."""

    def __init__(self, style: DayStyle, view: View, traffic: Traffic) -> None:
        cover_per_width = sum(traffic.metres.values()) * view.scale * view.zoom / view.floor_area_px
        width = min(style.width, max(PORTRAIT_COVER / max(cover_per_width, 1e-9), WIDTHS[0]))
        super().__init__(replace(style, width=width), view, Traffic())
        self._strength = 1 / math.hypot(1 / MEMORY_STRENGTHS[0], width * cover_per_width / PORTRAIT_MEAN)

    def clocks(self, t: Floats) -> Floats:
        return np.zeros((len(t), 2))

    def strengths(self, t: float) -> Floats:
        return self._strength * np.array([1, PORTRAIT_ROUTES])


def exposure_of(scene: Scene, view: View, traffic: Traffic, slow_fresh: float = 1.0) -> Exposure:
    if scene.whole:
        return PortraitExposure(scene.style, view, traffic)
    return Exposure(scene.style, view, traffic, slow_fresh)


def _at_knots(totals: Floats) -> Floats:
    return totals.repeat(2)[1:-1]
