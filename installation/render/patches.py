"""Showing only the changed parts of a window, through Mesa's copy from the back buffer under X11.

Software GL hands the X server the whole picture at each swap, which at 4K costs more than drawing the frame.
"""

import ctypes
from typing import Any

import glfw
import numpy as np

from installation.model import Size
from installation.render.gl import Vertices

BANDS = 6  # each has one box around its changes; more would copy less, but each waits for the server's answer

_COPY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_ulong, *[ctypes.c_int] * 4)


def can_patch() -> bool:
    return bool(glfw.extension_supported("GLX_MESA_copy_sub_buffer"))


class Patches:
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
