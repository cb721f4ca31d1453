"""How strong ink is and how it fades, for a line width and an amount of traffic.

The wall keeps three layers: a faint, lasting *memory* of everyone, the bright *fresh* stroke of those who just passed,
and the *highlight*. Each has a clock that counts its half-lives, and ink is worth 2 ** (clock then - clock now).
"""

import math
from collections import defaultdict

import numpy as np

from installation.model import DayStyle, Floats, as_complex
from installation.render.paths import START, T
from installation.render.view import View

MEMORY, FRESH, HIGHLIGHT = range(3)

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
HIGHLIGHT_HALF_LIFE = 900.0
HIGHLIGHT_STRENGTH = 1.15  # over 1, so that a drawing holds its full colour for three minutes
THINNEST_HIGHLIGHT = 10.0  # pixels at 4K: it must stand out of Monday's thicket
HIGHLIGHT_RIM = 2.0  # pixels at 4K more than the ink's width, so that no ink shows at its edge

TRAFFIC_BIN = 10.0
TRAFFIC_LAG = 25.0  # by then every path is final, so that the live wall knows as much as a restart


class Traffic:
    """How many metres were walked when."""

    def __init__(self) -> None:
        self.metres: defaultdict[int, float] = defaultdict(float)  # by the bin in which they take effect
        self.earliest_news = math.inf  # the first bin that has changed since a Look last read them

    def add(self, paths: Floats, sign: int = 1) -> None:
        """A `sign` of -1 takes them out again."""
        walked = abs(np.diff(as_complex(paths))) * (1 - paths[1:, START])
        bins, which = np.unique((paths[1:, T] + TRAFFIC_LAG) // TRAFFIC_BIN, return_inverse=True)
        for number, metres in zip(bins.astype(int).tolist(), np.bincount(which, walked).tolist(), strict=True):
            self.metres[number] = max(self.metres[number] + sign * metres, 0)
            self.earliest_news = min(self.earliest_news, number)


class Look:
    """The widths, clocks and strengths of the three layers."""

    def __init__(self, style: DayStyle, view: View, traffic: Traffic, slow_fresh: float = 1.0) -> None:
        def by_width(values: tuple[float, ...]) -> float:
            return float(np.interp(math.log(style.width), np.log(WIDTHS), values))

        self.style = style
        self.ink_width_px = style.width * view.zoom
        self.highlight_width_px = max(style.width + HIGHLIGHT_RIM, THINNEST_HIGHLIGHT) * view.zoom
        self.memory_cap = by_width(MEMORY_CAPS)
        self._memory_half_life = by_width(MEMORY_HALF_LIVES) * style.fade
        self._alone = by_width(MEMORY_STRENGTHS), by_width(FRESH_STRENGTHS)
        self.quiet_half_life = FRESH_HALF_LIFE * style.fade * slow_fresh  # of fresh ink
        self._cover = view.scale * self.ink_width_px / view.floor_area_px  # the share of the floor that a metre inks
        self._traffic = traffic
        self._read_traffic()

    def catch_up(self, t: float) -> None:
        """Take in all traffic that has an effect by `t`."""
        if self._traffic.earliest_news * TRAFFIC_BIN <= t:
            self._read_traffic()

    def clocks(self, t: Floats) -> Floats:
        """Each layer's clock at these times, as columns."""
        fresh = (t + FRESH_HALF_LIFE * np.interp(t, self._knots, self._crowding)) / self.quiet_half_life
        return np.column_stack([t / self._memory_half_life, fresh, t / (HIGHLIGHT_HALF_LIFE * self.style.fade)])

    def strengths(self, t: float) -> Floats:
        """What ink laid at `t` is worth at `t`, in each layer. The more of it covers the floor, the fainter it is."""
        clocks = self.clocks(np.array([max(t, self._knots[0])]))[0]
        strengths = [
            1 / math.hypot(1 / alone, 2 ** (np.interp(t, self._knots, log_cover) - clock) / mean)
            for alone, mean, log_cover, clock in zip(self._alone, MEANS, self._log_covers, clocks, strict=False)
        ]
        return np.array([*strengths, HIGHLIGHT_STRENGTH])

    def _read_traffic(self) -> None:
        self._traffic.earliest_news = math.inf
        bins, metres = np.array(sorted(self._traffic.metres.items()) or [(0, 0)], dtype=float).T
        starts, cover = bins * TRAFFIC_BIN, metres * self._cover
        # Each total climbs through its bin and then holds until the next bin that has traffic.
        self._knots = np.column_stack([starts, starts + TRAFFIC_BIN]).ravel()

        # Thin lines hide each other less, but not in proportion: the eye counts lines as well as their area.
        crowding = cover * math.sqrt(WIDTHS[-1] / self.style.width) / FRESH_SHARE
        busy = TRAFFIC_BIN / BUSY_FRESH_HALF_LIFE - TRAFFIC_BIN / FRESH_HALF_LIFE
        crowding = np.minimum(crowding, np.sqrt(crowding * busy))
        self._crowding = _at_knots(np.cumsum(np.append(0, crowding)))

        # Cover fades like the ink that it measures. As a logarithm its total stays finite over any span of time.
        clocks = self.clocks(np.append(starts[0], starts + TRAFFIC_BIN / 2))
        log_covers = np.log2(np.append(0, cover) + 1e-9)[:, None] + clocks[:, [MEMORY, FRESH]]
        self._log_covers = [_at_knots(np.logaddexp2.accumulate(layer)) for layer in log_covers.T]


def _at_knots(totals: Floats) -> Floats:
    return totals.repeat(2)[1:-1]
