"""The small network that finds people, and the terms on which it is trained and used.

It is shown the frame, the background and some cues about how a person would look at each spot. It answers, for
each cell of 2 x 2 pixels, whether somebody's anchor is there: the point of the body that is ANCHOR above the floor.
"""

import os
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import cv2
import numpy as np

from installation.detection.picture import Singles
from installation.model import Floats, Image

# Otherwise onnxruntime gives this machine an id and reports its use to Microsoft. It looks as it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

WEIGHTS = "assets/detector.onnx"
ANCHOR = 1.0  # metres: on the trunk of an adult, and no higher than a small child's head
HEAD = 1.7  # metres
SCALE = 21.0  # pixels a metre at the anchor; a head is then four pixels across, and cost grows with the square
NEAR_TO_FAR = 2.5, 7.0  # metres from the camera, between which people go from near to far
NEAR_ZOOM = 1.75  # under a low camera people hide each other's bodies, and are told apart by their heads
CELL, CUE_CELL = 2, 8  # pixels for each answer, and for each set of cues
FAINTEST_PEAK = -2.8  # of the heat; training judges no fainter peak, so none is used

# In logarithms, a shadow is the same step on any floor.
_LOGARITHM = (255 * np.log1p(np.arange(256) / 28) / np.log1p(255 / 28)).round().astype(np.uint8)


class Answer(NamedTuple):
    """One plane for each."""

    heat: Any  # peaks at anchors
    confidence: Any  # at a peak, the log-odds that it is a person whom no higher peak stands for
    right: Any  # pixels from the middle of the cell to the anchor
    down: Any
    across: Any  # the logarithm of the mean error in pixels, across and along the upright body
    along: Any
    body: Any  # the log-odds that the cell shows somebody


def best_scale(distance: Floats | float) -> Floats:
    """Pixels a metre for people so far from the camera. Near ones are shown larger: there is little floor to search."""
    return np.asarray(SCALE * np.interp(distance, NEAR_TO_FAR, (NEAR_ZOOM, 1)))


def cues(pixels: Callable[[Floats, float], Floats], xy: Floats, build: Floats | float = 1.0) -> Singles:
    """(n, 5) for people at `xy`: the way to the head, the distance to the feet, the scale and the camera's nearness.

    `pixels` says where in the network's picture the point at some height above each place is, and `build` how wide
    people are taken to be, as a share of the usual.
    """
    anchor = pixels(xy, ANCHOR)
    scale, at_head = (build * scale_at(pixels, xy, height) for height in (ANCHOR, HEAD))
    up = (pixels(xy, HEAD) - anchor).T / ((HEAD - ANCHOR) * scale)
    legs = np.linalg.norm(pixels(xy, 0) - anchor, axis=1) / (ANCHOR * scale)
    return np.clip([*up, legs, 2 * np.log(scale / SCALE), 3 * np.log(at_head / scale)], -2, 2).T.astype(np.float32)


def scale_at(pixels: Callable[[Floats, float], Floats], xy: Floats, height: float) -> Floats:
    """Pixels a metre, for a ball at `height` above each place."""
    nudge = 0.01
    moved = [
        pixels(xy + np.array([nudge, 0]), height),
        pixels(xy + np.array([0, nudge]), height),
        pixels(xy, height + nudge),
    ]
    x, y = (np.array(moved) - pixels(xy, height)).T / nudge
    return np.asarray(np.sqrt(np.linalg.norm(np.cross(x, y), axis=1)) + 1e-6, float)


def shown(frame: Image, background: Image) -> Image:
    """What the network sees of two BGR pictures: the frame's logarithm, and its difference from the background's."""
    frame, background = cv2.LUT(frame, _LOGARITHM), cv2.LUT(background, _LOGARITHM)
    return cv2.merge([frame, cv2.addWeighted(frame, 1, background, -1, 128)])


def ask(picture: Image, cue_cells: Singles) -> Answer:
    """Each part is (rows, columns, 2, 2), in blocks of four cells. The picture's sides are multiples of CUE_CELL."""
    (blocks,) = _session().run(None, {"picture": picture[None], "cues": cue_cells[None]})
    return Answer(*np.moveaxis(blocks.reshape(*blocks.shape[1:3], -1, 2, 2), 2, 0))


def plane(blocks: Image) -> Image:
    """One part of an answer, as a picture with a pixel for each cell."""
    return blocks.transpose(0, 2, 1, 3).reshape(2 * len(blocks), -1)


@cache
def _session() -> Any:
    import onnxruntime  # a tenth of a second, which commands that track nobody need not spend

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each camera has a thread, and the wall needs the other cores
    options.enable_mem_pattern = False  # the picture's size differs from frame to frame
    return onnxruntime.InferenceSession(
        files("installation").joinpath(WEIGHTS).read_bytes(), options, ["CPUExecutionProvider"]
    )
