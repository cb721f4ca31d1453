"""A day's colours, as the shaders take them."""

from functools import lru_cache
from typing import Any

import numpy as np

from installation.model import Floats
from installation.scene import colour

LUMA = np.array([0.2126, 0.7152, 0.0722])  # of red, green and blue, in BT.709
_CHROMA = (np.eye(3)[[2, 0]] - LUMA) / (1 - LUMA[[2, 0], None])
TO_YCBCR = np.vstack([219 * LUMA, 112 * _CHROMA]).T / 255
YCBCR_BLACK = np.array([16, 128, 128]) / 255

GLOW = 0.75  # where fresh strokes pile up, ink goes on by at most this share towards white, or black on a pale day
TIP = 0.65  # and so far, at a walker's tip
RECEDING_CLEANNESS = 0.4  # a faded highlight must step back, and in a wholly clean colour it would stay as loud
FADE_SHARES = np.linspace(0, 1, 13)[1:-1]


@lru_cache(maxsize=16)
def tones(background: str, ink: str, highlight: str, ycbcr: bool = False) -> dict[str, Any]:
    """The uniforms of tone.vert and tip.vert. The shaders only mix them, so a film's can be YCbCr from the start."""
    beyond, behind = (colour.WHITE, colour.BLACK) if colour.is_dark(background) else (colour.BLACK, colour.WHITE)
    matrix, black = (TO_YCBCR, YCBCR_BLACK) if ycbcr else (np.eye(3), 0)

    def uniform(rgb: Floats) -> tuple[float, ...]:
        return tuple((rgb @ matrix).tolist())

    def absolute(name: str) -> tuple[float, ...]:
        return tuple((_rgb(name) @ matrix + black).tolist())

    return {
        "background": absolute(background),
        "ink": [uniform(term) for term in _fade_terms(background, ink)],
        "highlight": [uniform(term) for term in _fade_terms(background, highlight, RECEDING_CLEANNESS)],
        "glow": uniform(_rgb(colour.mix(ink, beyond, GLOW)) - _rgb(ink)),
        "tip": absolute(colour.mix(ink, beyond, TIP)),
        "tip_ring": absolute(colour.mix(background, behind, 0.3 if behind == colour.BLACK else 0.9)),
    }


def _fade_terms(background: str, ink: str, cleanness: float = 1.0) -> Floats:
    """The polynomial in opacity, without its constant, that follows the clean fade and ends exactly on the ink."""
    ground, shares = _rgb(background), FADE_SHARES[:, None]
    straight = _rgb(ink) - ground
    bulge = np.array([colour.faded(ink, background, share) for share in FADE_SHARES]) - ground - shares * straight
    bends = np.linalg.lstsq(shares ** np.arange(2, 5) - shares, cleanness * bulge)[0]
    return np.vstack([straight - bends.sum(axis=0), bends])


def _rgb(name: str) -> Floats:
    return np.frombuffer(bytes.fromhex(name[1:]), np.uint8) / 255
