"""The wall's window."""

import logging
import math
import os
from ctypes import CFUNCTYPE, addressof, c_int, c_ulong, c_void_p
from types import SimpleNamespace
from typing import Any

import glfw
import moderngl
import numpy as np

from installation.errors import Problem
from installation.model import Size
from installation.render.gl import Vertices, whole
from installation.render.screen import INSTALL_GL, Screen

log = logging.getLogger(__name__)

WINDOWED_SHARE = 0.75  # of the monitor's width, for a window that is given no size
BANDS = 6  # of patches, each one box; more would copy less, but each waits for the server's answer

_COPY = CFUNCTYPE(None, c_void_p, c_ulong, *[c_int] * 4)

glfw.ERROR_REPORTING = "ignore"  # its failures are told once, as a Problem


def has_display() -> bool:
    named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(named and glfw.init())


def monitor_sizes() -> list[Size]:
    return [_size_of(monitor) for monitor in glfw.get_monitors()]


class Patches:
    """Shows only the changed parts of a window, through Mesa's copy from the back buffer under X11.

    Software GL hands the X server the whole picture at each swap, which at 4K costs more than drawing the frame.
    """

    def __init__(self, window: Any) -> None:
        address: Any = glfw.get_proc_address("glXCopySubBufferMESA")
        self._copy = _COPY(address)
        self._drawable = glfw.get_x11_display(), glfw.get_glx_window(window)  # type: ignore[no-untyped-call]
        self._changed: list[Vertices] = []

    def note(self, quads: Vertices) -> None:
        self._changed.append(quads)

    def show(self, size: Size) -> None:
        quads, self._changed = np.concatenate([np.empty((0, 4, 2)), *self._changed]).clip(0, size), []
        bands = quads[:, 0, 1] * BANDS // size[1]
        for band in set(bands.tolist()):
            corners = quads[bands == band].reshape(-1, 2)
            (left, top), (right, bottom) = corners.min(axis=0).astype(int), np.ceil(corners.max(axis=0)).astype(int)
            if left < right and top < bottom:
                self._copy(*self._drawable, left, size[1] - bottom, right - left, bottom - top)


class Window(Screen):
    """A window, or a whole monitor without a cursor. Esc closes it.

    A GPU draws on a canvas that is copied to the window and swapped. For software GL that copy alone would take
    several frames at 4K, so there the back buffer is itself the canvas, and only its changed patches are shown.
    """

    def __init__(
        self, size: Size | None = None, fullscreen: bool = False, monitor: int = 0, as_on_gpu: bool = False
    ) -> None:
        if not has_display():
            raise Problem("There is no display to open a window on. Start from a desktop, or add --headless.")
        if monitor >= (connected := len(glfw.get_monitors())):
            log.warning("Monitor %d is not connected (they count from 0, and there are %d).", monitor, connected)
        self._fills = monitor if fullscreen else None
        self.handle = _open(size, fullscreen, _monitor(monitor))
        glfw.swap_interval(1)
        super().__init__(_current_context(), glfw.get_framebuffer_size(self.handle))
        in_patches = self.is_software and glfw.extension_supported("GLX_MESA_copy_sub_buffer") and not as_on_gpu
        self._patches = Patches(self.handle) if in_patches else None
        self._glass = self.resources.context.screen
        self._copy = self.resources.shader("area.vert", ["stretch.frag"])
        glfw.set_window_refresh_callback(self.handle, self._on_exposed)
        glfw.set_framebuffer_size_callback(self.handle, self._on_resized)  # asking would wait for the server
        glfw.set_input_mode(self.handle, glfw.STICKY_KEYS, True)
        if fullscreen:
            glfw.set_input_mode(self.handle, glfw.CURSOR, glfw.CURSOR_HIDDEN)

    @property
    def canvas(self) -> moderngl.Framebuffer:
        self._glass.viewport = (0, 0, *self.size)  # moderngl does not notice a resize
        return self._glass if self._patches else super().canvas

    def activate(self) -> None:
        glfw.make_context_current(self.handle)

    def poll(self) -> None:
        glfw.poll_events()
        self._fill_monitor()
        self.closed |= bool(glfw.window_should_close(self.handle) or glfw.get_key(self.handle, glfw.KEY_ESCAPE))
        self.drag = None
        if glfw.get_mouse_button(self.handle, glfw.MOUSE_BUTTON_LEFT):
            (x, y), points = glfw.get_cursor_pos(self.handle), glfw.get_window_size(self.handle)
            self.drag = x * self.size[0] / max(points[0], 1), y * self.size[1] / max(points[1], 1)

    def repainted(self, quads: Vertices) -> None:
        if self._patches:
            self._patches.note(quads)

    def present(self) -> None:
        if self._patches:
            # GL may have met a resize while it drew, and a patch outside its new buffer would end the process.
            glfw.poll_events()
            if not self.damaged:
                self._patches.show(self.size)
        else:
            self.resources.overwrite()
            self._surface.sample(0)
            self._copy.draw(self._glass, whole(self.size))
            glfw.swap_buffers(self.handle)
        super().present()

    def close(self) -> None:
        super().close()
        glfw.destroy_window(self.handle)

    def _fill_monitor(self) -> None:
        """When a screen is switched off, glfw makes its window an ordinary one, and does not undo that."""
        wanted = None if self._fills is None else _monitor(self._fills)
        current = glfw.get_window_monitor(self.handle)
        if wanted and not (current and addressof(current.contents) == addressof(wanted.contents)):
            glfw.set_window_monitor(self.handle, wanted, 0, 0, *_filling(wanted), _refresh_rate(wanted))

    def _deactivate(self) -> None:
        glfw.make_context_current(None)  # type: ignore[arg-type]

    def _on_exposed(self, _: Any) -> None:
        self.damaged = True

    def _on_resized(self, _: Any, width: int, height: int) -> None:
        if width and height:  # not minimised
            self.size, self.damaged = (width, height), True
            if self._patches:  # Mesa looks at the window's size only after a swap
                self.activate()
                glfw.swap_buffers(self.handle)


