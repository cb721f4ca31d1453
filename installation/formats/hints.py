"""What a table of tracks does not say itself, as the user gives it with --columns, --fps and --unit."""

from dataclasses import dataclass

from installation.errors import Problem

RATES = (0.01, 1000.0)  # frames a second
LENGTHS = {
    **dict.fromkeys(("m", "metres", "meters"), 1.0),
    **dict.fromkeys(("cm", "centimetres", "centimeters"), 0.01),
    **dict.fromkeys(("mm", "millimetres", "millimeters"), 0.001),
}


@dataclass(frozen=True)
class TableHints:
    columns: tuple[str, ...] = ()
    fps: float | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not RATES[0] <= self.fps <= RATES[1]:
            raise Problem(f"--fps {self.fps:g} is no frame rate. Give one from {RATES[0]:g} to {RATES[1]:g}.")
        if self.unit is not None and self.unit not in LENGTHS:
            raise Problem(f"--unit '{self.unit}' is unknown. Give m, cm or mm.")


NO_HINTS = TableHints()
