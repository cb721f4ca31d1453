"""The Brown model of a lens, measured on photos of a chessboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from installation.errors import Problem
from installation.geometry.lens import Lens
from installation.model import Floats, Image, Size
from installation.progress import progress
from installation.sources.folder import SUFFIXES, read_picture

FEWEST_PHOTOS = 5
MOST_PHOTOS = 60  # more are thinned out: they add time, and no accuracy
SEARCH_WIDTH_PX = 1600  # the board is looked for at this size at most, and its corners are refined at full size
SMALLEST_PX = 32  # OpenCV's search raises an error on an icon
WINDOW_PER_SQUARE = 0.3  # a wider window around a corner reaches the next corner or the board's edge
LEAST_TILT_DEGREES = 15  # boards that all face one way cannot tell focal length from distance
BLURRED_RATIO, BLURRED_PX = 3, 0.5  # a photo whose error exceeds this many medians, and this floor, is left out
WORST_ERROR_PER_WIDTH = 0.002
MOST_CORNERS_TO_RELEASE = 200  # measuring the board too takes cubic time

Board = tuple[int, int]  # inner corners across and down


@dataclass(frozen=True, eq=False)
class LensFit:
    lens: Lens
    rms_px: float
    used: int
    left_out: dict[str, str]  # the reason, by photo
    coverage: float  # the share of the picture that the corners span


def fit_lens(folder: Path, board: Board, square: float) -> LensFit:
    """Calibrate from the photos in `folder`, of a board whose squares are `square` metres wide."""
    size, views, left_out = _find_boards(_photos(folder), board)
    grid = np.zeros((board[0] * board[1], 3), np.float32)
    grid[:, :2] = np.mgrid[: board[0], : board[1]].T.reshape(-1, 2) * square

    _require_enough(views, left_out, board)
    errors = _errors_of_first_fit(list(views.values()), grid, size)
    for name, error in zip(list(views), errors, strict=True):
        if error > max(BLURRED_RATIO * np.median(errors), BLURRED_PX):
            del views[name]
            left_out[name] = f"blurred or bent, {error:.1f} pixels off"
    _require_enough(views, left_out, board)

    corners = list(views.values())
    rms, matrix, distortion = _final_fit(corners, grid, board, size)
    if not rms < WORST_ERROR_PER_WIDTH * size[0]:
        raise Problem(
            f"The photos fit no single lens: they are {rms:.1f} pixels off. Glue the board to something flat, "
            "lock focus and zoom, and take them again."
        )
    coverage = cv2.contourArea(cv2.convexHull(np.concatenate(corners))) / (size[0] * size[1])
    return LensFit(Lens.from_opencv(size, matrix, distortion), rms, len(corners), left_out, coverage)


def _photos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise Problem(f"{folder} is not a folder. Give the folder that holds the chessboard photos.")
    photos = sorted(p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and not p.name.startswith("."))
    if not photos:
        raise Problem(f"{folder} holds no photos. Save them there as PNG, JPEG, BMP or TIFF.")
    return [photos[index] for index in np.linspace(0, len(photos) - 1, min(len(photos), MOST_PHOTOS)).astype(int)]


def _find_boards(photos: Sequence[Path], board: Board) -> tuple[Size, dict[str, Image], dict[str, str]]:
    views, left_out, sizes = {}, {}, {}
    for photo in progress(photos, "Finding the board"):
        if (image := read_picture(photo)) is None:
            left_out[photo.name] = "not a picture"
        elif (corners := _corners(image, board)) is None:
            left_out[photo.name] = "no whole board"
        else:
            views[photo.name] = corners
            sizes[image.shape[1], image.shape[0]] = photo.name
    if len(sizes) > 1:
        examples = " and ".join(f"{name} is {width}x{height}" for (width, height), name in sizes.items())
        raise Problem(f"The photos differ in size: {examples}. Take them all with the settings that the wall uses.")
    return next(iter(sizes), (0, 0)), views, left_out


def _corners(image: Image, board: Board) -> Image | None:
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
    grey = cv2.convertScaleAbs(grey, alpha=255 / max(float(grey.max()), 1))
    scale = min(SEARCH_WIDTH_PX / max(grey.shape), 1)
    if min(grey.shape) * scale < SMALLEST_PX:
        return None
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, rough = cv2.findChessboardCorners(small, board, flags=flags)
    if not found:
        return None
    rows = (rough.reshape(board[1], board[0], 2) + 0.5) / scale - 0.5
    square_px = min(np.linalg.norm(np.diff(rows, axis=axis), axis=2).min() for axis in (0, 1))
    reach = max(round(WINDOW_PER_SQUARE * square_px), 2)
    stop = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    return cv2.cornerSubPix(grey, rows.reshape(-1, 2).astype(np.float32), (reach, reach), (-1, -1), stop)


def _require_enough(views: dict[str, Image], left_out: dict[str, str], board: Board) -> None:
    if len(views) < FEWEST_PHOTOS:
        raise Problem(
            f"Only {len(views)} of {len(views) + len(left_out)} photos show a sharp, whole {board[0]}x{board[1]} "
            f"board, and {FEWEST_PHOTOS} are needed. --board counts the inner corners: 10 by 7 squares are 9x6."
        )


def _errors_of_first_fit(corners: list[Image], grid: Image, size: Size) -> Floats:
    """Each photo's error in pixels, with the board taken as exact."""
    fit = cv2.calibrateCameraExtended([grid] * len(corners), corners, size, np.eye(3), np.zeros(5))
    normals = np.array([cv2.Rodrigues(rotation)[0][:, 2] for rotation in fit[3]])
    if np.abs(normals @ normals.T).min() > np.cos(np.radians(LEAST_TILT_DEGREES)):
        raise Problem(
            "The board faces the same way in every photo. Tilt it by about 30 degrees, differently each time."
        )
    return np.asarray(fit[7], float).ravel()


def _final_fit(corners: list[Image], grid: Image, board: Board, size: Size) -> tuple[float, Floats, Floats]:
    """The fullest model that holds over the whole picture: its error in pixels, its matrix and its distortion."""
    # No printed board is exact or flat, so its corners are measured along with the lens (Strobl and Hirzinger).
    anchor = board[0] - 1 if len(grid) <= MOST_CORNERS_TO_RELEASE else -1
    for left_at_zero in (0, cv2.CALIB_FIX_K3):
        rms, matrix, distortion, *_ = cv2.calibrateCameraRO(
            [grid] * len(corners), corners, size, anchor, np.eye(3), np.zeros(5), flags=cv2.CALIB_USE_LU | left_at_zero
        )
        fit = rms, np.asarray(matrix, float), np.asarray(distortion, float).ravel()
        if _reaches_the_corners(fit[1], fit[2], size):
            return fit
    raise Problem("The photos say too little about the picture's edges. Add some with the board in each corner.")


def _reaches_the_corners(matrix: Floats, distortion: Floats, size: Size) -> bool:
    """Beyond the boards that it saw, the polynomial can turn back, and the pixels further out then have no ray."""
    focal, centre = matrix.diagonal()[:2], matrix[:2, 2]
    furthest = np.linalg.norm(np.maximum(centre, size - centre) / focal)
    k1, k2, _, _, k3 = distortion
    ideal = np.linspace(0, 4 * furthest, 400)
    seen = ideal * np.polyval([k3, k2, k1, 1], ideal**2)
    rising = np.logical_and.accumulate(np.diff(seen) > 0)
    return bool(seen[1:][rising].max(initial=0) >= furthest)
