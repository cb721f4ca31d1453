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

from installation.config import Site, load_site
from installation.formats.track_files import read_tracks
from installation.geometry.perspective import Perspective
from installation.geometry.projection import Projection, site_projection, transform
from installation.model import Frame, Image, Track
from installation.sensing.tracker import Tracker
from installation.simulator import Atrium
from installation.sources.opening import open_source

MATCH = 1.0  # metres
COLD_START = 10.0  # seconds that are not scored when there is no picture of the empty floor
FORMS = ("as it is", "re-encoded", "mirrored", "rescaled", "started cold", "no camera position", "monochrome")
HARD_FORMS = ("backwards", "every second frame", "cropped", "turned", "enlarged", "darkened", "noisy", "hazy")
HARD_FORMS += ("overexposed", "ten seconds, from the middle", "no site file")
RESCALED = 0.75
CROPS = {"pets09": (190, 180, 615, 395), "dancers": (330, 110, 520, 300)}  # through where people walk most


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
    calibration: Site | None = None  # the truth's, if the tracker does not get it

    def tracked(self) -> Score:
        tracker = Tracker(self.site)
        tracks = tracker.track(self.frames())
        if self.calibration:  # from the tracker's own floor, through the picture, to the truth's
            pixels = np.array(self.calibration.floor.image_points, float)
            true = Perspective.seen_from(site_projection(self.calibration), np.array(self.calibration.camera.position))
            to_truth = Projection.fit(true.standing_at(pixels), tracker.standing_at(pixels)).homography
            tracks = [replace(track, xy=transform(to_truth, track.xy)) for track in tracks]
        return self.score(tracks)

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
        yield _in_form(clip, name, form, Path(scratch))


def _frames(site: Site) -> Iterator[Frame]:
    with open_source(site.camera.source, site.camera) as source:
        yield from source


def _in_form(clip: Clip, name: str, form: str, scratch: Path) -> Clip:
    empty, points = cv2.imread(str(clip.site.camera.empty_floor)), np.array(clip.site.floor.image_points)

    def changed(change: Callable[[Image], Image], points: np.ndarray) -> Clip:
        cv2.imwrite(str(scratch / "empty.png"), change(empty))
        site = clip.site.model_copy(
            update={"floor": clip.site.floor.model_copy(update={"image_points": points.tolist()})}
        )
        site = with_camera(site, empty_floor=scratch / "empty.png")
        return replace(clip, site=site, frames=lambda: (Frame(change(each.image), each.t) for each in clip.frames()))

    def recut(frames: slice) -> Clip:
        images = [frame.image for frame in clip.frames()]
        numbers = np.arange(len(images))[frames]
        fps, truth = clip.fps / abs(frames.step or 1), []
        for track in clip.truth:
            now, then = np.nonzero(numbers[:, None] == np.round(track.t * clip.fps))
            truth += [Track(track.id, now / fps, track.xy[then])] if len(now) else []
        shown = [Frame(image, k / fps) for k, image in enumerate(images[frames])]
        return replace(clip, frames=lambda: iter(shown), truth=truth, fps=fps)

    def cropped(left: int, top: int, right: int, bottom: int) -> Clip:
        """Scored where someone's middle is in the picture. Whoever comes back after a second is somebody new."""
        view = Perspective.seen_from(site_projection(clip.site), np.array(clip.site.camera.position))

        def shown(xy: np.ndarray) -> np.ndarray:
            middle = view.silhouettes(xy).centre
            return clip.labelled(xy) & ((middle > (left, top)) & (middle < (right, bottom))).all(axis=1)

        truth = []
        for track in clip.truth:
            rows = np.flatnonzero(shown(track.xy))
            for visit in np.split(rows, np.flatnonzero(np.diff(track.t[rows]) > 1) + 1):
                truth.append(Track(len(truth), track.t[visit], track.xy[visit]))
        crop = changed(lambda image: image[top:bottom, left:right].copy(), points - (left, top))
        return replace(crop, truth=truth, labelled=shown)

    match form:
        case "backwards":
            return recut(slice(None, None, -1))
        case "every second frame":
            return recut(slice(None, None, 2))
        case "ten seconds, from the middle":
            middle = round(max(track.t[-1] for track in clip.truth) / 2 * clip.fps)
            short = recut(slice(middle, middle + round(10 * clip.fps)))
            return replace(short, site=with_camera(clip.site, empty_floor=None))
        case "cropped":
            return cropped(*CROPS[name])
        case "turned":
            return changed(lambda image: np.rot90(image).copy(), points[:, ::-1] * [1, -1] + [0, empty.shape[1] - 1])
        case "enlarged":
            return changed(lambda image: cv2.resize(image, None, fx=2.5, fy=2.5), (points + 0.5) * 2.5 - 0.5)
        case "darkened" | "hazy" | "overexposed":
            gain, veil = {"darkened": (0.25, 0), "hazy": (0.5, 70), "overexposed": (1.5, 0)}[form]
            return changed(lambda image: cv2.convertScaleAbs(image, alpha=gain, beta=veil), points)
        case "noisy":
            random = np.random.default_rng(0)
            noise = random.normal(0, 12, (2 * len(empty), *empty.shape[1:])).astype(np.int16)
            return changed(
                lambda image: cv2.add(image, noise[random.integers(len(empty)) :][: len(empty)], dtype=cv2.CV_8U),
                points,
            )
        case "no site file":
            return replace(clip, site=Site(), calibration=clip.site)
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
