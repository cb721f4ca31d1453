"""Where the wall's steps come from: the sensors, or a track file that is walked again."""

from pathlib import Path
from typing import Protocol

from installation.config import Site, names_a_file
from installation.formats.track_files import is_track_file
from installation.model import Floor, Step
from installation.sources.opening import is_live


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
    def sees(self) -> bool:
        """Whether someone who walked by now would be found."""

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


def has_real_cameras(site: Site, source: str | None) -> bool:
    """`source` is that of the command line, which stands in for the site's."""
    return is_live(source) if source else any(is_live(camera.source) for camera in site.all_cameras)


def replayed_file(site: Site, source: str | None) -> Path | None:
    source = source or site.all_cameras[0].source
    return Path(source) if names_a_file(source) and is_track_file(Path(source)) else None
