"""What visitors draw: each shape is one unbroken line, upright as the wall shows it, and one unit across."""

import numpy as np

from installation.model import Points


def _shapes() -> dict[str, Points]:
    along = np.linspace(0, 1, 200)
    turn = 2 * np.pi * along

    def arc(centre: complex, radius: float, start: float, end: float) -> Points:
        return np.asarray(centre + radius * np.exp(1j * np.radians(start + (end - start) * along)))

    # Here y points up, as on paper.
    half_heart = np.r_[arc(0.8 + 0.55j, 2.01, 246.5, 202.2), arc(-0.55, 0.55, 202.2, -8)]
    lines = {
        "heart": np.r_[half_heart, -half_heart[::-1].conj()],
        "star": np.exp(1j * np.radians(234 - 144 * np.arange(6))),
        "spiral": (1 - 0.85 * along) * np.exp(2.75j * turn),
        "flower": np.sin(2.5 * turn) * np.exp(0.5j * turn + 0.1j * np.pi),
        "infinity": np.sin(turn) + 0.42j * np.sin(2 * turn),
        "loops": 0.55 * 4 * turn + 1.3 * np.sin(4 * turn) - 2.2j * np.cos(4 * turn),
        "moon": np.r_[arc(0, 1, 60, 300), arc(0.72, 0.894, 256, 104)],
        "fish": 1.25 * np.cos(turn) - 0.85 * np.sin(turn) ** 2 + 0.55j * np.sin(2 * turn),
        "house": np.array([0, 1j, 0.5 + 1.55j, 1 + 1j, 1j, 1, 1 + 1j, 0, 1]),
        "circle": arc(0, 1, -100, 280),
        "M": np.array([0, 0.1 + 1j, 0.55 + 0.25j, 1 + 1j, 1.1]),
        "S": np.r_[arc(0.5j, 0.5, 10, 270), arc(-0.5j, 0.5, 90, -170)],
        "B": np.r_[0, 2j, arc(0.4 + 1.55j, 0.45, 90, -90), 0.1 + 1.1j, arc(0.5 + 0.55j, 0.55, 90, -90), 0],
    }
    return {name: _fitted(np.conj(line)) for name, line in lines.items()}


def _fitted(line: Points) -> Points:
    middle = complex(line.real.min() + line.real.max(), line.imag.min() + line.imag.max()) / 2
    return (line - middle) / max(np.ptp(line.real), np.ptp(line.imag))


SHAPES = _shapes()
