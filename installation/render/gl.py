"""OpenGL objects that are counted and released together, and a shader program that draws quads."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

from installation.errors import Problem
from installation.files import shipped
from installation.model import Size

QUADS_PER_DRAW = 8192
AREA = {"position": "2f"}

Vertices = NDArray[np.float32]  # (quads, 4, floats for each vertex)
NO_QUADS: Vertices = np.empty((0, 4, 2), np.float32)
GLObject = TypeVar("GLObject")


class Resources:
    """The GL objects of one context. moderngl frees none of them unless told to."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._objects: list[Any] = []
        self._shaders: dict[tuple[str, ...], Shader] = {}
        # moderngl's own `finish` holds Python's lock while it waits, which would stall the camera and the tracker.
        address_of = context.mglo._context.load_opengl_function
        self.finish, self.flush = (ctypes.CFUNCTYPE(None)(address_of(name)) for name in ("glFinish", "glFlush"))
        pattern = np.arange(QUADS_PER_DRAW)[:, None] * 4 + [0, 1, 2, 2, 1, 3]
        self.quad_indices = self.keep(context.buffer(pattern.astype(np.uint16)))
        self._parking = self.keep(context.framebuffer(self.keep(context.renderbuffer((1, 1)))))

    def __len__(self) -> int:
        return len(self._objects)

    def keep(self, new: GLObject) -> GLObject:
        self._objects.append(new)
        return new

    def shader(self, vertex: str, fragment: Sequence[str], layout: Mapping[str, str] = AREA) -> "Shader":
        """Compiled once, however many ask for it."""
        if (key := (vertex, *fragment)) not in self._shaders:
            self._shaders[key] = Shader(self, vertex, fragment, layout)
        return self._shaders[key]

    def blend(self, source: int, destination: int, equation: int = moderngl.FUNC_ADD) -> None:
        """The target's alpha stays as it is."""
        self.context.enable_only(moderngl.BLEND)
        self.context.blend_func = source, destination, moderngl.ZERO, moderngl.ONE  # type: ignore[assignment]
        self.context.blend_equation = equation, equation

    def overwrite(self) -> None:
        self.context.enable_only(moderngl.NOTHING)

    def release(self, *objects: Any) -> None:
        self._parking.use()  # moderngl goes back to the framebuffer last used, even a released one
        for old in objects:
            self._objects.remove(old)
            old.release()

    def release_all(self) -> None:
        self.release(*reversed(self._objects))


class Surface:
    """A texture that can be drawn on. It holds RGBA, or that many `floats`."""

    def __init__(self, resources: Resources, floats: int = 0, depth: bool = False) -> None:
        self._resources = resources
        self._floats, self._depth = floats, depth
        self._allocate((1, 1))

    def sized(self, size: Size) -> moderngl.Framebuffer:
        """Its framebuffer, which loses its content if `size` is new."""
        if size != self.texture.size:
            largest = self._resources.context.info["GL_MAX_TEXTURE_SIZE"]
            if max(size) > largest:
                raise Problem(f"This graphics card draws at most {largest} pixels each way. Choose a smaller size.")
            self._resources.release(*self._parts)
            self._allocate(size)
        return self.framebuffer

    def sample(self, unit: int, smooth: bool = False) -> None:
        self.texture.filter = (moderngl.LINEAR if smooth else moderngl.NEAREST,) * 2
        self.texture.use(unit)

    def _allocate(self, size: Size) -> None:
        context = self._resources.context
        self.texture = context.texture(size, self._floats or 4, dtype="f4" if self._floats else "f1")
        self.texture.repeat_x = self.texture.repeat_y = False
        depth = context.depth_renderbuffer(size) if self._depth else None
        self.framebuffer = context.framebuffer(self.texture, depth)
        self._parts = [self._resources.keep(part) for part in (self.framebuffer, self.texture, depth) if part]


class Shader:
    """A program from `shaders/`. Its vertices begin with a position in pixels."""

    def __init__(self, resources: Resources, vertex: str, fragment: Sequence[str], layout: Mapping[str, str]) -> None:
        context = resources.context
        self._program = resources.keep(context.program(_source(["pixels.glsl", vertex]), _source(fragment)))
        self._buffer = resources.keep(context.buffer(reserve=4, dynamic=True))
        self._uniforms: dict[str, Any] = {}
        content = [(self._buffer, " ".join(layout.values()), *layout)]
        self._array = resources.keep(context.vertex_array(self._program, content, resources.quad_indices, 2))

    def draw(self, target: moderngl.Framebuffer, vertices: Vertices, **uniforms: Any) -> None:
        if not len(vertices):
            return
        target.use()
        for name, value in {"canvas": target.viewport[2:], **uniforms}.items():
            if self._uniforms.get(name) != value:
                self._uniforms[name] = value
                if uniform := self._program.get(name, None):  # the compiler drops those that a shader does not use
                    uniform.value = value  # type: ignore[union-attr]
        for first in range(0, len(vertices), QUADS_PER_DRAW):
            batch = np.ascontiguousarray(vertices[first : first + QUADS_PER_DRAW])
            self._buffer.orphan(batch.nbytes)
            self._buffer.write(batch)
            self._array.render(moderngl.TRIANGLES, vertices=6 * len(batch))


def rectangles(boxes: NDArray[Any]) -> Vertices:
    """Quads for rows of left, top, right, bottom."""
    return boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]].astype(np.float32)


def whole(size: Size) -> Vertices:
    return rectangles(np.array([[0, 0, *size]]))


def _source(names: Sequence[str]) -> str:
    return "\n".join(["#version 330 core", *((shipped("shaders") / name).read_text("utf-8") for name in names)])
