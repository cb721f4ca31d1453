"""Finding a camera's view from how walkers look in it.

People are about the same size everywhere, and stand upright. So the size of their outlines gives the scale, their
length the tilt, and the way that they lean the place of the camera. An outline is taken as an ellipse, and a person
as an upright ellipsoid.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from itertools import product

import numpy as np
from scipy.optimize import least_squares

from installation.geometry.lens import Lens
from installation.geometry.matrices import inverse
from installation.geometry.perspective import (
    FOCAL_LENGTH,
    LOWEST_CAMERA,
    RADIUS,
    Aim,
    Perspective,
    Position,
    likely_position,
)
from installation.geometry.projection import Projection
from installation.model import Floats, Size

HALF_HEIGHT = 0.92  # of the ellipsoid whose outline spreads as a walker's does
RADIUS_FROM_ABOVE = 0.24  # less than from the side, since a body is not as deep as it is wide, and hides its own stride
MISFIT = 0.15  # of an outline's size; those much further off, such as couples, hardly count
INDEPENDENT = 12  # the most outlines that count against the usual camera, since those of one hall all err alike
STEEPEST_TILT = 1.35  # radians from straight down
ROLL_LEEWAY = 0.1  # radians; most cameras are level
ZOOM_LEEWAY = BUILD_LEEWAY = 0.3  # in the logarithms of the focal length and of people's width
RECEDING = 1.8  # the far side of the picture is this many times as distant as the near side
SURE_LEEWAY = 0.008  # then walkers may move the camera by a few percent, and groups cannot mislead it
ASIDE_LEEWAY, HEIGHT_LEEWAY = 0.1, 0.3  # otherwise: as a share of the camera's height, and in its logarithm
UNUSUAL = 3.5  # leeways; nothing counts as less likely than this, not even a camera on its side
CLOSE_ENOUGH = 0.005  # a round that gains less of the misfit is the last, since tracking waits for the fit


def fit_position(outlines: Floats, floor: Projection, size: Size, last: Position | None = None) -> Position:
    """Over a calibrated floor. Each row of `outlines` is a centre x, y and the variances xx, xy, yy, in pixels."""
    x, y, height = likely_position(floor, size)
    usual = np.array([x, y, np.log(height), 0])
    aside, up = (SURE_LEEWAY, SURE_LEEWAY) if _recedes(floor, size) else (ASIDE_LEEWAY, HEIGHT_LEEWAY)
    leeway = np.array([aside * height, aside * height, up, BUILD_LEEWAY])
    starts = [usual, *([np.array([*last[:2], np.log(last[2]), 0])] if last else [])]
    lowest = np.maximum(usual - UNUSUAL * leeway, [-np.inf, -np.inf, np.log(LOWEST_CAMERA), -np.inf])

    def position(terms: Floats) -> Position:
        return float(terms[0]), float(terms[1]), float(np.exp(terms[2]))

    def misfit(terms: Floats) -> Floats:  # the metres are known, so it is people who may be slimmer or stouter
        return _misfit(outlines, Perspective.seen_from(floor, position(terms)), build=np.exp(terms[3]))

    return position(_robust_fit(misfit, starts, usual, leeway, (lowest, usual + UNUSUAL * leeway)))


def fit_aim(outlines: Floats, size: Size, lens: Lens | None, last: Aim | None = None) -> Aim:
    """Over a floor without marks, whose scale comes from people's size alone."""
    focal = lens.focal[0] if lens else FOCAL_LENGTH * max(size)
    half_width = 2 * np.median(np.sqrt(np.linalg.eigvalsh(_variances(outlines))[:, 0]))
    usual = np.array([0, np.log(max(focal * RADIUS / half_width, 3)), 0, 0])
    leeway = np.array([3.0, 3.0, ROLL_LEEWAY, 1e-6 if lens else ZOOM_LEEWAY])
    level, turned = product(np.linspace(0.05, STEEPEST_TILT - 0.05, 6), [0]), product((0.6, 1.1), (0.5, -0.5, 1))
    starts = [usual + np.array([tilt, 0, np.pi * half_turns, 0]) for tilt, half_turns in (*level, *turned)]
    if last:
        tilt, distance, roll, zoom = astuple(last)
        starts.append(np.array([tilt, np.log(distance / zoom), roll, np.log(zoom)]))
    limits = np.array([0, np.log(LOWEST_CAMERA), -np.inf, -1]), np.array([STEEPEST_TILT, np.inf, np.inf, 1])

    def aim(terms: Floats) -> Aim:
        tilt, distance, roll, zoom = terms.tolist()
        return Aim(tilt, float(np.exp(distance + zoom)), roll, float(np.exp(zoom)))

    def misfit(terms: Floats) -> Floats:
        return _misfit(outlines, Perspective.aimed(size, aim(terms), lens))

    for start in starts:  # each is moved to the distance at which people have their size
        start[1] -= MISFIT * np.median(misfit(start)[: 2 * len(outlines)])
    return aim(_robust_fit(misfit, starts, usual, leeway, limits))


