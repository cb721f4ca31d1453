"""TrackEval's CLEAR and Identity metrics on floor points, and the real clips in their several forms."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import av
import cv2
import numpy as np
from trackeval.metrics import CLEAR, Identity

from installation.archive.formats import read_tracks
from installation.camera.atrium import Atrium
from installation.camera.sources import open_source
from installation.config import Site, load_site
from installation.model import Frame, Image, Track

MATCH = 1.0  # metres
COLD_START = 10.0  # seconds that are not scored when there is no picture of the empty floor
FORMS = ("as it is", "re-encoded", "mirrored", "rescaled", "started cold", "no camera position", "monochrome")
RESCALED = 0.75


@dataclass(frozen=True)
class Score:
    idf1: float
    mota: float
    switches: int

    def __str__(self) -> str:
        return f"{self.idf1:.1f} / {self.mota:.1f}"


@dataclass(frozen=True)
class Clip:
    site: Site
    frames: Callable[[], Iterator[Frame]]
    truth: list[Track]
    fps: float
    scored_from: float = 0.0
    labelled: Callable[[np.ndarray], np.ndarray] = lambda xy: np.ones(len(xy), bool)

    def score(self, tracks: list[Track]) -> Score:
        truth, found = self._rows(self.truth), self._rows(tracks)
        found = found[self.labelled(found[:, 2:])]
        for rows in (truth, found):
            rows[:, 0] = np.unique(rows[:, 0], return_inverse=True)[1]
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
            "similarity_scores": [np.maximum(1 - distance / (2 * MATCH), 0) for distance in distances],
        }
        clear, identity = (metric({"PRINT_CONFIG": False}).eval_sequence(sequence) for metric in (CLEAR, Identity))
        return Score(100 * identity["IDF1"], 100 * clear["MOTA"], int(clear["IDSW"]))

    def _rows(self, tracks: list[Track]) -> np.ndarray:
        """id, frame, x, y."""
        parts = [np.column_stack([np.full(len(each.t), each.id), each.t * self.fps, each.xy]) for each in tracks]
        rows = np.concatenate(parts or [np.zeros((0, 4))])
        rows[:, 1] = rows[:, 1].round()
        return rows[rows[:, 1] >= self.scored_from * self.fps]


def simulated(atrium: Atrium) -> Clip:
    return Clip(atrium.calibrated(Site()), lambda: iter(atrium), atrium.truth(), atrium.fps)


def with_camera(site: Site, **changes: object) -> Site:
    return site.model_copy(update={"camera": site.camera.model_copy(update=changes)})


@contextmanager
def real(data: Path, name: str, form: str = FORMS[0]) -> Iterator[Clip]:
    folder = data / "footage" / name
    site = load_site(folder / "site.toml")
    clip = Clip(site, lambda: _frames(site), read_tracks(folder / "truth.csv"), site.camera.fps)
    if name == "dancers":  # the bystanders have no truth
        clip = replace(clip, labelled=lambda xy: (xy[:, 0] > 7.16) & (xy[:, 0] < 14.7) & (xy[:, 1] < 7.41))
    with tempfile.TemporaryDirectory() as scratch:
        yield _in_form(clip, form, Path(scratch))


def _frames(site: Site) -> Iterator[Frame]:
    with open_source(site.camera.source, site) as source:
        yield from source


def _in_form(clip: Clip, form: str, scratch: Path) -> Clip:
    empty, points = cv2.imread(str(clip.site.camera.empty_floor)), np.array(clip.site.floor.image_points)

    def changed(change: Callable[[Image], Image], points: np.ndarray) -> Clip:
        cv2.imwrite(str(scratch / "empty.png"), change(empty))
        site = clip.site.model_copy(
            update={"floor": clip.site.floor.model_copy(update={"image_points": points.tolist()})}
        )
        site = with_camera(site, empty_floor=scratch / "empty.png")
        return replace(clip, site=site, frames=lambda: (Frame(change(each.image), each.t) for each in clip.frames()))

    match form:
        case "re-encoded":
            with av.open(str(scratch / "clip.mp4"), "w") as film:
                options = {"crf": "28", "preset": "veryfast", "threads": "1"}
                stream = film.add_stream("libx264", round(clip.fps), options, width=empty.shape[1], height=len(empty))
                for frame in clip.frames():
                    film.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
                film.mux(stream.encode())
            return replace(clip, frames=lambda: _frames(with_camera(clip.site, source=str(scratch / "clip.mp4"))))
        case "mirrored":
            return changed(lambda image: cv2.flip(image, 1), points * [-1, 1] + [empty.shape[1] - 1, 0])
        case "rescaled":
            return changed(lambda image: cv2.resize(image, None, fx=RESCALED, fy=RESCALED), points * RESCALED)
        case "monochrome":
            return changed(lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), points)
        case "started cold":
            return replace(clip, site=with_camera(clip.site, empty_floor=None), scored_from=COLD_START)
        case "no camera position":
            return replace(clip, site=with_camera(clip.site, position=None))
        case "as it is":
            return clip
    raise ValueError(form)
