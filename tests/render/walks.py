"""Synthetic walks on a floor of 16 by 9 metres, and ways to look at what they draw."""

import datetime as dt
import math

import numpy as np

from installation.model import DayStyle, Floor, Scene, Track
from installation.render.painter import end_of
from installation.render.view import View
from tests.support.render import steps_of

SIZE = (640, 360)
MORNING = 1_799_053_200.0
FLOOR = Floor(((0, 0), (16, 0), (16, 9), (0, 9)))
BACKGROUND, INK, HIGHLIGHT = (0, 0, 0), (255, 255, 255), (255, 0, 0)


def scene_of(*tracks, width=48, fade=1.0, colours=("#000000", "#ffffff", "#ff0000"), **rest):
    return Scene(DayStyle(dt.date(2027, 1, 4), *colours, width, fade), FLOOR, tracks, **rest)


def walk(corners, id=1, start=MORNING, speed=1.3, sway=0.0, noise=0.0, fps=15):
    """At an even pace through the corners, swaying from side to side at 0.9 Hz."""
    points = np.array(corners, float) @ [1, 1j]
    times = np.append(0, np.cumsum(abs(np.diff(points)))) / speed
    t = np.linspace(0, times[-1], round(times[-1] * fps) + 1)
    xy = np.interp(t, times, points)
    xy += sway * np.sin(2 * np.pi * 0.9 * t) * 1j * np.exp(1j * np.angle(np.gradient(xy)))
    return Track(
        id, start + t, np.column_stack([xy.real, xy.imag]) + np.random.default_rng(id).normal(0, noise, (len(t), 2))
    )


def then_stand(track, seconds, noise=0.02):
    t = np.arange(1, seconds * 15) / 15
    xy = track.xy[-1] + np.random.default_rng(0).normal(0, noise, (len(t), 2))
    return Track.joined([track, Track(track.id, track.t[-1] + t, xy)])


def circle(centre, radius, laps=1):
    angles = np.linspace(0, 2 * np.pi * laps, 90 * laps)
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def heart(centre, radius):
    a = np.linspace(-np.pi, np.pi, 200)
    y = 5 * np.cos(2 * a) + 2 * np.cos(3 * a) + np.cos(4 * a) - 13 * np.cos(a)
    return centre + radius / 16 * np.column_stack([16 * np.sin(a) ** 3, y])


def passers_by(count, seconds, seed=0):
    """People who cross between four doors on gentle curves."""
    random, doors = np.random.default_rng(seed), np.array([(0.3, 7), (6, 0.3), (15.7, 2), (12, 8.7)])
    share = np.linspace(0, 1, 30)[:, None]
    tracks = []
    for id, start in enumerate(np.sort(random.uniform(0, seconds, count)), start=100):
        a, b = doors[random.permutation(4)[:2]] + random.normal(0, 0.15, (2, 2))
        curve = a + (b - a) * share + random.normal(0, 3, 2) * share * (1 - share)
        tracks.append(walk(curve, id, MORNING + start, random.uniform(1, 1.6), sway=0.04, noise=0.015))
    return tracks


def drawn(painter, scene, t=math.inf):
    painter.show(scene, end_of(scene, t))
    return painter.pixels()[..., :3].astype(int)


def on_screen(screen):
    """What has been painted bit by bit, as opposed to a picture toned afresh."""
    width, height = screen.size
    return np.frombuffer(screen.canvas.read(), np.uint8).reshape(height, width, 3)[::-1].astype(int)


def at(pixels, x, y, scene=None):
    column, row = View(scene or scene_of(), pixels.shape[1::-1]).to_canvas(np.array([[x, y]], float))[0]
    return tuple(pixels[int(row), int(column)])


def play(painter, tracks, start, end, every, before=-np.inf):
    for step in steps_of(tracks, np.arange(start, end, every).tolist(), before):
        painter.advance(step)
        painter.paint(step.t + every / 2)
    paint_until_redrawn(painter, end + every)
    return end + every


def paint_until_redrawn(painter, t):
    painter.paint(t)
    while painter.redrawing:
        painter.paint(t)


def assert_like_a_restart(painter, screen, scene, t):
    shown, exact = on_screen(screen), painter.pixels()[..., :3].astype(int)
    assert abs(exact - drawn(painter, scene, t)).max() <= 2
    assert abs(shown - exact).max() <= 6  # fresh ink fades by 3% between two rounds of toning
