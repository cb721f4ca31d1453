"""What the web page needs from the running wall."""

from typing import Any, Literal, Protocol

from installation.config import Site
from installation.model import DayStyle, Image

Stage = Literal["camera", "foreground", "sun", "people", "tracks"]


class Wall(Protocol):
    """Everything here is called from the web server's threads. Only the two pictures may take time."""

    @property
    def site(self) -> Site:
        """The settings in force."""

    @property
    def style(self) -> DayStyle:
        """Today's date and colours, as the wall shows them."""

    def health(self) -> dict[str, Any]:
        """Figures ready for JSON: `well`, the `problems` that make it unwell, `notices`, and recent `faults`."""

    def live_picture(self) -> Image | None:
        """The wall as it is now, RGB and at most about 1280 pixels wide, or None if it has none within a second."""

    def camera_view(self, stage: Stage) -> Image | None:
        """One stage of tracking, BGR in the camera's full frame, or None while there is no camera picture."""

    def relearn(self) -> None:
        """Forget the background and learn it anew."""
