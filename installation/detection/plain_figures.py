"""People who show as one plain shape: under a hood or an umbrella, or in a clip that somebody has drawn.

The network doubts a grey one, since scraps of shadow look much the same. But a shadow hangs on to whoever casts it, so
a plain shape of a person's size with a sharp outline all round, and nobody beside it, is taken for somebody.
Like anyone, it draws only once it walks.
"""

from dataclasses import replace

import cv2
import numpy as np

from installation.detection.grid import HALF_WIDTH, Grid
from installation.detection.picture import above, edges, exceeds, size_of, square
from installation.detection.working_view import Sightings
from installation.model import Image

FAINTEST_OUTLINE = 15  # grey levels
RIM = 3  # pixels added round the picture, so that an outline closes at its edge
SMALLEST = 20  # pixels
SIZES = 0.65, 2.0  # as multiples of a person's silhouette
CONVEX, PLAIN = 0.88, 0.15  # the share of its hull that it fills, and how much its contrast may vary within it
IN_THE_FRAME = 0.8  # the share of its outline that is sharper there than in the background
DOUBTED, CONFIDENCE = 0.6, 0.8
ERROR = 0.05  # metres in the picture


def with_plain_figures(found: Sightings, frame: Image, background: Image, grid: Grid) -> Sightings:
    """Both pictures are grey. A shape replaces the network's doubtful peaks at it, and yields to a surer one."""
    relief = cv2.addWeighted(frame, 1, background, -1, 128)
    relief = cv2.copyMakeBorder(relief, RIM, RIM, RIM, RIM, cv2.BORDER_CONSTANT, value=(128,))
    step, whole_step = edges(relief), cv2.morphologyEx(relief, cv2.MORPH_GRADIENT, square(7))
    sharp = above(step, FAINTEST_OUTLINE) & exceeds(step, whole_step // 2)
    for contour in cv2.findContours(sharp, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        area = -cv2.contourArea(contour, oriented=True)  # negative for the inner side of an outline
        if area < SMALLEST or area < CONVEX * cv2.contourArea(cv2.convexHull(contour)):
            continue
        middle = contour.mean(axis=0) - RIM
        (spot,) = grid.spots(middle)
        width, length = 2 * HALF_WIDTH * grid.scale[spot], np.linalg.norm(grid.head[spot] - grid.feet[spot])
        near = np.linalg.norm(found.anchors - middle, axis=1) < np.hypot(width, length)
        sized = SIZES[0] * width**2 < area * 4 / np.pi < SIZES[1] * width * np.hypot(width, length)
        if (
            sized
            and grid.watched[spot]
            and not (found.confidences[near] > DOUBTED).any()
            and _is_plain(contour, relief)
            and _is_in_the_frame(contour, frame, background)
        ):
            found = replace(
                found,
                anchors=np.concatenate([found.anchors[~near], middle]),
                covariances=np.concatenate([found.covariances[~near], [(ERROR * grid.scale[spot]) ** 2 * np.eye(2)]]),
                confidences=np.append(found.confidences[~near], CONFIDENCE),
                bodies=np.asarray(cv2.fillPoly(found.bodies.copy(), [contour - RIM], 255), np.uint8),
            )
    return found


def _is_plain(contour: Image, relief: Image) -> bool:
    x, y, width, height = cv2.boundingRect(contour)
    shape = cv2.fillPoly(np.zeros((height + 2, width + 2), np.uint8), [contour - (x - 1, y - 1)], 255)
    inside = relief[y : y + height, x : x + width][cv2.erode(shape, square(5))[1:-1, 1:-1] > 0] - 128.0
    return bool(inside.size and abs(inside.mean()) > max(FAINTEST_OUTLINE, inside.std() / PLAIN))


def _is_in_the_frame(contour: Image, frame: Image, background: Image) -> bool:
    """Where the sun has moved on, the background keeps scraps that differ from the frame just as plainly."""
    x, y = (contour[:, 0] - RIM).clip(0, np.subtract(size_of(frame), 1)).T
    return bool(np.mean(edges(frame)[y, x] > edges(background)[y, x]) > IN_THE_FRAME)
