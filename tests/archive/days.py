"""Small days for the archive's tests."""

import datetime as dt

import numpy as np

from installation.archive.recorder import Recorder
from installation.model import DayStyle, Drawing, Floor, Step, Track, Verdict

MONDAY = dt.date(2027, 1, 4)
FLOOR = Floor(((0.0, 0.0), (16.0, 0.0), (16.0, 9.0), (0.0, 9.0)), ((1.0, 0.0), (0.0, -1.0)))


def after(days):
    return MONDAY + dt.timedelta(days)


def ten_on(date):
    return dt.datetime.combine(date, dt.time(10), dt.UTC).timestamp()


def style(date=MONDAY, ink="#f0e0c0"):
    return DayStyle(date, "#102030", ink, "#ff4000", 4.0)


def walk(track_id, start, points=30):
    """A straight walk along y = id % 9."""
    steps = np.arange(points)
    return Track(track_id, start + steps / 15, np.column_stack([1 + steps / 8, np.full(points, track_id % 9.0)]))


def loop(track_id, start):
    angle = np.linspace(0, 2 * np.pi, 60)
    return Track(track_id, start + np.arange(60) / 5, np.column_stack([12 + 2 * np.cos(angle), 4 + 2 * np.sin(angle)]))


def ended(track):
    return Step(float(track.t[-1]), (), (track,), (track.id,))


def drawn(track):
    drawing = Drawing(float(track.t[0]), float(track.t[-1]), 3.5)
    return Verdict(track.id, (drawing,), 3.5, "a loop", len(track.t), 1.5, 0.1, 0.9, 0.8, 0.25, True, -2.0, None)


def sample(date=MONDAY):
    """Two walks, and then a drawing as track 3."""
    ten = ten_on(date)
    return [walk(1, ten), walk(2, ten + 3600), loop(3, ten + 3620)]


def record(archive, *dates):
    """Store the sample for each date, in this order."""
    recorder = Recorder(archive)
    for date in dates:
        recorder.show(style(date), FLOOR)
        for track in sample(date):
            recorder.record(ended(track), [drawn(track) if track.id == 3 else Verdict(track.id)])
        assert recorder.flush(60), recorder.fault
    recorder.close()


def same(found, expected):
    """Times come back exactly, and positions to a tenth of a millimetre."""
    assert [track.id for track in found] == [track.id for track in expected]
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_array_equal(one.t, other.t)
        np.testing.assert_allclose(one.xy, other.xy, rtol=0, atol=0.000051)
