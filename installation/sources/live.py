"""What live cameras have in common: pictures are timed as they arrive, and silence is a fault."""

from abc import abstractmethod
from collections.abc import Iterator

from installation import clock
from installation.errors import Problem
from installation.model import Frame, Image
from installation.sources.source import Source, check_size

SILENCE = 5.0  # a camera that sends no whole picture for this long is lost
SHORTEST_STEP = 0.001  # keeps times rising through a burst


class Camera(Source):
    name: str  # safe to show and to log
    advice: str  # what to check when it fails

    @abstractmethod
    def _grab(self) -> Image | None:
        """The next picture, or None after a short wait or a damaged one."""

    def _date_picture(self, arrived: float) -> float:
        """When the picture that has just arrived was taken, on the same clock."""
        return arrived

    def _fault(self, what: str) -> Problem:
        return Problem(f"{self.name} {what}. {self.advice}")

    def _silence(self, seconds: float, broken: bool) -> Problem | None:
        """The fault, if so long without a whole picture is one. `broken` ones may have come meanwhile."""
        what = "sends only broken pictures" if broken else "sends no pictures"
        return self._fault(what) if seconds > SILENCE else None

    def __iter__(self) -> Iterator[Frame]:
        first, t = None, -SHORTEST_STEP
        heard, missed = clock.steady(), self.missed
        while not self.interrupted:
            image = self._grab()
            now = clock.steady()
            if image is not None:
                check_size(self.name, image.shape[0] * image.shape[1])
                taken = self._date_picture(now)
                first = taken if first is None else first
                t = max(taken - first, t + SHORTEST_STEP)
                yield Frame(image, t, now)
                heard, missed = clock.steady(), self.missed
            elif fault := self._silence(now - heard, self.missed > missed):
                raise fault
