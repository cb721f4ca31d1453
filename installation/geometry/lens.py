"""The Brown model of a lens, as OpenCV writes it."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from installation import tomlfile
from installation.errors import Problem
from installation.model import Floats, Size

# OpenCV's default of five rounds is pixels out in the corners of a wide lens.
UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 0.01)


@dataclass(frozen=True, eq=False)
class Lens:
    size: Size
    matrix: Floats
    distortion: Floats

    def undistort(self, pixels: Floats) -> Floats:
        """Where a perfect lens would have put these pixels."""
        if not len(pixels):
            return pixels
        ideal = cv2.undistortPoints(
            pixels.reshape(-1, 1, 2), self.matrix, self.distortion, P=self.matrix, criteria=UNDISTORT_UNTIL
        )
        return np.asarray(ideal, float).reshape(-1, 2)

    def distort(self, ideal: Floats) -> Floats:
        if not len(ideal):
            return ideal
        rays = np.column_stack([(ideal - self.matrix[:2, 2]) / self.matrix.diagonal()[:2], np.ones(len(ideal))])
        pixels, _ = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), self.matrix, self.distortion)
        return np.asarray(pixels, float).reshape(-1, 2)


def read_lens(path: Path, image_size: Size | None = None) -> Lens:
    """The lens in an OpenCV YAML file, which must be for pictures of `image_size`."""
    text = tomlfile.read_text(path)
    try:
        stored = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        width, height = (int(stored.getNode(key).real()) for key in ("image_width", "image_height"))
        matrix = np.asarray(stored.getNode("camera_matrix").mat(), float).reshape(3, 3)
        distortion = np.asarray(stored.getNode("distortion_coefficients").mat(), float).ravel()
        usable = min(width, height, matrix[0, 0], matrix[1, 1]) > 0 and len(distortion) in (4, 5, 8, 12, 14)
        usable = usable and np.isfinite([*matrix.flat, *distortion]).all()
    except (cv2.error, SystemError, ValueError):
        usable = False
    if not usable:
        raise Problem(
            f"{path} is not a lens file with image_width, image_height, camera_matrix and distortion_coefficients. "
            "Make one with `leave-a-trace calibrate lens`."
        )
    if image_size and image_size != (width, height):
        raise Problem(
            f"The lens file {path} is for pictures of {width}x{height}, but the camera gives "
            f"{image_size[0]}x{image_size[1]}. Calibrate the lens again at the camera's size."
        )
    return Lens((width, height), matrix, distortion)
