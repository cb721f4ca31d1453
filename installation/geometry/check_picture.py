"""The check picture: the calibration drawn over the camera's view, where a technician can hold it against the tiles."""

import cv2
import numpy as np

from installation.errors import Problem
from installation.geometry.calibration import check_in_picture
from installation.geometry.polygons import as_points, within
from installation.geometry.projection import Projection
from installation.geometry.rig import CameraGeometry
from installation.model import Floats, Image

GRID, AREA, POINT, EDGE = (255, 230, 80), (120, 255, 120), (0, 200, 255), (20, 20, 20)  # BGR
MOST_GRID_LINES = 100  # each way; a larger floor gets a line every 10 m
SAMPLES = 300  # along a line, which the lens bends
SUBPIXEL_BITS = 4


def check_picture(image: Image, camera: CameraGeometry) -> Image:
    """The camera's picture as 8-bit BGR, with a metre grid, the walkable area, and each point with its error."""
    size = image.shape[1], image.shape[0]
    if not (fit := camera.sized(size).fit):
        raise Problem("The grid needs four floor points and their distances.")
    check_in_picture(camera.image_points, size)
    picture = cv2.convertScaleAbs(image, alpha=255 / np.iinfo(image.dtype).max)
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
    pen = max(round(size[0] / 1200), 1)

    seen = fit.projection.footprint(size)
    for start, end in _grid_lines(seen):
        _line(picture, fit.projection, seen, start, end, GRID, pen)
    area = as_points(camera.area or ())
    for start, end in zip(area, np.roll(area, 1, axis=0), strict=True):
        _line(picture, fit.projection, seen, start, end, AREA, 2 * pen)

    for number, (pixel, error) in enumerate(zip(camera.image_points, fit.errors_cm, strict=True), 1):
        x, y = round(pixel[0]), round(pixel[1])
        cv2.circle(picture, (x, y), 7 * pen, POINT, 2 * pen, cv2.LINE_AA)
        _label(picture, f"{number}: {error:.0f} cm", x + 11 * pen, y - 11 * pen, pen)
    return picture


def _grid_lines(outline: Floats) -> list[Floats]:
    low, high = outline.min(axis=0), outline.max(axis=0)
    spacing = 10 ** max(np.ceil(np.log10((high - low).max() / MOST_GRID_LINES)), 0)
    xs, ys = (np.arange(np.ceil(low[axis] / spacing) * spacing, high[axis], spacing) for axis in (0, 1))
    return [np.array([(x, low[1]), (x, high[1])]) for x in xs] + [np.array([(low[0], y), (high[0], y)]) for y in ys]


def _line(
    picture: Image, projection: Projection, seen: Floats, start: Floats, end: Floats, colour: tuple[int, ...], pen: int
) -> None:
    """Draw the parts of a floor line that lie within `seen`: beyond it, lens and horizon fold the floor back."""
    points = np.linspace(start, end, SAMPLES)
    inside = np.flatnonzero(within(seen, points))
    runs = [run for run in np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1) if len(run)]
    curves = [(projection.to_image(points[run]) * 2**SUBPIXEL_BITS).round().astype(np.int32) for run in runs]
    cv2.polylines(picture, curves, False, colour, pen, cv2.LINE_AA, SUBPIXEL_BITS)


def _label(picture: Image, text: str, x: int, y: int, pen: int) -> None:
    font, scale, margin = cv2.FONT_HERSHEY_SIMPLEX, 0.5 * pen, 4 * pen
    (width, height), _ = cv2.getTextSize(text, font, scale, pen)
    x = min(max(x, margin), picture.shape[1] - width - margin)
    y = min(max(y, height + margin), picture.shape[0] - margin)
    cv2.rectangle(picture, (x - margin, y - height - margin), (x + width + margin, y + margin), EDGE, cv2.FILLED)
    cv2.putText(picture, text, (x, y), font, scale, POINT, pen, cv2.LINE_AA)
