"""Something to paint on: an OpenGL context with a canvas."""

from typing import Any, Self

import moderngl

from installation.errors import Problem
from installation.model import Size
from installation.render.gl import Resources, Surface, Vertices

SOFTWARE_RENDERERS = ("llvmpipe", "softpipe")
MOST_DEVICES = 10
INSTALL_GL = "On Debian or Ubuntu, run: sudo apt install libegl1 libgl1 libgl1-mesa-dri"


class Screen:
    """What a window and its headless twin have in common. Use each only on the thread that made it."""

    def __init__(self, context: moderngl.Context, size: Size) -> None:
        self.resources = Resources(context)
        self.renderer: str = context.info["GL_RENDERER"]
        self.is_software = self.renderer.startswith(SOFTWARE_RENDERERS)
        self.size = size
        self.closed = False
        self.damaged = True  # the canvas must be painted all over
        self.drag: tuple[float, float] | None = None  # the pixel under the mouse while its button is down
        self._surface = Surface(self.resources)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def gl_objects(self) -> int:
        return len(self.resources)

    @property
    def canvas(self) -> moderngl.Framebuffer:
        """Keeps its pixels from frame to frame, until `size` changes."""
        return self._surface.sized(self.size)

    def activate(self) -> None:
        """Direct this thread's GL calls here."""
        self.resources.context.__enter__()  # type: ignore[no-untyped-call]

    def poll(self) -> None:
        """Take in what the user did: this updates `closed`, `drag` and `size`."""

    def repainted(self, quads: Vertices) -> None:
        """Take note that these parts of the canvas have changed."""

    def present(self) -> None:
        """Show the canvas, and return when GL has finished."""
        self.resources.finish()

    def close(self) -> None:
        self.activate()
        self.resources.release_all()
        self._deactivate()
        self.resources.context.release()

    def _deactivate(self) -> None:
        """A thread cannot open a window while a headless context is active on it."""
        self.resources.context.__exit__(None, None, None)  # type: ignore[no-untyped-call]


class Headless(Screen):
    """A canvas that needs no display."""

    def __init__(self, size: Size) -> None:
        super().__init__(_egl_context(), size)


def _egl_context() -> moderngl.Context:
    """On the first device that opens. A user who may not open the graphics card gets the software renderer after it."""
    errors = []
    for device in range(MOST_DEVICES):
        settings: dict[str, Any] = {"backend": "egl", "device_index": device}
        try:
            return moderngl.create_context(require=330, standalone=True, **settings)
        except Exception as error:  # glcontext raises plain Exceptions
            errors.append(error)
    raise Problem(f"OpenGL 3.3 is not available through EGL ({errors[0]}). {INSTALL_GL}")
