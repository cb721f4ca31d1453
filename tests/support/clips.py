"""Footage with ground truth, real and simulated, and the real clips in their several forms."""

import heapq
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import av
import cv2
import numpy as np

from installation.config import ONLY_CAMERA, NamedCamera, Site, load_site
from installation.geometry.matrices import transform
from installation.geometry.projection import Projection
from installation.geometry.rig import Rig
from installation.model import Frame, Image, Track
from installation.sensing.fusion import Fusion
from installation.simulator import Atrium, site_of
from installation.sources.opening import open_source
from tests.support.truth import Score, Truth, real_site, real_truth

COLD_START = 10.0  # seconds that are not scored when there is no picture of the empty floor
NIGHTFALL = 15.0  # when the camera switches between colour and grey
FORMS = ("as it is", "re-encoded", "mirrored", "rescaled", "started cold", "no camera position", "monochrome")
FORMS += ("night mode", "out of night mode")
HARD_FORMS = ("backwards", "every second frame", "cropped", "turned", "enlarged", "darkened", "noisy", "hazy")
HARD_FORMS += ("overexposed", "ten seconds, from the middle", "no site file")
RESCALED = 0.75
CROPS = {"pets09": (190, 180, 615, 395), "dancers": (330, 110, 520, 300)}  # through where people walk most
FURTHER_VIEWS = {"pets09": ["pets09_tripod"], "pets09_column": ["pets09_column/view2", "pets09_column/view3"]}


@dataclass(frozen=True)
class Clip:
    site: Site
    readings: Callable[[], Iterator[tuple[str, Frame]]]
    truth: Truth
    calibration: Site | None = None  # the truth's, if the tracker does not get it

    def frames(self) -> Iterator[Frame]:
        return (frame for _, frame in self.readings())

    def showing(self, frames: Callable[[], Iterator[Frame]], **changes) -> "Clip":
        return replace(self, readings=lambda: alone(frames()), **changes)

    def first(self, seconds: float) -> "Clip":
        truth = [piece for track in self.truth.tracks if (piece := track.between(0, seconds))]
        return replace(
            self,
            readings=lambda: takewhile(lambda reading: reading[1].t <= seconds, self.readings()),
            truth=replace(self.truth, tracks=truth),
        )

    def tracks(self) -> list[Track]:
        fusion = Fusion(self.site)
        tracks = fusion.track(self.readings())
        if self.calibration:  # from the tracker's own floor, through the picture, to the truth's
            own = fusion.rig.cameras[0]
            true = Rig.from_site(self.calibration).cameras[0].sized(own.size)
            pixels = np.array(true.image_points, float)
            places = (each.perspective.standing_at(pixels) for each in (true, own))
            to_truth = Projection.fit(*places).homography
            tracks = [replace(track, xy=transform(to_truth, track.xy)) for track in tracks]
        return tracks

    def tracked(self) -> Score:
        return self.truth.score(self.tracks())


def alone(frames):
    """As the readings of a site's only camera."""
    return ((ONLY_CAMERA, frame) for frame in frames)


def tracks_in(frames, site):
    return Fusion(site).track(alone(frames))


def together(frames_by_name):
    def named(name, frames):
        return ((name, frame) for frame in frames)

    return heapq.merge(*(named(*each) for each in frames_by_name.items()), key=lambda reading: reading[1].t)


def simulated(*views: Atrium, match: float = 1.0) -> Clip:
    truth = Truth(views[0].truth(), views[0].fps, match)
    return Clip(site_of(views), lambda: together({view.camera.name: view for view in views}), truth)


def from_all_views(data: Path, name: str) -> Clip:
    first = real_site(data, name)
    sites = [first, *(load_site(data / "footage" / folder / "site.toml") for folder in FURTHER_VIEWS[name])]
    cameras = [site.all_cameras[0].model_copy(update={"name": f"view {k}"}) for k, site in enumerate(sites, 1)]
    site = Site().with_cameras(cameras, first.floor.area)
    return Clip(site, lambda: together({each.name: _frames(each) for each in cameras}), real_truth(data, name))


def with_camera(site: Site, **changes: object) -> Site:
    return site.model_copy(update={"camera": site.camera.model_copy(update=changes)})