def body_in_pixels(view: Perspective, centres: Floats, build: float = 1.0) -> Floats:
    """(n, 2, 3): the half axes of a person's ellipsoid, as they show at these pixels."""
    slopes = view.slopes(view.standing_at(centres))
    from_the_side = np.sum(slopes[..., 2] ** 2, axis=1) / (np.sum(slopes**2, axis=(1, 2)) / 2)
    radius = build * np.interp(from_the_side, (0, 1), (RADIUS_FROM_ABOVE, RADIUS))
    return slopes * np.column_stack([radius, radius, np.full(len(radius), HALF_HEIGHT)])[:, None]


def _misfit(outlines: Floats, view: Perspective, build: float = 1.0) -> Floats:
    """How each outline differs from a person's in that place: in size along two axes, and in slant."""
    reach = body_in_pixels(view, outlines[:, :2], build)
    to_person = np.linalg.inv(np.linalg.cholesky(reach @ reach.transpose(0, 2, 1) + 1e-6 * np.eye(2)))
    # A filled circle of radius 1 has a variance of a quarter.
    xx, xy, _, yy = (4 * to_person @ _variances(outlines) @ to_person.transpose(0, 2, 1)).reshape(-1, 4).T
    return np.concatenate([np.log(xx) / 2, np.log(yy) / 2, xy / np.sqrt(xx * yy)]) / MISFIT


def _robust_fit(
    misfit: Callable[[Floats], Floats],
    starts: Sequence[Floats],
    usual: Floats,
    leeway: Floats,
    limits: tuple[Floats, Floats],
) -> Floats:
    """The terms that best explain the outlines. `leeway` is how far each is likely to be from the `usual` one."""

    def residuals(terms: Floats) -> Floats:
        misfits = np.nan_to_num(misfit(terms), nan=10)
        cauchy = np.sign(misfits) * np.sqrt(2 * np.log1p(misfits**2) * min(3 * INDEPENDENT / len(misfits), 1))
        return np.concatenate([cauchy, ((terms - usual) / leeway).clip(-UNUSUAL, UNUSUAL)])

    with np.errstate(all="ignore"):
        best = sorted((np.clip(each, *limits) for each in starts), key=lambda each: np.sum(residuals(each) ** 2))[:2]
        fits = (least_squares(residuals, each, bounds=limits, x_scale=leeway, ftol=CLOSE_ENOUGH) for each in best)
        return min(fits, key=lambda fit: fit.cost).x


def _variances(outlines: Floats) -> Floats:
    return outlines[:, [2, 3, 3, 4]].reshape(-1, 2, 2)


def _recedes(floor: Projection, size: Size) -> bool:
    """Whether the floor's own perspective is strong enough to place the camera. With a measured lens, any is."""
    nearness = (np.array([(0, 0, 1), (1, 0, 1), (0, 1, 1), (1, 1, 1)]) * [*size, 1]) @ inverse(floor.homography)[2]
    return bool(floor.lens or nearness.max() > RECEDING * nearness.min())
