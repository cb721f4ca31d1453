"""Gives each track its verdict, with its drawings and the papers' measures: live, or for a whole day at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from installation.atypical.models import Conformity, Detour, Models
from installation.atypical.normality import RING_TRACKS, Footprint, NormalityArray, NormalityGrid, Threshold
from installation.atypical.shape import ShapeMeter, d_curve
from installation.config import DrawingSettings, Site
from installation.drawings.finder import DrawingFinder, Trail
from installation.drawings.habits import RECENT_TRACKS
from installation.model import Floats, Floor, Step, Track, Verdict, as_complex
from installation.progress import progress

REVIEW_SECONDS = 2.0  # how often a live track's normality is brought up to date
SHORTEST_SECONDS = 2.0  # a briefer track is a fragment: it is never atypical, and teaches nothing
EARLY_MARGIN = 0.7  # an unfinished track must lie this far below the threshold, or its highlight would flicker
QUICK_TRACKS = 5000  # so many are judged in two seconds, and need no progress bar


class Analysis(NamedTuple):
    verdicts: dict[int, Verdict]
    models: Models
    detours: dict[int, Detour]  # of the tracks that are long enough to have one


class TrackMeasures:
    """The shape criteria and the normality footprint of one track, kept up while it lasts."""

    def __init__(self, first: Track, grid: NormalityGrid) -> None:
        self.began = self.measured_at = first.t.item(0)
        self.shape_meter = ShapeMeter(as_complex(first.xy)[0])
        self.footprint = Footprint(grid)
        self.atypical = False
        self.waiting: list[Track] = []

    def measure(self, finished: bool) -> None:
        """Fold the waiting points into the shape and the footprint, which is far cheaper for many at once."""
        if self.waiting:
            piece = self.waiting[0] if len(self.waiting) == 1 else Track.joined(self.waiting)
            self.shape_meter.add(as_complex(piece.xy))
            self.footprint.add(piece.t, piece.xy, finished)
            self.measured_at, self.waiting = piece.t.item(-1), []
        elif finished:
            self.footprint.add(np.empty(0), np.empty((0, 2)), finished)


class Judge:
    """`settings` and `models` may be replaced at any time."""

    def __init__(self, floor: Floor, settings: DrawingSettings, models: Models | None = None) -> None:
        self.settings = settings
        self.models = models
        self._grid = NormalityGrid.over(floor)
        self._finder = DrawingFinder(settings.keenness)
        self._array = NormalityArray()
        self._threshold = Threshold()
        self._measures: dict[int, TrackMeasures] = {}

    def update(self, step: Step) -> list[Verdict]:
        """The verdicts whose highlight has changed, and the full one for each track that has ended."""
        self._finder.keenness = self.settings.keenness
        reviewed = []
        for piece in step.settled:
            self._finder.add(piece)
            measures = self._take(piece)
            if piece.t[-1] - measures.measured_at >= REVIEW_SECONDS and self._review(measures):
                reviewed.append(self._finder.trails[piece.id])
        for track_id in self._measures.keys() & step.ended:
            self._finder.end(track_id)
        changed, ended = self._finder.catch_up()
        verdicts = {trail.id: self._so_far(trail) for trail in [*reviewed, *changed]}
        verdicts |= {track_id: Verdict(track_id) for track_id in step.ended}  # some never settle a point
        paths = [trail.resampler.path() for trail in ended]
        final = list(map(self._finish, ended, paths))
        if final and (models := self.models):
            final = _conforming(final, models.conformity(paths), models, self.settings)
        return list((verdicts | {verdict.track_id: verdict for verdict in final}).values())

    def remember(self, tracks: Iterable[Track], verdicts: Mapping[int, Verdict]) -> None:
        """Take in one day's ended tracks, before any live ones. Their verdicts give back the threshold."""
        ended = sorted(tracks, key=lambda track: (track.t[-1], track.id))
        for track in ended[-RECENT_TRACKS:]:
            self._finder.remember(track)
        for track in [track for track in ended if track.t[-1] - track.t[0] >= SHORTEST_SECONDS][-RING_TRACKS:]:
            footprint = Footprint(self._grid)
            footprint.add(track.t, track.xy, finished=True)
            stored = verdicts[track.id].normality if track.id in verdicts else None
            self._learn(footprint, self._array.normality(footprint) if stored is None else stored)

    def replay(self, tracks: Sequence[Track]) -> Iterator[tuple[Verdict, Floats]]:
        """Judge whole tracks in the order in which they ended. Each verdict comes with the path of its marks."""
        by_id = {track.id: track for track in tracks}
        for trail in _ended(tracks, self._finder):
            self._take(by_id[trail.id])
            path = trail.resampler.path()
            yield self._finish(trail, path), path

    def _take(self, piece: Track) -> TrackMeasures:
        if (measures := self._measures.get(piece.id)) is None:
            measures = self._measures[piece.id] = TrackMeasures(piece, self._grid)
        measures.waiting.append(piece)
        return measures

    def _review(self, measures: TrackMeasures) -> bool:
        """Bring `atypical` up to date, and say whether it has changed."""
        measures.measure(finished=False)
        before, normality = measures.atypical, self._array.normality(measures.footprint)
        measures.atypical = measures.footprint.steps > 0 and self._is_rare(normality / (1 if before else EARLY_MARGIN))
        return before != measures.atypical

    def _so_far(self, trail: Trail) -> Verdict:
        verdict = trail.verdict()
        if not self._measures[trail.id].atypical:
            return verdict
        return replace(verdict, atypical=True, reason=f"{verdict.reason} Few others move this way here.")

    def _finish(self, trail: Trail, path: Floats) -> Verdict:
        measures = self._measures[trail.id]
        measures.measure(finished=True)
        normality = self._array.normality(measures.footprint)
        lasted = trail.now - measures.began >= SHORTEST_SECONDS
        measures.atypical = lasted and self._is_rare(normality)
        if lasted:
            self._learn(measures.footprint, normality)
        verdict = self._so_far(trail)
        del self._measures[trail.id]
        return replace(
            verdict,
            normality=normality if measures.footprint.steps else None,
            d_curve=d_curve(path),
            **measures.shape_meter.shape()._asdict(),
        )

    def _learn(self, footprint: Footprint, normality: float) -> None:
        self._array.add(footprint)
        self._threshold.add(normality)

    def _is_rare(self, normality: float) -> bool:
        return self.settings.atypical_model == "normality" and normality < self._threshold.value(self.settings)


