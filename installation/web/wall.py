"""What the web page needs from the running wall."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from installation.config import NamedCamera, Site
from installation.geometry.rig import Rig
from installation.model import DayStyle, Floor, Image, Visitor, WallState
from installation.scene.palettes import Palette

if TYPE_CHECKING:  # a replay starts sooner without the tracker's libraries
    from installation.tracking.offsets import Disagreement


class Wall(Protocol):
    """Everything here is called from the web server's threads. The properties and `health` answer at once."""

    @property
    def site(self) -> Site:
        """The settings in force."""

    @property
    def palettes(self) -> Mapping[str, Palette]:
        """Those from which the weeks draw. One whose file has a mistake stays as it last was."""

    @property
    def style(self) -> DayStyle:
        """Today's date and colours, as the wall shows them."""

    @property
    def state(self) -> WallState:
        """Whether it sees the floor, rests outside its hours, or has no camera that sees."""

    @property
    def floor(self) -> Floor:
        """The part of the floor that the wall shows."""

    @property
    def visitors(self) -> tuple[Visitor, ...]:
        """Everyone on the floor now."""

    @property
    def cameras(self) -> tuple[NamedCamera, ...]:
        """Those that are really running, after --source and with the demo's calibration. A replay has none."""

    @property
    def rig(self) -> Rig:
        """Their geometry, with the sizes of their pictures."""

    @property
    def disagreements(self) -> Sequence["Disagreement"]:
        """Where two cameras saw the same walkers, since their floor points last changed."""

    def health(self, private: bool) -> dict[str, Any]:
        """Figures and faults, ready for JSON. Only a `private` report names paths and hosts."""

    def check(self, site: Site) -> None:
        """Raise a `Problem` unless the wall could adopt these settings now, and start with them later."""

    def flush(self) -> None:
        """Wait, for a few seconds at most, until all that has been walked is in the archive."""

    def send_test_alert(self) -> str:
        """Send a message to each address of `alerts.notify`, and say so, or raise a `Problem`."""

    def live_picture(self) -> Image | None:
        """The wall as it is now, RGB and at most about 1280 pixels wide, or None if it has none within a second."""

    def camera_view(self, stage: str, camera: str | None = None) -> Image | None:
        """One of the STAGES, BGR in the camera's full frame. None while the camera is silent or the wall rests."""

    def relearn(self, camera: str | None = None) -> None:
        """Forget the background of one camera, or of all, and learn it anew."""
