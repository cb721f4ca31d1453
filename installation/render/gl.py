"""OpenGL objects that are counted and released together, and a shader program that draws quads."""

from typing import Any, TypeVar

import moderngl
import numpy as np
from numpy.typing import NDArray

from installation.files import shipped
from installation.model import Size

QUADS_PER_DRAW = 8192

Vertices = NDArray[np.float32]  # (quads, 4, floats for each vertex)
GLObject = TypeVar("GLObject")


class Resources:
    """The GL objects of one context. moderngl frees none of them unless told to."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self._objects: list[Any] = []
        pattern = np.arange(QUADS_PER_DRAW)[:, None] * 4 + [0, 1, 2, 2, 1, 3]
        self.quad_indices = self.keep(context.buffer(pattern.astype(np.uint16)))

    def __len__(self) -> int:
        return len(self._objects)

    def keep(self, new: GLObject) -> GLObject:
        self._objects.append(new)
        return new

    def release(self, *objects: Any) -> None:
        for old in objects:
            self._objects.remove(old)
            old.release()

    def release_all(self) -> None:
        self.release(*reversed(self._objects))

    def surface(self, size: Size, dtype: str = "f1", depth: moderngl.Renderbuffer | None = None) -> "Surface":
        texture = self.keep(self.context.texture(size, 4, dtype=dtype))
        texture.repeat_x = texture.repeat_y = False
        return Surface(self, texture, self.keep(self.context.framebuffer(texture, depth)))


class Surface:
    """A texture that can be drawn on."""

    def __init__(self, resources: Resources, texture: moderngl.Texture, framebuffer: moderngl.Framebuffer) -> None:
        self._resources = resources
        self.texture = texture
        self.framebuffer = framebuffer

    def release(self) -> None:
        self._resources.release(self.framebuffer, self.texture)


class Shader:
    """A program from `shaders/`. Its vertices begin with a position in pixels from the top left."""

    def __init__(self, resources: Resources, vertex: str, fragment: list[str], layout: dict[str, str]) -> None:
        context = self._context = resources.context
        self._program = resources.keep(context.program(_source([vertex]), _source(fragment)))
        self._buffer = resources.keep(context.buffer(reserve=4, dynamic=True))
        content = [(self._buffer, " ".join(layout.values()), *layout)]
        self._array = resources.keep(context.vertex_array(self._program, content, resources.quad_indices, 2))

    def draw(self, target: moderngl.Framebuffer, vertices: Vertices, **uniforms: Any) -> None:
        target.use()
        for name, value in {"canvas": target.viewport[2:], **uniforms}.items():
            self._program[name] = value
        for first in range(0, len(vertices), QUADS_PER_DRAW):
            batch = np.ascontiguousarray(vertices[first : first + QUADS_PER_DRAW])
            self._buffer.orphan(batch.nbytes)
            self._buffer.write(batch)
            self._array.render(moderngl.TRIANGLES, vertices=6 * len(batch))


def area_shader(resources: Resources, *fragment: str) -> Shader:
    """A shader for plain areas, whose vertices are only positions."""
    return Shader(resources, "area.vert", list(fragment), {"position": "2f"})


def rectangles(boxes: NDArray[Any]) -> Vertices:
    """Quads for rows of left, top, right, bottom."""
    return boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]].astype(np.float32)


def whole(size: Size) -> Vertices:
    return rectangles(np.array([[0, 0, *size]]))


def _source(names: list[str]) -> str:
    return "\n".join(["#version 330 core", *((shipped("shaders") / name).read_text("utf-8") for name in names)])
