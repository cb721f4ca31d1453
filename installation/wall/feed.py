"""Where the wall's steps come from: the sensors, or a track file that is walked again."""

from typing import Protocol

from installation.config import Site
from installation.model import Floor, Step


class Feed(Protocol):
    """Only the pipeline's thread calls this. Times count from the feed's own second 0."""

    closed: bool  # set outside opening hours, when nobody may be tracked

    @property
    def live(self) -> bool:
        """Whether it comes from real cameras, and so follows the system's clock."""

    @property
    def finished(self) -> bool:
        """Whether a recording has been played to its end."""

    @property
    def floor(self) -> Floor | None:
        """None until the scale is known."""

    def start(self) -> None:
        """Now is second 0."""

    def take(self, timeout: float) -> tuple[Step, float | None] | None:
        """The next step, and when its frame came by `clock.steady`: None if it tells only that time has passed."""

    def finish(self) -> Step:
        """End every track."""

    def configure(self, site: Site) -> Step | None:
        """Take on new settings. The step ends any tracks that cannot go on under them."""
