"""Runs the network only where somebody may be, and at the size and way up that it was trained for.

The picture is divided into zones, within each of which people are about equally large and lean about the same way.
Each frame, patches are cut from the zones around whatever has stirred. They are resized, turned upright and packed
into one mosaic, so the network is called once, and its cost follows the crowd and not the camera's resolution.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import expit

from installation.detection import network
from installation.detection.grid import Grid
from installation.detection.network import CELL, CUE_CELL, FAINTEST_PEAK, Answer
from installation.detection.picture import Mask, above, shrink, square
from installation.detection.working_view import Sightings
from installation.model import Floats, Image
from installation.ragged import Indices

SCALE_RANGE = 1.6  # within a zone, the largest people are at most this many times the smallest
ANY_WAY_UP = np.tan(np.radians(47))  # the network knows people who are seen more steeply than this, however they lean
MARGIN = 0.3  # metres of picture around the head and the feet
MARGIN_AT_AN_EDGE = 0.45  # the network must see that the picture ends there
LARGEST_ZONE, LARGEST_MOSAIC = 800, 400_000  # the network's pixels, each way and in all; it needs 100 bytes for each
# A low camera's calibration easily misjudges people's size. The network misses those who are smaller than it expects,
# but hardly any who are larger, so it is told to expect slim ones.
NEAR_BUILD = 0.85
LEAST_CONFIDENCE = 0.1
SAME_PEAK, SAME_PERSON = 0.1, 0.27  # metres in the picture, between two peaks of one patch and of two patches
BELL = 1.25  # a bell curve's standard deviation, in mean errors


@dataclass(frozen=True, eq=False)
class _Patch:
    zone: "_Zone"
    corner: Indices  # in the zone's canvas, in cue cells
    size: Indices
    spots: Image  # a mask on the grid: a peak elsewhere may be of someone whom the patch's edge cuts


class _Zone:
    """Some spots, and a canvas on which the people there are upright and of the network's size."""

    def __init__(self, grid: Grid, members: NDArray[np.bool_], quarter_turns: int) -> None:
        self.members, self._shape = members, grid.shape
        zooms = _best_zooms(grid)[members]
        zoom = np.sqrt(zooms.min() * zooms.max())
        self.halvings = max(int(-np.log2(zoom) + 0.3), 0)  # of the picture first, since warping skips pixels
        turn = zoom * (-1j) ** quarter_turns
        linear = np.array([(turn.real, -turn.imag), (turn.imag, turn.real)])
        ends = np.stack([grid.head, grid.feet]) @ linear.T
        reach = zoom * (np.where(grid.at_an_edge, MARGIN_AT_AN_EDGE, MARGIN) * grid.scale)[:, None]
        low, high = ends.min(axis=0) - reach, ends.max(axis=0) + reach
        origin = low[members].min(axis=0)
        # For each spot, the cue cells that a person there needs. The last two are negated, so one minimum bounds many.
        self._needs = np.floor(np.hstack([low - origin, origin - high]) / CUE_CELL).clip(-1e4, 1e4).astype(np.intp)
        back = np.linalg.inv(linear)
        self.to_picture = np.column_stack([back, back @ origin])
        columns, rows = -self._needs[members, 2:].min(axis=0)
        middles = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * CUE_CELL - 0.5
        pixels = (middles + origin) @ back.T
        xy, build = grid.standing_at(pixels), _builds(grid)[grid.spots(pixels)]
        self.cues = network.cues(lambda xy, z: grid.pixels(xy, z) @ linear.T, xy, build).reshape(rows, columns, -1)

    def patches(self, stirred: NDArray[np.bool_]) -> list[_Patch]:
        """One around each cluster of stirred spots, or one around all if that is hardly larger."""
        chosen = stirred & self.members
        spots = np.flatnonzero(chosen)
        if not len(spots):
            return []
        near = cv2.dilate(chosen.reshape(self._shape).view(np.uint8), square(3))
        count, labels = cv2.connectedComponents(near)
        clusters = np.asarray(labels, np.int32).ravel()
        bounds = np.full((count - 1, 4), 10_000)
        np.minimum.at(bounds, clusters[spots] - 1, self._needs[spots])
        sizes, whole = -bounds[:, 2:] - bounds[:, :2], bounds.min(axis=0)
        if (sizes + 1).prod(axis=1).sum() >= np.prod(-whole[2:] - whole[:2]):
            return [_Patch(self, whole[:2], -whole[2:] - whole[:2], clusters > 0)]
        return [_Patch(self, bounds[k, :2], sizes[k], clusters == k + 1) for k in range(count - 1)]