def judge_all(
    tracks: Sequence[Track], floor: Floor, settings: DrawingSettings, models: Models | None = None
) -> dict[int, Verdict]:
    """What the wall would have made of these tracks. Models are learnt only if one of them decides `atypical`."""
    if models is None and settings.atypical_model == "normality":
        return {verdict.track_id: verdict for verdict, _ in Judge(floor, settings).replay(tracks)}
    return judge_with_models(tracks, floor, settings, models).verdicts


def judge_with_models(
    tracks: Sequence[Track], floor: Floor, settings: DrawingSettings, models: Models | None = None
) -> Analysis:
    """As `judge_all`, with Markov and pursuit scores: from `models`, or else learnt from the tracks themselves."""
    judged = list(Judge(floor, settings).replay(tracks))
    verdicts, paths = [verdict for verdict, _ in judged], [path for _, path in judged]
    models, scores = (models, models.conformity(paths)) if models else Models.learn_paths(paths)
    return Analysis(
        {verdict.track_id: verdict for verdict in _conforming(verdicts, scores, models, settings)},
        models,
        {verdict.track_id: score.detour for verdict, score in zip(verdicts, scores, strict=True) if score.detour},
    )


def find_drawings(tracks: Sequence[Track], settings: DrawingSettings) -> dict[int, Verdict]:
    """The drawings of `judge_all` in half its time, without the measures and without `atypical`."""
    return {trail.id: trail.verdict() for trail in _ended(tracks, DrawingFinder(settings.keenness))}


def judge_for_highlight(tracks: Sequence[Track], floor: Floor, site: Site) -> dict[int, Verdict]:
    """No more of the verdicts than the site's highlight needs."""
    if site.display.highlight == "atypical":
        return judge_all(tracks, floor, site.drawings)
    return find_drawings(tracks, site.drawings)


def _ended(tracks: Sequence[Track], finder: DrawingFinder) -> Iterator[Trail]:
    """Let the finder have each track whole when it begins, and give back each as it ends."""
    ordered = sorted(tracks, key=lambda track: track.t.item(0))
    for track in progress(ordered, "Judging tracks") if len(ordered) > QUICK_TRACKS else ordered:
        yield from finder.catch_up(track.t.item(0))[1]
        finder.add(track)
        finder.end(track.id)
    yield from finder.catch_up()[1]


def _conforming(
    verdicts: Sequence[Verdict], scores: Sequence[Conformity], models: Models, settings: DrawingSettings
) -> list[Verdict]:
    """The verdicts with the models' scores, and atypical if the model that the curator chose objects."""
    judged = []
    for verdict, score in zip(verdicts, scores, strict=True):
        if objection := models.objections(score).get(settings.atypical_model):
            verdict = replace(verdict, atypical=True, reason=f"{verdict.reason} {objection}")
        judged.append(replace(verdict, markov=score.markov, pursuit=score.pursuit))
    return judged
