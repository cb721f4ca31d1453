"""One GL context for many stills, because opening it and readying its shaders takes longer than a small picture."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from installation.model import Scene, Size

if TYPE_CHECKING:
    from installation.render.painter import Painter
    from installation.render.screen import Screen


class Studio(ExitStack):
    """Use it on one thread, in a `with` block. It costs nothing until the first still, not even the import of GL."""

    def painter(self, scene: Scene, t: float, size: Size) -> "Painter":
        """A painter that shows the wall at `t`. An infinite `t` means the scene's last moment."""
        from installation.render.painter import end_of

        screen, painter = self._opened
        screen.size = size
        painter.show(scene, end_of(scene, t))
        return painter

    @cached_property
    def _opened(self) -> tuple["Screen", "Painter"]:
        from installation.render.painter import Painter
        from installation.render.screen import Headless

        screen = self.enter_context(Headless((1, 1)))
        return screen, Painter(screen)