class Search:
    def __init__(self, grid: Grid) -> None:
        self._grid, self._zones = grid, _zones_of(grid) if grid.watched.any() else []

    def find(self, picture: Image, background: Image, stirred: NDArray[np.bool_]) -> Sightings:
        """The people whose anchors are at or beside the `stirred` spots."""
        bodies = np.zeros(picture.shape[:2], np.uint8)
        patches = [patch for zone in self._zones for patch in zone.patches(stirred)] if stirred.any() else []
        if not patches:
            return Sightings(np.zeros((0, 2)), np.zeros((0, 2, 2)), np.zeros(0), bodies)
        pixels = np.cumsum([patch.size.prod() for patch in patches]) * CUE_CELL**2
        batch, found = pixels // LARGEST_MOSAIC, []
        for first, count in zip(*np.unique(batch, return_index=True, return_counts=True)[1:], strict=True):
            mosaic = _Mosaic(patches[first : first + count])
            answer = network.ask(network.shown(mosaic.cut_from(picture), mosaic.cut_from(background)), mosaic.cues)
            mosaic.paste_into(bodies, (network.plane(answer.body) > 0).view(np.uint8) * np.uint8(255))
            *peaks, patch = self._peaks(answer, mosaic)
            found.append((*peaks, first + patch))
        anchors, covariances, confidences, patch = map(np.concatenate, zip(*found, strict=True))
        kept = np.argsort(-confidences)
        kept = kept[_distinct(anchors[kept], self._grid.scale[self._grid.spots(anchors[kept])], patch[kept])]
        return Sightings(anchors[kept], covariances[kept], confidences[kept], above(bodies, 127), effort=pixels[-1])

    def _peaks(self, answer: Answer, mosaic: "_Mosaic") -> tuple[Floats, Floats, Floats, Indices]:
        """Their anchors and covariances in the working picture, their confidences, and the patches that they are in."""
        heat = network.plane(answer.heat)
        highest = heat >= np.maximum(cv2.dilate(heat, square(3)), FAINTEST_PEAK)
        row, column = np.divmod(np.flatnonzero(highest), heat.shape[1])
        block = row // 2, column // 2, row % 2, column % 2
        peak = Answer(*(part[block] for part in answer))
        cell = row * CELL // CUE_CELL, column * CELL // CUE_CELL
        confidence, patch, cues = expit(peak.confidence), mosaic.owners[cell], mosaic.cues[cell]
        linear, shift = mosaic.to_picture[patch, :, :2], mosaic.to_picture[patch, :, 2]
        place = np.column_stack([column * CELL + peak.right, row * CELL + peak.down]) + (CELL - 1) / 2
        anchors = (linear @ place[..., None])[..., 0] + shift
        kept = (patch >= 0) & (confidence > LEAST_CONFIDENCE) & mosaic.spots[patch, self._grid.spots(anchors)]

        up = np.exp(1j * np.arctan2(cues[:, 1], cues[:, 0]))
        errors = BELL * np.column_stack([1j * up * np.exp(peak.across), up * np.exp(peak.along)])[kept]
        axes = linear[kept] @ np.stack([errors.real, errors.imag], axis=1)
        return anchors[kept], axes @ axes.transpose(0, 2, 1), confidence[kept], patch[kept]


def _zones_of(grid: Grid) -> list[_Zone]:
    """As few bands of size as will do, each cut by the way that people lean, and cut again if it is very large."""
    zoom = np.log(_best_zooms(grid))
    least, span = zoom[grid.watched].min(), np.ptp(zoom[grid.watched]) + 1e-6
    step = span / np.ceil(span / np.log(SCALE_RANGE))
    band = (zoom - least).clip(0, span - 1e-7) // step
    up = (grid.head - grid.anchor) @ [1, 1j]
    turns = np.where(grid.slant > ANY_WAY_UP, np.round(np.angle(up * 1j) / (np.pi / 2)) % 4, 0)
    tile = (grid.anchor - grid.anchor[0]) * np.exp(least + band * step)[:, None] // LARGEST_ZONE
    kinds = np.ravel_multi_index(np.column_stack([band, tile, turns]).astype(int).T, (99, 999, 999, 4))
    return [_Zone(grid, grid.watched & (kinds == kind), int(kind % 4)) for kind in np.unique(kinds[grid.watched])]


