"""A lens, ordinary or fisheye, measured on photos of a chessboard."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from installation.detection.picture import size_of
from installation.errors import Problem
from installation.geometry.lens import Lens
from installation.model import Floats, Image, Size
from installation.progress import progress
from installation.sources.folder import read_picture
from installation.sources.source import PICTURE_SUFFIXES

FEWEST_PHOTOS = 5
MOST_PHOTOS = 60  # more are thinned out: they add time, and no accuracy
SEARCH_WIDTH_PX = 1600  # the board is looked for at this size at most, and its corners are refined at full size
SMALLEST_PX = 32  # OpenCV's search raises an error on an icon
WINDOW_PER_SQUARE = 0.3  # a wider window around a corner reaches the next corner or the board's edge
LEAST_TILT_DEGREES = 15  # boards that all face one way cannot tell focal length from distance
BLURRED_RATIO, BLURRED_PX = 3, 0.5  # a photo whose error exceeds this many medians, and this floor, is left out
WORST_ERROR_PER_WIDTH = 0.002
MOST_CORNERS_TO_RELEASE = 200  # measuring the board too takes cubic time
# Either model can follow a mild lens. The fisheye's error must be under this share of the ordinary one's to replace it,
# unless the lens is so wide that only the fisheye model holds beyond the boards.
CLEARLY_BETTER, AS_GOOD, WIDE_RADIANS = 0.8, 1.1, 1.0
FISHEYE_SPANS_DEGREES = (180, 130, 90)  # across the picture; OpenCV's fit converges only from a near guess

Board = tuple[int, int]  # inner corners across and down


@dataclass(frozen=True, eq=False)
class LensFit:
    lens: Lens
    rms_px: float
    used: int
    left_out: dict[str, str]  # the reason, by photo
    coverage: float  # the share of the picture that the corners span


@dataclass(frozen=True, eq=False)
class _Trial:
    """One model's fit, with the board taken as exact."""

    lens: Lens
    errors_px: Floats  # for each photo
    rotations: Sequence[Image]


def fit_lens(folder: Path, board: Board, square: float) -> LensFit:
    """Calibrate from the photos in `folder`, of a board whose squares are `square` metres wide."""
    size, views, left_out = _find_boards(_photos(folder), board)
    grid = np.zeros((board[0] * board[1], 3), np.float32)
    grid[:, :2] = np.mgrid[: board[0], : board[1]].T.reshape(-1, 2) * square

    _require_enough(views, left_out, board)
    first = _better_model(list(views.values()), grid, size)
    _require_tilts(first.rotations)
    for name, error in zip(list(views), first.errors_px, strict=True):
        if error > max(BLURRED_RATIO * np.median(first.errors_px), BLURRED_PX):
            del views[name]
            left_out[name] = f"blurred or bent, {error:.1f} pixels off"
    _require_enough(views, left_out, board)

    corners = list(views.values())
    if first.lens.fisheye:
        final = _fisheye_trial(corners, grid, size) or first
        rms, lens = float(np.sqrt(np.mean(final.errors_px**2))), final.lens
    else:
        rms, lens = _final_ordinary_fit(corners, grid, board, size)
    if not rms < WORST_ERROR_PER_WIDTH * size[0]:
        raise Problem(
            f"The photos fit no single lens: they are {rms:.1f} pixels off. Glue the board to something flat, "
            "lock focus and zoom, and take them again."
        )
    coverage = cv2.contourArea(cv2.convexHull(np.concatenate(corners))) / (size[0] * size[1])
    return LensFit(lens, rms, len(corners), left_out, coverage)


def _photos(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise Problem(f"{folder} is not a folder. Give the folder that holds the chessboard photos.")
    photos = sorted(p for p in folder.iterdir() if p.suffix.lower() in PICTURE_SUFFIXES and not p.name.startswith("."))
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
            sizes[size_of(image)] = photo.name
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


def _better_model(corners: list[Image], grid: Image, size: Size) -> _Trial:
    fit = cv2.calibrateCameraExtended([grid] * len(corners), corners, size, np.eye(3), np.zeros(5))
    ordinary = _Trial(Lens.from_opencv(size, fit[1], fit[2]), np.asarray(fit[7], float).ravel(), fit[3])
    if not (fisheye := _fisheye_trial(corners, grid, size)):
        return ordinary
    share = AS_GOOD if np.hypot(*size) / 2 / fisheye.lens.focal[0] > WIDE_RADIANS else CLEARLY_BETTER
    return fisheye if np.median(fisheye.errors_px) < share * np.median(ordinary.errors_px) else ordinary


def _fisheye_trial(corners: list[Image], grid: Image, size: Size) -> _Trial | None:
    board, seen = grid[None].astype(float), [each.reshape(1, -1, 2).astype(float) for each in corners]
    flags = cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
    trials = []
    for focal in max(size) / np.radians(FISHEYE_SPANS_DEGREES):
        guess = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]])
        with suppress(cv2.error):  # which is how OpenCV says that it did not converge
            _, matrix, distortion, *poses = cv2.fisheye.calibrate(
                [board] * len(seen), seen, size, guess, np.zeros(4), flags=flags
            )
            placed = [
                cv2.fisheye.projectPoints(board, turn, shift, matrix, distortion)[0]
                for turn, shift in zip(*poses, strict=True)
            ]
            errors = np.sqrt(np.mean(np.square(np.subtract(placed, seen)).sum(axis=3), axis=(1, 2)))
            trials.append(_Trial(Lens.from_opencv(size, matrix, distortion, fisheye=True), errors, poses[0]))
    sound = (trial for trial in trials if np.isfinite(trial.errors_px).all() and min(trial.lens.focal) > 0)
    return min(sound, key=lambda trial: trial.errors_px.mean(), default=None)


def _require_tilts(rotations: Sequence[Image]) -> None:
    normals = np.array([cv2.Rodrigues(rotation)[0][:, 2] for rotation in rotations])
    if np.abs(normals @ normals.T).min() > np.cos(np.radians(LEAST_TILT_DEGREES)):
        raise Problem(
            "The board faces the same way in every photo. Tilt it by about 30 degrees, differently each time."
        )


def _final_ordinary_fit(corners: list[Image], grid: Image, board: Board, size: Size) -> tuple[float, Lens]:
    """The fullest model that holds over the whole picture, and its error in pixels."""
    # No printed board is exact or flat, so its corners are measured along with the lens (Strobl and Hirzinger).
    anchor = board[0] - 1 if len(grid) <= MOST_CORNERS_TO_RELEASE else -1
    for left_at_zero in (0, cv2.CALIB_FIX_K3):
        rms, matrix, distortion, *_ = cv2.calibrateCameraRO(
            [grid] * len(corners), corners, size, anchor, np.eye(3), np.zeros(5), flags=cv2.CALIB_USE_LU | left_at_zero
        )
        if _reaches_the_corners(lens := Lens.from_opencv(size, matrix, distortion)):
            return rms, lens
    raise Problem("The photos say too little about the picture's edges. Add some with the board in each corner.")


def _reaches_the_corners(lens: Lens) -> bool:
    """Beyond the boards that it saw, the polynomial can turn back, and the pixels further out then have no ray."""
    furthest = np.linalg.norm(np.maximum(lens.centre, np.subtract(lens.size, lens.centre)) / lens.focal)
    k1, k2, _, _, k3 = lens.distortion
    ideal = np.linspace(0, 4 * furthest, 400)
    seen = ideal * np.polyval([k3, k2, k1, 1], ideal**2)
    rising = np.logical_and.accumulate(np.diff(seen) > 0)
    return bool(seen[1:][rising].max(initial=0) >= furthest)
