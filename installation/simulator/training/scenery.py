"""Floors, light and the faults of cameras. Pictures are float32 BGR, with white at 255."""

import cv2
import numpy as np
from numpy.random import Generator

from installation.model import Floats, Image


class Scenery:
    def __init__(self, random: Generator, side: int) -> None:
        self._random, self._side = random, side
        tint = random.normal(0, random.choice([0.03, 0.1, 0.35]), 3)
        self.colour: Floats = np.minimum(
            random.choice([45, 80, 120, 160, 215]) * np.exp(tint + random.normal(0, 0.15)), 240
        )

    def chance(self, share: float) -> bool:
        return bool(self._random.random() < share)

    def noise(self, grain: float, channels: int = 1) -> Image:
        """Smooth noise of about unit strength, with features `grain` pixels apart."""
        cells = (self._side / grain * self._random.uniform(0.7, 1.4, 2)).astype(int) + 2
        coarse = self._random.standard_normal((*cells, channels), np.float32)
        return cv2.resize(coarse, (self._side, self._side), interpolation=cv2.INTER_CUBIC).reshape(
            self._side, self._side, -1
        )

    def patch(self) -> Image:
        """From 0 to 1: a polygon, a bar, window panes or dapples."""
        random, kind = self._random, self._random.integers(4)
        if kind == 0:
            field = self.noise(random.uniform(5, 40)) + 0.4 * self.noise(4) - random.uniform(0, 1.2)
            return np.clip(field * random.uniform(1, 6), 0, 1)
        mask = np.zeros((self._side, self._side), np.float32)
        size = np.exp(random.uniform(1.2, 4.2, 2)) if kind > 1 else (random.uniform(1, 8), 200)
        box = cv2.boxPoints(
            (random.uniform(0, self._side, 2).tolist(), tuple(size), random.choice([0, random.uniform(0, 180)]))
        )
        corners = box + random.normal(0, min(size) / 8, (4, 2))
        for pane in range(random.integers(2, 5) if kind == 3 else 1):
            cv2.fillConvexPoly(mask, (corners + 1.2 * pane * (corners[1] - corners[0])).astype(np.int32), 1)
        return blurred(mask, random.choice([0.5, 0.7, 2.5]))[..., None]

    def flooring(self) -> Image:
        random = self._random
        floor = np.empty((self._side, self._side, 3), np.float32)
        floor[:] = self.colour
        busy = random.choice([0, 1, 3, 7], p=[0.3, 0.3, 0.25, 0.15])
        for _ in range(busy):
            floor = self.painted(floor)
        if self.chance(0.4):
            floor *= self._tiles()
        for _ in range(random.integers(2 * busy + 1)):
            start = random.integers(0, self._side, 2)
            end = start + random.normal(0, random.choice([2, 8, 60]), 2).astype(int)
            colour = (self.colour * np.exp(random.normal(0, 0.7))).clip(0, 255).tolist()
            cv2.line(floor, start.tolist(), end.tolist(), colour, int(random.integers(1, 4)))
        roughness = random.choice([0.003, 0.03], p=[0.15, 0.85])
        texture = sum(self.noise(grain) * np.float32(random.exponential(roughness)) for grain in (1.3, 4, 25))
        return blurred(floor, 0.5) * np.exp(texture)

    def painted(self, picture: Image) -> Image:
        """With a patch of another colour or texture."""
        random = self._random
        colour = self.colour * np.exp(random.normal(0, 0.7) + random.normal(0, random.choice([0.05, 0.3]), 3))
        paint = np.minimum(colour, 250).astype(np.float32)
        if self.chance(0.3):
            paint = paint * np.exp(0.3 * self.noise(random.uniform(1.5, 6)))
        return picture + self.patch() * (paint - picture)

    def foliage(self) -> tuple[Image, Image, Image]:
        """Where leaves are, how they look now, and how they looked at another moment in the wind or on average."""
        random = self._random
        where = np.clip(3 * (self.noise(45) + 0.3 * self.noise(5) + random.uniform(-0.5, 1.5)), 0, 1)
        depth = sum(
            self.noise(random.uniform(*grain)) * random.uniform(0.05, 0.5) for grain in ((1.5, 3), (3, 8), (8, 25))
        )
        green = np.array([0.75, 1, 0.9]) * np.exp(random.normal(0, 0.15, 3)) * random.uniform(30, 140)
        leaves = np.exp(depth) * green.astype(np.float32) + np.float32(random.uniform(0, 25))
        grid = np.mgrid[: self._side, : self._side][::-1].transpose(1, 2, 0)
        gusts = np.clip(self.noise(30) + random.uniform(0, 1.5), 0.1, 1.5) * random.uniform(0.3, 3.5)
        x, y = (grid + self.noise(random.uniform(6, 40), 2) * gusts).astype(np.float32).transpose(2, 0, 1)
        swayed = cv2.remap(leaves, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        return where, leaves, blurred(swayed, random.choice([0.3, random.uniform(0.5, 2)]))

    def sunlight(self) -> Image:
        """A gain: a patch of sun, or one of shade."""
        gain = np.exp(self._random.uniform(-1.0, 1.4) * (1 + self._random.uniform(0, 0.2) * np.array([-1, 0, 1])))
        return 1 + self.patch() * (gain.astype(np.float32) - 1)

    def filmed(self, frame: Image, background: Image) -> tuple[Image, Image]:
        """Both through one camera, as bytes. The background is an average, so it is mostly the cleaner of the two."""
        random = self._random
        exposure = np.exp(random.normal(0.15, 0.38) + random.normal(0, 0.07, 3)).astype(np.float32)
        veil = random.choice([0, random.uniform(0, 25), random.uniform(0, 70)], p=[0.5, 0.35, 0.15])
        softness, sharpening = (
            random.choice([0.3, 0.5, 0.7, 1.1], p=[0.35, 0.35, 0.22, 0.08]),
            random.uniform(0, 1.8) * self.chance(0.4),
        )
        grain = random.exponential(1.5) if self.chance(0.92) else random.uniform(5, 22)
        quality = int(random.integers(35, 95)) if self.chance(0.35) else 0
        saturation, grey_background = 0 if self.chance(0.15) else random.uniform(0.5, 1.15), self.chance(0.02)
        bleed = random.uniform(0.3, 1.6)
        pair = []
        for picture, live in (frame, True), (background, self.chance(0.25)):
            picture = blurred(np.minimum(picture * exposure + np.float32(veil), 255), softness)
            picture = cv2.addWeighted(picture, 1 + sharpening, blurred(picture, 1.2), -sharpening, 0)
            picture = picture + self.noise(random.uniform(1, 2), random.choice([1, 3])) * np.float32(
                grain if live else grain / 4
            )
            grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
            colourful = 0 if grey_background and not live else saturation
            picture = cv2.addWeighted(grey, 1, blurred(picture - grey, bleed), colourful, 0, dtype=cv2.CV_8U)
            if quality and live:
                picture = np.asarray(
                    cv2.imdecode(
                        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR
                    )
                )
            pair.append(picture)
        # The detector brings the whole picture to one brightness, which leaves any one patch lighter or darker.
        usual = 120 * np.exp(random.normal(0, 0.25)) * (random.uniform(0.25, 0.7) if self.chance(0.12) else 1)
        level = min(usual / max(np.percentile(pair[1][::4, ::4, 1], 75), 20), 3)
        return cv2.convertScaleAbs(pair[0], alpha=level), cv2.convertScaleAbs(pair[1], alpha=level)

    def _tiles(self) -> Image:
        random = self._random
        y, x = np.mgrid[: self._side, : self._side].astype(np.float32)
        flat = (x + 1j * y * random.uniform(1, 3)) * np.exp(1j * random.uniform(0, 7)) / random.uniform(6, 40)
        joints = (flat.real % 1 < 0.08) | (flat.imag % 1 < 0.08)
        chequer = (np.floor(flat.real) + np.floor(flat.imag)) % 2 * self.chance(0.4)
        return np.exp(random.normal(-0.1, 0.2) * joints + random.normal(0, 0.25) * chequer).astype(np.float32)[
            ..., None
        ]


def blurred(picture: Image, sigma: float) -> Image:
    return cv2.GaussianBlur(picture, (0, 0), sigma)