class _Mosaic:
    """Patches side by side on shelves, the tallest first."""

    def __init__(self, patches: list[_Patch]) -> None:
        self._patches = patches = sorted(patches, key=lambda patch: -patch.size[1])
        sizes = [patch.size.tolist() for patch in patches]
        widest = max(width for width, _ in sizes)
        layouts = (_shelved(sizes, widest + spare) for spare in (0, widest // 2, widest, 2 * widest, 4 * widest))
        corners, self._shape = min(layouts, key=lambda layout: layout[1][0] * layout[1][1])
        self._boxes = [(x, y, *size) for (x, y), size in zip(corners, sizes, strict=True)]
        self.spots = np.array([patch.spots for patch in patches])
        self.owners = np.full(self._shape, -1)
        self.cues = np.zeros((*self._shape, patches[0].zone.cues.shape[2]), np.float32)
        for number, (patch, (x, y, width, height)) in enumerate(zip(patches, self._boxes, strict=True)):
            left, top = patch.corner.tolist()
            self.owners[y : y + height, x : x + width] = number
            self.cues[y : y + height, x : x + width] = patch.zone.cues[top : top + height, left : left + width]
        self._own_to_picture = np.array([patch.zone.to_picture for patch in patches])
        self._own_to_picture = _from(self._own_to_picture, CUE_CELL * np.array([patch.corner for patch in patches]))
        self.to_picture = _from(self._own_to_picture, -CUE_CELL * np.array(corners))

    def cut_from(self, picture: Image) -> Image:
        mosaic, pyramid = np.zeros((*np.multiply(self._shape, CUE_CELL), 3), np.uint8), [picture]
        for patch, box, matrix in zip(self._patches, self._boxes, self._own_to_picture, strict=True):
            while len(pyramid) <= patch.zone.halvings:
                pyramid.append(shrink(pyramid[-1], 0.5))
            x, y, width, height = (CUE_CELL * each for each in box)
            if patch.zone.halvings:
                matrix = (matrix + _HALF_PIXEL) * 0.5**patch.zone.halvings - _HALF_PIXEL
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cv2.warpAffine(
                pyramid[patch.zone.halvings], matrix, (width, height), mosaic[y : y + height, x : x + width], flags
            )
        return mosaic

    def paste_into(self, picture: Mask, cells: Mask) -> None:
        """Add a mask that has a pixel for each of the network's cells to one of the working picture."""
        matrices = _from(self._own_to_picture, np.full((len(self._boxes), 2), (CELL - 1) / 2)) * [CELL, CELL, 1]
        boxes = np.array(self._boxes) * (CUE_CELL // CELL)
        ends = np.stack([matrices[..., 2], _from(matrices, boxes[:, 2:] - 1)[..., 2]])
        lows, highs = (
            each.clip(0, picture.shape[::-1]).astype(int) for each in (ends.min(axis=0), ends.max(axis=0) + 1)
        )
        matrices[..., 2] -= lows
        for matrix, (x, y, width, height), (left, top), (right, bottom) in zip(
            matrices, boxes.tolist(), lows.tolist(), highs.tolist(), strict=True
        ):
            if left < right and top < bottom:
                part = cv2.warpAffine(cells[y : y + height, x : x + width], matrix, (right - left, bottom - top))
                picture[top:bottom, left:right] |= np.asarray(part, np.uint8)


_HALF_PIXEL = np.array([(0, 0, 0.5), (0, 0, 0.5)])


def _best_zooms(grid: Grid) -> Floats:
    return network.best_scale(grid.distance) / (grid.scale * _builds(grid))


def _builds(grid: Grid) -> Floats:
    return np.interp(grid.distance, network.NEAR_TO_FAR, (NEAR_BUILD, 1))


def _from(matrices: Floats, origins: Floats | Indices) -> Floats:
    """Affine maps (n, 2, 3), for points that are measured from `origins`."""
    moved = matrices.copy()
    moved[..., 2] += (matrices[..., :2] @ origins[..., None])[..., 0]
    return moved


def _shelved(sizes: list[list[int]], room: int) -> tuple[list[tuple[int, int]], tuple[int, int]]:
    """The corner of each box on shelves `room` long, and the rows and columns that they take up."""
    corners, x, y, rows, columns = [], 0, 0, 0, 0
    for width, height in sizes:
        if x + width > room:
            x, y = 0, rows
        corners.append((x, y))
        x += width
        rows, columns = max(rows, y + height), max(columns, x)
    return corners, (rows, columns)


def _distinct(anchors: Floats, scale: Floats, patch: Indices) -> NDArray[np.bool_]:
    """Of peaks in falling order of confidence, those that do not repeat an earlier one."""
    reach = np.where(patch[:, None] == patch, SAME_PEAK, SAME_PERSON) * scale
    return np.asarray(~np.triu(cdist(anchors, anchors) < reach, 1).any(axis=0))
