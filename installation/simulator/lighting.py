"""From the evenly lit hall to the camera's picture: sun, clouds, lamps, the wall's own screen, the mount and noise."""

import math
from random import Random

import cv2
import numpy as np

from installation.model import Image
from installation.simulator.camera import HallCamera
from installation.simulator.scenarios import SPELL, UPSET, Scenario

NOISE = 2.5  # grey levels
NOISE_SLACK = 2048  # how many ways there are to cut a frame's rows from the strip of noise
LAMP_BEAT = 4.3  # Hz: what is left of the mains' flicker at the camera's rate
EXPOSURES = (1.0, 0.7, 1.0, 1.25, 0.85)
EXPOSURE_HOLD = 11.0
CLOUD_SHADE = 0.4
SUN_GAIN = 2.6  # saturates the floor, and all but dark clothes
SCREEN = np.array([9.4 + 0.1j, 11.2 + 0.1j, 11.2 + 1j, 9.4 + 1j])
_PANE = np.array([0, 1.5, 1.9 + 1.9j, 0.4 + 1.9j])
_PANES = np.array([_PANE + 1.9 * column + (0.5 + 2.4j) * row for column in range(3) for row in range(2)])


class Lighting:
    def __init__(self, camera: HallCamera, scenario: Scenario, seed: int) -> None:
        self._camera, self._scenario = camera, scenario
        self._random = Random(seed)
        self._phase = self._random.uniform(0, 2 * math.pi)
        self._noise = _noise(camera, scenario.monochrome, np.random.default_rng(seed))

    def picture(self, hall: Image, t: float) -> Image:
        """A new image; `hall` is left as it is."""
        scenario = self._scenario
        if scenario.clouds:
            hall = cv2.multiply(hall, self._clouds(t), scale=1 / 255)
        if scenario.screen:
            hall = self._with_screen(hall.copy(), t)
        if scenario.monochrome:
            hall = cv2.cvtColor(hall, cv2.COLOR_BGR2GRAY)
        if scenario.shake or (scenario.knocked and t >= UPSET):
            hall = self._displaced(hall, t)
        picture = cv2.addWeighted(hall, self._gain(t), self._fresh_noise(), 1, -128)
        if scenario.sun:
            self._shine(picture, t)  # last, because a saturated pixel has no noise
        return picture

    def _fresh_noise(self) -> Image:
        """Rows cut at a new pitch each time. A sheet that was only shifted would look like a moving camera."""
        width, height = self._camera.size
        start, pitch = self._random.randrange(NOISE_SLACK), width + self._random.randrange(NOISE_SLACK)
        return self._noise[start : start + height * pitch].reshape(height, pitch, -1)[:, :width]

    def _gain(self, t: float) -> float:
        scenario = self._scenario
        gain = 1 + scenario.flicker * math.sin(2 * math.pi * LAMP_BEAT * t + self._random.gauss(0, 0.5))
        gain *= self._camera.exposure
        if scenario.exposure_steps:
            gain *= EXPOSURES[int(t / EXPOSURE_HOLD) % len(EXPOSURES)]
        if scenario.daylight:
            gain *= 0.8 + 0.25 * math.sin(t / 130 + self._phase)
        return gain * scenario.spell if SPELL[0] <= t < SPELL[1] else gain

    def _shine(self, hall: Image, t: float) -> None:
        """The panes of a skylight, which wander far faster than the real sun's, and come and go within seconds."""
        strength = min(max(1.8 - 2.5 * math.cos(t / 6.5 + 0.3), 0), 1)
        drift = complex(6.5 + 4.5 * math.sin(t / 45 + self._phase), 3.5 + 2 * math.sin(t / 70 + 2 * self._phase))
        panes = self._camera.pixels(_PANES + drift)
        blur = 2 * round(0.04 * self._camera.pixels_per_metre) + 1
        corner = np.maximum(panes.min(axis=(0, 1)).astype(int) - blur, 0)
        right, bottom = np.maximum(panes.max(axis=(0, 1)).astype(int) + blur, 0)
        if not (lit := hall[corner[1] : bottom, corner[0] : right]).size:
            return
        light = np.zeros(lit.shape[:2], np.uint8)
        cv2.fillPoly(light, list(np.rint((panes - corner) * 16).astype(np.int32)), 255, cv2.LINE_AA, shift=4)
        soft = cv2.merge([cv2.blur(light, (blur, blur))] * (1 if self._scenario.monochrome else 3))
        cv2.add(lit, cv2.multiply(lit, soft, scale=strength * (SUN_GAIN - 1) / 255), dst=lit)

    def _clouds(self, t: float) -> Image:
        """Shade with soft, bent edges, which sweeps the hall in a few seconds."""
        across, down = np.meshgrid(np.linspace(0, 1, 32), np.linspace(0, 1, 18))
        wind = t / 4.5 - 1.1 * across - 0.3 * np.sin(3 * down + t / 17 + self._phase)
        cover = 0.5 + 0.5 * np.tanh(2.5 * (np.sin(wind - 1.5) + 0.5 * np.sin(0.37 * wind + self._phase)))
        light = np.rint(255 * (1 - CLOUD_SHADE * cover)).astype(np.uint8)
        return cv2.resize(cv2.cvtColor(light, cv2.COLOR_GRAY2BGR), self._camera.size)

    def _with_screen(self, hall: Image, t: float) -> Image:
        """A bright patch, as large and quick as a person, roams a dark screen."""
        spot = SCREEN.mean() + complex(0.6 * math.sin(1.3 * t), 0.15 * math.sin(2.1 * t))
        patch = spot + 0.27 * np.exp(2j * np.pi * np.arange(12) / 12)
        for outline, colour in ((SCREEN, (60, 30, 20)), (patch, (90, 200, 250))):
            cv2.fillConvexPoly(hall, np.rint(self._camera.pixels(outline)).astype(np.int32), colour)
        return hall

    def _displaced(self, hall: Image, t: float) -> Image:
        shift = self._scenario.shake * complex(math.sin(17 * t), math.sin(23 * t + self._phase))
        shift += self._scenario.shake * complex(self._random.gauss(0, 0.3), self._random.gauss(0, 0.3))
        degrees = 2 * self._scenario.shake * math.sin(11 * t)
        if self._scenario.knocked and t >= UPSET:
            shift, degrees = shift + 0.55 - 0.35j, degrees + 2
        width, height = self._camera.size
        motion = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        motion[:, 2] += np.array([shift.real, shift.imag]) * self._camera.pixels_per_metre
        return cv2.warpAffine(hall, motion, self._camera.size, borderMode=cv2.BORDER_REFLECT)


def _noise(camera: HallCamera, monochrome: bool, random: np.random.Generator) -> Image:
    """A strip of pixels about 128. Part of it runs along the rows, as a sensor's does, and survives scaling down."""
    runs, run, channels = 2**15, 8, 1 if monochrome else 3
    fine = random.standard_normal((runs * run, channels), np.float32)
    coarse = random.standard_normal((runs, channels), np.float32).repeat(run, axis=0)
    piece = np.rint(128 + NOISE * (0.8 * fine + 0.6 * coarse)).astype(np.uint8)
    width, height = camera.size
    return np.tile(piece, (math.ceil((height + 1) * (width + NOISE_SLACK) / len(piece)), 1))