def _monitor(number: int) -> Any:
    """The monitor with this number, or the first one. None while every screen is switched off."""
    monitors = glfw.get_monitors()
    return monitors[number if number < len(monitors) else 0] if monitors else None


def _size_of(monitor: Any) -> Size:
    mode = monitor and glfw.get_video_mode(monitor)
    return (mode.size.width, mode.size.height) if mode else (1920, 1080)


def _refresh_rate(monitor: Any) -> int:
    """The monitor's present rate. Told none, glfw switches to the highest, which a long cable may not carry."""
    mode = monitor and glfw.get_video_mode(monitor)
    return (mode and mode.refresh_rate) or glfw.DONT_CARE


def _filling(monitor: Any) -> Size:
    """Wayland enlarges a full-screen window by itself, but disconnects one too large for a scaled or turned screen."""
    return (64, 64) if glfw.get_platform() == glfw.PLATFORM_WAYLAND else _size_of(monitor)


def _in_points(size: Size, monitor: Any) -> Size:
    """X11 sizes windows in pixels, and Wayland in points."""
    if not monitor or glfw.get_platform() != glfw.PLATFORM_WAYLAND:
        return size
    across, down = glfw.get_monitor_content_scale(monitor)
    return math.ceil(size[0] / across), math.ceil(size[1] / down)


def _current_context() -> moderngl.Context:
    """Through glfw's own loader, which is right on X11 and Wayland alike. The window owns the context."""
    moderngl.init_context(SimpleNamespace(load_opengl_function=_address_of, release=lambda: None))
    return moderngl.get_context()


def _address_of(function: str) -> Any:
    return glfw.get_proc_address(function) or 0


def _open(size: Size | None, fullscreen: bool, monitor: Any) -> Any:
    if fullscreen:
        size = _filling(monitor)
    else:
        width = round(_size_of(monitor)[0] * WINDOWED_SHARE)
        size, monitor = _in_points(size or (width, width * 9 // 16), monitor), None
    hints = {
        glfw.CONTEXT_VERSION_MAJOR: 3,
        glfw.CONTEXT_VERSION_MINOR: 3,
        glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
        glfw.OPENGL_FORWARD_COMPAT: True,
        glfw.DEPTH_BITS: 0,
        glfw.STENCIL_BITS: 0,
        glfw.AUTO_ICONIFY: False,
        glfw.REFRESH_RATE: _refresh_rate(monitor),
    }
    glfw.default_window_hints()
    for hint, value in hints.items():
        glfw.window_hint(hint, value)
    window = glfw.create_window(*size, "leave a trace", monitor, None)
    if not window:
        raise Problem(f"The display cannot open an OpenGL 3.3 window. {INSTALL_GL}")
    glfw.make_context_current(window)
    return window
