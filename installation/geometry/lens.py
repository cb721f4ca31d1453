"""How a lens bends the picture, and the files that say so.

Ideal pixels are those of a perfect pinhole camera with the same focal length and centre. In them, straight lines are
straight, so one homography relates them to the floor. An ordinary lens follows OpenCV's Brown model, and a fisheye its
equidistant (Kannala-Brandt) model.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import cv2
import numpy as np
import yaml
from numpy.typing import ArrayLike

from installation import files, tomlfile
from installation.errors import Problem
from installation.model import Floats, Size

# OpenCV's default of five rounds is pixels out in the corners of a wide lens.
UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)
WIDEST_RAY = np.radians(89.5)  # from the axis; at a right angle a ray has no ideal pixel
LEAST_GAIN = 0.4  # focal lengths in the picture for each radian; a lens at its centre has 1
TABLE_ROWS = 4096  # interpolating a fisheye's curve between so many rays is exact to a thousandth of a pixel

SUFFIXES = (".yml", ".yaml", ".xml", ".json")
ORDINARY_MODELS = ("", "plumb_bob", "rational_polynomial", "radtan", "brown")
FISHEYE_MODELS = ("equidistant", "fisheye", "kannala_brandt")


@dataclass(frozen=True)
class Lens:
    size: Size
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...]  # in OpenCV's order
    fisheye: bool = False

    @staticmethod
    def from_opencv(size: Size, matrix: ArrayLike, distortion: ArrayLike, fisheye: bool = False) -> "Lens":
        (fx, _, cx), (_, fy, cy), _ = np.asarray(matrix).tolist()
        return Lens(size, (fx, fy), (cx, cy), tuple(np.ravel(distortion).tolist()), fisheye)

    @cached_property
    def matrix(self) -> Floats:
        return np.array([[self.focal[0], 0, self.centre[0]], [0, self.focal[1], self.centre[1]], [0, 0, 1.0]])

    def undistort(self, pixels: Floats) -> Floats:
        """The ideal pixels, for pixels of any shape (..., 2). Those beyond a fisheye's circle count as on it."""
        if self.fisheye:
            offsets, radius = self._from_centre(pixels)
            angles, radii = self._fisheye_curve
            return self._at(offsets * np.tan(np.interp(radius, radii, angles)) / radius)
        if not pixels.size:
            return pixels
        offsets, radius = self._from_centre(pixels)
        trusted = np.linalg.norm(self._bent(offsets / radius * self._trusted_radius), axis=-1, keepdims=True)
        beyond = np.maximum(radius / (trusted + 1e-12), 1)
        inner = self._at(offsets / beyond).reshape(-1, 1, 2)
        rays = cv2.undistortPoints(inner, self.matrix, np.array(self.distortion), criteria=UNDISTORT_UNTIL)
        return self._at(np.asarray(rays, float).reshape(pixels.shape) * beyond)

    def distort(self, ideal: Floats) -> Floats:
        offsets, radius = self._from_centre(ideal)
        if self.fisheye:
            return self._at(offsets * np.interp(np.arctan(radius), *self._fisheye_curve) / radius)
        if not ideal.size:
            return ideal
        beyond = np.maximum(radius / self._trusted_radius, 1)
        return self._at(self._bent(offsets / beyond) * beyond)

    def save(self, path: Path, error_px: float) -> None:
        """Write OpenCV's YAML, with the names of its own calibration sample."""
        storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
        storage.write("image_width", self.size[0])
        storage.write("image_height", self.size[1])
        storage.write("fisheye_model", int(self.fisheye))
        storage.write("camera_matrix", self.matrix)
        storage.write("distortion_coefficients", np.array(self.distortion).reshape(-1, 1))
        storage.write("avg_reprojection_error", error_px)
        with files.replacing(path) as draft:
            draft.write_text(storage.releaseAndGetString())

    def _from_centre(self, pixels: Floats) -> tuple[Floats, Floats]:
        """Offsets in focal lengths, and their sizes."""
        offsets = (pixels - self.centre) / self.focal
        return offsets, np.maximum(np.hypot(offsets[..., :1], offsets[..., 1:]), 1e-12)

    def _at(self, offsets: Floats) -> Floats:
        return offsets * self.focal + self.centre

    def _bent(self, offsets: Floats) -> Floats:
        rays = np.concatenate([offsets, np.ones_like(offsets[..., :1])], axis=-1).reshape(-1, 3)
        bent, _ = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), np.eye(3), np.array(self.distortion))
        return np.asarray(bent, float).reshape(offsets.shape)

    @cached_property
    def _trusted_radius(self) -> float:
        """How far out an ordinary lens's polynomial holds, in focal lengths. Further out it goes straight on.

        It ends at the picture's corner, or sooner if it is about to turn back and bring far points into view.
        """
        corner = self._from_centre(np.array([(0, 0), (1, 0), (0, 1), (1, 1.0)]) * self.size)[1].max()
        ideal = np.tan(np.linspace(0, WIDEST_RAY, TABLE_ROWS // 8))
        across = ideal[:, None] * (1, 0)
        bent = (self._bent(across) - self._bent(-across))[:, 0] / 2  # which cancels the tangential terms
        gain = np.diff(bent) / np.diff(np.arctan(ideal))
        last = 1 + int(np.argmax(np.append((gain < LEAST_GAIN) | (bent[1:] > 1.02 * corner), True)[1:]))
        return float(ideal[last])

    @cached_property
    def _fisheye_curve(self) -> tuple[Floats, Floats]:
        """Angles from the axis, and how far out each lands. Where the fitted curve turns back, it goes straight on."""
        angles = np.linspace(0, WIDEST_RAY, TABLE_ROWS)
        steps = np.diff(angles * np.polyval([*self.distortion[::-1], 1], angles**2))
        return angles, np.cumsum([0, *np.maximum(steps, steps[0] / 10)])


def read_lens(path: Path) -> Lens:
    """The lens in one of OpenCV's YAML, XML or JSON files, or in a ROS `camera_info` file."""
    try:
        stored = _entries(tomlfile.read_text(path).strip())
        (width,), (height,) = _numbers(stored, "image_width", "width"), _numbers(stored, "image_height", "height")
        matrix = _numbers(stored, "camera_matrix", "K", "k").reshape(3, 3)
        distortion = _numbers(stored, "distortion_coefficients", "D", "d")
        model = stored.get("distortion_model", "").lower()
        fisheye = model in FISHEYE_MODELS or stored.get("fisheye_model", "0").lower() not in ("0", "false")
        finite = np.isfinite([width, height, *matrix.flat, *distortion]).all()
        usable = finite and min(width, height, matrix[0, 0], matrix[1, 1]) >= 1
    except (yaml.YAMLError, ElementTree.ParseError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        usable = False
    if not usable:
        raise Problem(
            f"{path} is not a lens file with image_width, image_height, camera_matrix and distortion_coefficients. "
            "Make one with `leave-a-trace calibrate lens`."
        )
    known = len(distortion) == 4 if fisheye else model in ORDINARY_MODELS and len(distortion) in (4, 5, 8, 12, 14)
    if not known:
        raise Problem(
            f"{path} describes a lens model that is not known here ({model or 'unnamed'}, with {len(distortion)} "
            "coefficients). Make the file with `leave-a-trace calibrate lens`."
        )
    return Lens.from_opencv((int(width), int(height)), matrix, distortion, fisheye)


def _entries(text: str) -> dict[str, Any]:
    """With every value as text. OpenCV's own reader refuses much of the YAML that other programs write."""
    if text.startswith("<"):
        return {node.tag: node.findtext("data", node.text or "").strip(' "\n') for node in ElementTree.fromstring(text)}
    return dict(next(yaml.load_all(re.sub(r"^%YAML.*", "", text), yaml.BaseLoader), {}))


def _numbers(stored: dict[str, Any], *keys: str) -> Floats:
    """What the first of these keys holds: a number, a list, or a matrix with its list under `data`."""
    entry = next((stored[key] for key in keys if key in stored), "")
    entry = entry["data"] if isinstance(entry, dict) else entry
    return np.array([float(number) for number in (entry.split() if isinstance(entry, str) else entry)])
