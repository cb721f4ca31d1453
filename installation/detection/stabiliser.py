"""Undoes a camera's shaking, and notices when it has been knocked out of place."""

import cv2
import numpy as np

from installation.detection.picture import shrink, size_of
from installation.model import Floats, Image
from installation.ragged import Indices

GRID = 20  # landmarks are spread over this many cells each way, so that no one object can pull the picture along
FEWEST_LANDMARKS = 30
FAINTEST_EDGE = 3.0  # grey levels per pixel
CONFIRMED = 0.7  # of its contrast in the background
PLAIN_EDGE = 30.0  # grey levels from side to side
SEARCH = 3  # pixels each way from the last shift
UNMOVED = 0.05  # mean error in the landmarks' levels, as a share of their contrast, below which nothing has moved
GOOD_FIT = 0.25  # mean error in the landmarks' contrast, below which no search is needed
SLIGHTEST_SHIFT = 0.15  # pixels; less is not worth the blur of resampling
FARTHEST_SHIFT = 0.04  # of the picture's width; a slow drift is undone up to this, and then the rim is too wide
FEWEST_IN_PLACE = 0.4  # share of the landmarks; crowds and changed light hide fewer than the rest
FEWEST_PLAIN = 12  # edges, or as much in fainter ones; less may be a shadow or a reflection that has gone
ALIGNED = 1  # pixels at half size

_STEPS = np.stack(np.meshgrid(*[np.arange(-SEARCH, SEARCH + 1)] * 2), axis=-1).reshape(-1, 2)


class Stabiliser:
    """Aligns pictures with the background, by landmarks: points on its strongest edges."""

    def __init__(self) -> None:
        self.shift = np.zeros(2)
        self.in_place = True
        self._points: Floats = np.zeros((0, 2))
        self._slope, self._tone, self._contrast, self._cells = self._points, np.zeros(0), np.zeros(0), np.zeros(0, int)

    def choose_landmarks(self, background: Image, frame: Image, usable: Image) -> None:
        """The `frame`, shifted back, must show new ones too. After a start in a crowd, most edges are those of ghosts.

        Old ones stay for as long as the background has them. It learns from shifted frames, so if all were chosen
        afresh from it, the creeping edge of a patch of sun would drag the picture along, a little further each time.
        """
        cells, points, slope = _strongest_edges(background, usable)
        contrast = _contrast(background, points, slope)
        seen = _contrast(frame, points, slope) > CONFIRMED * contrast
        old = _contrast(background, self._points, self._slope) > CONFIRMED * self._contrast
        new = (contrast >= 2 * FAINTEST_EDGE) & seen & ~np.isin(cells, self._cells[old])  # a speck has no lighter side
        tone = _sample(background, points) / _surroundings(background, points, slope)
        before = self._cells, self._points, self._slope, self._contrast, self._tone
        self._cells, self._points, self._slope, self._contrast, self._tone = (
            np.concatenate([kept[old], found[new]])
            for kept, found in zip(before, (cells, points, slope, contrast, tone), strict=True)
        )
        self._level = self._tone * _surroundings(background, self._points, self._slope)  # in today's light

    def find_shift(self, grey: Image, hidden: Image, people: Image) -> None:
        """Find the picture's shift. `hidden` landmarks have no say, and those under `people` are not missed."""
        x, y = self._points.astype(int).T
        shown = hidden[y, x] == 0
        if np.count_nonzero(shown) < FEWEST_LANDMARKS:
            self.in_place = True
            return
        say = np.minimum(self._contrast, PLAIN_EDGE) ** 2 * shown  # faint edges are partly noise
        shift = self.shift
        error = _sample(grey, self._points + shift) - self._level
        if self.in_place and np.minimum(np.abs(error) / self._contrast, 1) @ say < UNMOVED * say.sum():
            return
        (misfit,) = self._misfits(grey, shift[None], say)
        if misfit > GOOD_FIT:
            misfits = self._misfits(grey, shift.round() + _STEPS, say)
            if misfits.min() < 0.8 * misfit:  # stay unless there is a clear reason to move
                shift = shift.round() + _STEPS[misfits.argmin()]
        for _ in range(2):
            error = _sample(grey, self._points + shift) - self._level
            weighted = self._slope.T * say / (self._contrast**2 + 25 * error**2)
            shift = shift - np.linalg.solve(weighted @ self._slope + 50 * np.eye(2), weighted @ error)
        kept = ((self._contrast_in(grey, shift[None])[0] > 0.4 * self._contrast) | (people[y, x] > 0)) @ say / say.sum()
        lost = kept < FEWEST_IN_PLACE and say.sum() >= FEWEST_PLAIN * PLAIN_EDGE**2
        self.in_place = bool(not lost and np.abs(shift).max() <= FARTHEST_SHIFT * grey.shape[1])
        if self.in_place:
            self.shift = shift

    def shifted(self, image: Image, rim: Image) -> Image:
        """`image`, shifted back. What it then leaves uncovered is taken from `rim`."""
        if np.abs(self.shift).max() < SLIGHTEST_SHIFT:
            return image
        back = np.column_stack([np.eye(2), -self.shift])
        return cv2.warpAffine(image, back, size_of(image), rim.copy(), borderMode=cv2.BORDER_TRANSPARENT)

    def _misfits(self, grey: Image, shifts: Floats, say: Floats) -> Floats:
        return np.minimum(np.abs(self._contrast_in(grey, shifts) / self._contrast - 1), 1) @ say / say.sum()

    def _contrast_in(self, grey: Image, shifts: Floats) -> Floats:
        return _contrast(grey, self._points + shifts[:, None], self._slope)


