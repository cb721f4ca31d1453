"""What a newcomer must show before it draws. Furniture, ghosts and light fail at it."""

import numpy as np

from installation.detection import looks
from installation.detection.watch import Sight
from installation.model import Floats
from installation.tracking.walker import Walker, usual_mass

PROOF_SECONDS, PROOF_POINTS = 0.35, 3
PROOF_METRES, PROOF_WITHIN = 0.5, 3.0  # so far, in so many seconds
PROOF_IN_COMPANY = 1.2  # seconds in clear view, for one who appears beside another and may be their ghost or shadow
SCRAPS = 0.6  # of the usual mass
ARMS_REACH = 1.7  # metres from a person to the far side of the table that they push
ONE_COLOUR = 0.27  # the share of a look in its commonest colour, which clothes, skin and hair seldom reach


def persists(walker: Walker, t: float) -> bool:
    """Whether it has been there for long enough to continue a lost track."""
    times = walker.path.t
    return len(times) >= PROOF_POINTS and times[-1] == walker.body.distinct == t and t - times[0] >= PROOF_SECONDS


def has_walked(walker: Walker, others: list[Walker], t: float, sight: Sight) -> bool:
    """Whether it has gone somewhere by itself, on the floor and in the picture, and optical flow agrees."""
    body = walker.body
    if _is_pushed(walker, others):
        body.flowed = np.zeros(2)
    if walker.met and not walker.walked_in and body.clear_for < PROOF_IN_COMPANY:
        return False
    walked = body.place - walker.path.place_at(t - PROOF_WITHIN)
    if abs(walked) < PROOF_METRES or body.doubled > 0.2:
        return False
    # Someone half out of the picture, or of whom only scraps show, is placed less surely, and has to go farther.
    if abs(walked) < 2 * PROOF_METRES and (walker.outside or body.mass < SCRAPS * usual_mass(others)):
        return False
    # Towards a low camera, half a metre is a pixel or two, which any flutter manages.
    stride = sight.perspective.silhouettes(body.state[None, :2]).stride[0]
    pixels = stride @ [walked.real, walked.imag]
    length = np.linalg.norm(pixels)
    flowed = (stride @ body.flowed) @ pixels / length
    return bool(min(length, 1.5 * flowed) >= 0.7 * PROOF_METRES * np.linalg.norm(stride, 2))


def was_floor(walker: Walker, sight: Sight) -> bool:
    """Whether the floor's picture shows a thing of the newcomer's colour just beside it."""
    reach = round(2 * sight.person_pixels)
    x, y = np.maximum(walker.body.pixel.astype(int) - reach, 0)
    around = looks.colour_bins(sight.floor[y : y + 2 * reach, x : x + 2 * reach].reshape(-1, 3).T.astype(np.float32))
    colours = _colours(walker)
    alike = np.count_nonzero(colours[around] > colours.max() / 2)
    return bool(sight.person_pixels**2 / 2 < alike < len(around) / 2)


def _is_pushed(walker: Walker, others: list[Walker]) -> bool:
    """Whether it is a thing of one colour that has come out of the floor's picture, with somebody at its side."""
    if walker.walked_in:
        return False
    # A table is larger than a person, so several silhouettes may share it.
    parts = [each for each in (walker, *walker.met) if each.id is None and _colours(each).max() >= ONE_COLOUR]
    if not any(each.was_floor for each in parts):
        return False
    walker.was_floor = True
    return any(other.id is not None and abs(other.body.place - walker.body.place) < ARMS_REACH for other in others)


def _colours(walker: Walker) -> Floats:
    return walker.look.reshape(looks.BANDS, -1).sum(axis=0)