@contextmanager
def real(data: Path, name: str, form: str = FORMS[0]) -> Iterator[Clip]:
    site = real_site(data, name)
    clip = Clip(site, lambda: alone(_frames(site.all_cameras[0])), real_truth(data, name))
    with tempfile.TemporaryDirectory() as scratch:
        yield _in_form(clip, name, form, Path(scratch))


def _frames(camera: NamedCamera) -> Iterator[Frame]:
    with open_source(camera.source, camera) as source:
        yield from source


def _in_form(clip: Clip, name: str, form: str, scratch: Path) -> Clip:
    empty, points = cv2.imread(str(clip.site.camera.empty_floor)), np.array(clip.site.floor.image_points)

    def changed(change: Callable[[Image], Image], points: np.ndarray) -> Clip:
        cv2.imwrite(str(scratch / "empty.png"), change(empty))
        site = clip.site.model_copy(
            update={"floor": clip.site.floor.model_copy(update={"image_points": tuple(map(tuple, points.tolist()))})}
        )
        site = with_camera(site, empty_floor=scratch / "empty.png")
        return clip.showing(lambda: (Frame(change(each.image), each.t) for each in clip.frames()), site=site)

    def recut(frames: slice) -> Clip:
        images = [frame.image for frame in clip.frames()]
        numbers = np.arange(len(images))[frames]
        fps, truth = clip.truth.fps / abs(frames.step or 1), []
        for track in clip.truth.tracks:
            now, then = np.nonzero(numbers[:, None] == np.round(track.t * clip.truth.fps))
            truth += [Track(track.id, now / fps, track.xy[then])] if len(now) else []
        shown = [Frame(image, k / fps) for k, image in enumerate(images[frames])]
        return clip.showing(lambda: iter(shown), truth=replace(clip.truth, tracks=truth, fps=fps))

    def cropped(left: int, top: int, right: int, bottom: int) -> Clip:
        """Scored where someone's middle is in the picture. Whoever comes back after a second is somebody new."""
        view = Rig.from_site(clip.site).cameras[0].sized(empty.shape[1::-1]).perspective

        def shown(xy: np.ndarray) -> np.ndarray:
            middle = view.to_image(xy, 0.875)
            return clip.truth.labelled(xy) & ((middle > (left, top)) & (middle < (right, bottom))).all(axis=1)

        truth = []
        for track in clip.truth.tracks:
            rows = np.flatnonzero(shown(track.xy))
            for visit in np.split(rows, np.flatnonzero(np.diff(track.t[rows]) > 1) + 1):
                truth.append(Track(len(truth), track.t[visit], track.xy[visit]))
        crop = changed(lambda image: image[top:bottom, left:right].copy(), points - (left, top))
        return replace(crop, truth=replace(clip.truth, tracks=truth, labelled=shown))

    match form:
        case "backwards":
            return recut(slice(None, None, -1))
        case "every second frame":
            return recut(slice(None, None, 2))
        case "ten seconds, from the middle":
            middle = round(max(track.t[-1] for track in clip.truth.tracks) / 2 * clip.truth.fps)
            short = recut(slice(middle, middle + round(10 * clip.truth.fps)))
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
                stream = film.add_stream(
                    "libx264", round(clip.truth.fps), options, width=empty.shape[1], height=len(empty)
                )
                for frame in clip.frames():
                    film.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
                film.mux(stream.encode())
            return clip.showing(
                lambda: _frames(with_camera(clip.site, source=str(scratch / "clip.mp4")).all_cameras[0])
            )
        case "mirrored":
            return changed(lambda image: cv2.flip(image, 1), points * [-1, 1] + [empty.shape[1] - 1, 0])
        case "rescaled":
            return changed(lambda image: cv2.resize(image, None, fx=RESCALED, fy=RESCALED), points * RESCALED)
        case "monochrome":
            return changed(lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), points)
        case "started cold":
            truth = replace(clip.truth, scored_from=COLD_START)
            return replace(clip, site=with_camera(clip.site, empty_floor=None), truth=truth)
        case "night mode" | "out of night mode":
            dusk = form == "night mode"
            return clip.showing(
                lambda: (each if (each.t < NIGHTFALL) == dusk else _without_colour(each) for each in clip.frames())
            )
        case "no camera position":
            return replace(clip, site=with_camera(clip.site, position=None))
        case "as it is":
            return clip
    raise ValueError(form)


def _without_colour(frame: Frame) -> Frame:
    return replace(frame, image=cv2.cvtColor(cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR))