def _strongest_edges(grey: Image, usable: Image) -> tuple[Indices, Floats, Floats]:
    """Along x and along y in each cell of the grid: a number for that place, and the edge's point and slope."""
    slope = np.dstack([cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])
    height, width = (side // GRID for side in grey.shape)
    if min(height, width) < 2:
        return np.zeros(0, np.intp), np.zeros((0, 2)), np.zeros((0, 2))
    strength = (np.abs(slope) * (usable > 0)[..., None])[: GRID * height, : GRID * width]
    cells = strength.reshape(GRID, height, GRID, width, 2).transpose(0, 2, 4, 1, 3).reshape(GRID, GRID, 2, -1)
    row, column, direction = np.nonzero(strong := cells.max(axis=3) >= FAINTEST_EDGE)
    down, along = np.divmod(cells.argmax(axis=3)[row, column, direction], width)
    x, y = column * width + along, row * height + down
    return np.flatnonzero(strong), np.column_stack([x, y]).astype(float), slope[y, x].astype(float)


def _contrast(grey: Image, points: Floats, slope: Floats) -> Floats:
    lighter, darker = _sides(grey, points, slope, 1.5)
    return lighter - darker


def _surroundings(grey: Image, points: Floats, slope: Floats) -> Floats:
    """The light around each edge, from far enough away that a small shift does not change it."""
    lighter, darker = _sides(grey, points, slope, 3.0)
    return lighter + darker + 1


def _sides(grey: Image, points: Floats, slope: Floats, pixels: float) -> tuple[Floats, Floats]:
    across = pixels * slope / np.hypot(slope[:, :1], slope[:, 1:])
    return _sample(grey, points + across), _sample(grey, points - across)


def _sample(grey: Image, points: Floats) -> Floats:
    if not points.size:
        return np.zeros(points.shape[:-1])
    x, y = (np.atleast_2d(points[..., axis]).astype(np.float32) for axis in (0, 1))
    levels = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return levels.astype(float).reshape(points.shape[:-1])


def lines_up(one: Image, other: Image) -> bool:
    """Whether two grey pictures match best as they lie, which they still do behind a crowd or in other light."""
    details = []
    for picture in (one, other):
        small = np.log(shrink(picture, 0.5) + np.float32(20))
        details.append(cv2.GaussianBlur(small, (0, 0), 1) - cv2.GaussianBlur(small, (0, 0), 3))
    reach = min(details[0].shape) // 6
    if reach <= ALIGNED:
        return True
    match = cv2.matchTemplate(details[0], details[1][reach:-reach, reach:-reach], cv2.TM_CCORR)
    return bool(np.abs(np.subtract(cv2.minMaxLoc(match)[3], reach)).max() <= ALIGNED)
