"""Where the wall's steps come from."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from installation import clock
from installation.config import Site
from installation.model import Floor, Image, Step, Track


@dataclass(frozen=True)
class Beat:
    step: Step  # on the source's own time axis, which starts at 0
    received: float | None = None  # when its frame came, by `clock.steady`; None if only time has passed


class Feed(ABC):
    """`start`, `next`, `configure` and `finish` belong to the pipeline's thread. The defaults suit a replay."""

    live = False
    finished = False
    origin: float | None = None  # the Unix time of second 0, if the source knows it

    def __init__(self, speed: float) -> None:
        self.speed = speed

    def start(self) -> None:  # noqa: B027
        """Now is second 0."""

    @abstractmethod
    def next(self) -> Beat | None:
        """Returns promptly, with None if nothing has happened yet. After the source's end only time passes."""

    @abstractmethod
    def finish(self) -> Step:
        """End every track."""

    @abstractmethod
    def configure(self, site: Site) -> None: ...

    @property
    @abstractmethod
    def floor(self) -> Floor | None: ...

    @property
    def progress(self) -> float:
        return clock.steady()

    @property
    def dropped(self) -> int:
        return 0

    @property
    def fault(self) -> str | None:
        return None

    @property
    def notice(self) -> str | None:
        return None

    @property
    def learnt(self) -> dict[str, Any] | None:
        return None

    @property
    def resting_speed(self) -> float:
        """The pace of the clock once there is nothing left to play."""
        return 1.0 if self.speed == math.inf else self.speed

    def earlier(self) -> list[Track]:
        """Made-up tracks from before second 0."""
        return []

    def view(self, stage: str) -> Image | None:
        return None

    def relearn(self) -> None:  # noqa: B027
        """Forget the background."""

    def steer(self, xy: tuple[float, float] | None) -> None:  # noqa: B027
        """Follow the mouse."""

    def close(self) -> None:  # noqa: B027
        """Let go of the source."""
