"""The counts as charts. A time that the wall could not see has a colour of its own, so that it never looks empty."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from installation.files import replacing
from installation.report.counts import CountStatus, DayCount

VISITORS, DRAWINGS = "#2b5d8c", "#d1495b"
MARKS: dict[CountStatus, str] = {
    "closed": "#d9d9d9",
    "partly seen": "#fbe3b4",
    "not seen": "#f2b35c",
    "no record": "#c9b8a6",
}
INCHES, DPI = (12, 6.75), 160


def chart_days(days: Sequence[DayCount], path: Path) -> None:
    figure = Figure(INCHES, DPI, layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    for axes, name, colour in (above, "visitors", VISITORS), (below, "drawings", DRAWINGS):
        axes.imshow(
            _marks([[day.whole.status for day in days]]),
            aspect="auto",
            interpolation="nearest",
            transform=axes.get_xaxis_transform(),
            extent=(-0.5, len(days) - 0.5, 0, 1),
        )
        counts = [getattr(day.whole, name) or 0 for day in days]
        axes.bar(range(len(days)), counts, color=colour)
        axes.set(ylim=(0, max(*counts, 1) * 1.05), ylabel=name.capitalize())
        axes.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    above.set_title("Visitors and drawings on each day", loc="left")
    _finish(figure, below, days, {day.whole.status for day in days}, path)


def chart_hours(days: Sequence[DayCount], path: Path) -> None:
    first = days[0].hours[0][0]
    visitors = np.full((24, len(days)), np.nan)
    statuses: list[list[CountStatus]] = [["no record"] * len(days) for _ in range(24)]
    for column, day in enumerate(days):
        for hour, count in day.hours:
            row = (hour - first) % 24
            statuses[row][column] = count.status
            if count.visitors is not None:  # an hour that comes twice is added up
                visitors[row, column] = np.nan_to_num(visitors[row, column]) + count.visitors
    figure = Figure(INCHES, DPI, layout="constrained")
    grid, usual = figure.subplots(1, 2, sharey=True, width_ratios=(5, 1))
    grid.imshow(_marks(statuses), aspect="auto", interpolation="nearest")
    most = np.nanmax(visitors, initial=1)
    shades = grid.imshow(visitors, "Blues", aspect="auto", interpolation="nearest", vmin=0, vmax=most)
    partly = np.array(statuses) == "partly seen"
    grid.scatter(*np.nonzero(partly)[::-1], 12, MARKS["partly seen"], edgecolors=MARKS["not seen"])
    grid.set_yticks(np.arange(0, 24, 2) - 0.5, [f"{(first + row) % 24:02}:00" for row in range(0, 24, 2)])
    grid.set_title("Visitors in each hour", loc="left")
    figure.colorbar(shades, ax=grid, pad=0.01)
    seen = np.ma.masked_invalid(np.where(partly, np.nan, visitors))
    usual.barh(range(24), seen.mean(axis=1).filled(0), color=VISITORS)
    usual.set_title("Mean of seen hours", loc="left")
    _finish(figure, grid, days, {status for row in statuses for status in row}, path)


def _marks(statuses: Sequence[Sequence[CountStatus]]) -> list[list[tuple[float, ...]]]:
    return [[to_rgba(MARKS.get(status, "white")) for status in row] for row in statuses]


def _finish(figure: Figure, dated: Axes, days: Sequence[DayCount], statuses: set[CountStatus], path: Path) -> None:
    firsts = [n for n, day in enumerate(days) if day.date.day == 1]
    ticks = firsts[:: len(firsts) // 13 + 1] if len(firsts) > 2 else range(0, len(days), len(days) // 8 + 1)
    dated.set_xticks(ticks, [days[n].label for n in ticks], fontsize="small", rotation=30, ha="right")
    if keys := [Patch(color=colour, label=status) for status, colour in MARKS.items() if status in statuses]:
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    with replacing(path) as draft:
        figure.savefig(draft)
