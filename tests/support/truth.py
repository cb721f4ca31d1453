"""Ground truth, and TrackEval's CLEAR and Identity metrics on floor points."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from trackeval.metrics import CLEAR, Identity

from installation.config import load_site
from installation.model import Track

# Each real clip's folder, and the metres within which a point matches: more where a far pixel spans more floor.
REAL = {
    "pets09": ("pets09", 1.0),
    "pets09_crowd": ("pets09_crowd", 1.5),
    "low_packed": ("low_packed", 0.5),
    "long_shadows": ("long_shadows", 2.0),
    "pets09_column": ("pets09_column/view1", 1.5),
    "dancers": ("dancers", 1.0),
    "white_hall_steady": ("white_hall_steady", 1.0),
}
LEFT_OUT = ("white_hall_steady",)  # of all tuning
LABELLED = {
    "dancers": lambda xy: (xy[:, 0] > 7.16) & (xy[:, 0] < 14.7) & (xy[:, 1] < 7.41),  # bystanders have no truth
    "low_packed": lambda xy: (np.abs(xy[:, 0]) < 0.9) & (xy[:, 1] < 0.15),
}


def everywhere(xy):
    return np.ones(len(xy), bool)


@dataclass(frozen=True)
class Score:
    idf1: float
    mota: float
    switches: int
    recall: float
    precision: float

    def __str__(self):
        return f"{self.idf1:.1f} / {self.mota:.1f}"


@dataclass(frozen=True)
class Truth:
    tracks: list[Track]
    fps: float
    match: float = 1.0  # metres
    labelled: Callable[[np.ndarray], np.ndarray] = everywhere
    scored_from: float = 0.0

    def score(self, tracks):
        truth, found = self._rows(self.tracks), self._rows(tracks)
        frames = [(truth[truth[:, 1] == k], found[found[:, 1] == k]) for k in np.union1d(truth[:, 1], found[:, 1])]
        distances = (np.linalg.norm(true[:, None, 2:] - seen[:, 2:], axis=2) for true, seen in frames)
        sequence = {
            "num_timesteps": len(frames),
            "num_gt_ids": len(set(truth[:, 0])),
            "num_tracker_ids": len(set(found[:, 0])),
            "num_gt_dets": len(truth),
            "num_tracker_dets": len(found),
            "gt_ids": [true[:, 0].astype(int) for true, _ in frames],
            "tracker_ids": [seen[:, 0].astype(int) for _, seen in frames],
            "similarity_scores": [np.maximum(1 - distance / (2 * self.match), 0) for distance in distances],
        }
        clear, identity = (metric({"PRINT_CONFIG": False}).eval_sequence(sequence) for metric in (CLEAR, Identity))
        shares = (100 * clear[name] for name in ("CLR_Re", "CLR_Pr"))
        return Score(100 * identity["IDF1"], 100 * clear["MOTA"], int(clear["IDSW"]), *shares)

    def _rows(self, tracks):
        """id, frame, x, y."""
        parts = [np.column_stack([np.full(len(each.t), each.id), each.t * self.fps, each.xy]) for each in tracks]
        rows = np.concatenate(parts or [np.zeros((0, 4))])
        rows[:, 1] = rows[:, 1].round()
        rows = rows[(rows[:, 1] >= self.scored_from * self.fps) & self.labelled(rows[:, 2:])]
        rows[:, 0] = np.unique(rows[:, 0], return_inverse=True)[1]
        return rows


def real_site(data, name):
    return load_site(data / "footage" / REAL[name][0] / "site.toml")


def real_truth(data, name):
    folder, match = REAL[name]
    rows = np.loadtxt(data / "footage" / folder / "truth.csv", delimiter=",", skiprows=1)
    tracks = [Track(int(id), rows[rows[:, 0] == id, 1], rows[rows[:, 0] == id, 2:]) for id in np.unique(rows[:, 0])]
    return Truth(tracks, real_site(data, name).camera.fps, match, LABELLED.get(name, everywhere))


def kept_across(truth, tracks, seam, margin=1.5):
    """How often someone walked across the line x = `seam`, and how often one track went along with them.

    A walker's first half second does not count: whether a line has begun by then is a matter of the door.
    """

    def nearest(person, row):
        pieces = [track.between(person.t[row] - 0.1, person.t[row] + 0.1) for track in tracks]
        apart = [(np.linalg.norm(piece.xy.mean(axis=0) - person.xy[row]), piece.id) for piece in pieces if piece]
        return min(apart)[1] if apart and min(apart)[0] < truth.match else None

    crossings = kept = 0
    for person in truth.tracks:
        clear = np.flatnonzero((np.abs(person.xy[:, 0] - seam) > margin) & (person.t > person.t[0] + 0.5))
        for turn in np.flatnonzero(np.diff(person.xy[clear, 0] > seam)):
            before, after = nearest(person, clear[turn]), nearest(person, clear[turn + 1])
            crossings, kept = crossings + 1, kept + (before is not None and before == after)
    return crossings, kept
