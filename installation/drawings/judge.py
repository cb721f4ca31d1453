"""Gives each track its verdict: on the wall as it is walked, or for a whole day at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from installation.atypical.models import Conformity, Models
from installation.atypical.normality import RING_TRACKS, Footprint, Grid, NormalityArray
from installation.atypical.thresholds import Threshold
from installation.config import DrawingSettings, Site
from installation.drawings.finder import Sketch, score_needed
from installation.drawings.habits import RECENT_TRACKS, Habits
from installation.drawings.walk import Walk
from installation.model import Floats, Floor, Step, Track, Verdict
from installation.progress import progress

REVIEW_SECONDS = 2.0  # how often a live track's normality is brought up to date
SHORTEST_SECONDS = 2.0  # a briefer track is a fragment: it is never atypical, and teaches nothing
EARLY_MARGIN = 0.7  # an unfinished track must lie this far below the threshold, or its highlight would flicker
PIECE_SECONDS = 60.0  # a long track is replayed in pieces, so that it meets the habits of its own time
QUICK_PIECES = 4000  # so many are judged in two seconds, and need no progress bar


class Judge:
    """`settings` and `models` may be replaced at any time."""

    def __init__(self, floor: Floor, settings: DrawingSettings, models: Models | None = None) -> None:
        self.settings = settings
        self.models = models
        self._grid = Grid.over(floor)
        self._habits = Habits()
        self._array = NormalityArray()
        self._threshold = Threshold()
        self._walks: dict[int, Walk] = {}

    def update(self, step: Step) -> list[Verdict]:
        """The verdicts whose highlight has changed, and the full one for each track that has ended."""
        verdicts = {}
        for piece in step.settled:
            walk, changed = self._follow(piece)
            if walk.now - walk.measured_at >= REVIEW_SECONDS:
                changed |= self._review(walk)
            if changed:
                verdicts[walk.id] = walk.verdict()
        if step.ended:
            verdicts |= {track_id: Verdict(track_id) for track_id in step.ended}  # some never settle a point
            ended = [self._walks[track_id] for track_id in step.ended if track_id in self._walks]
            ended.sort(key=lambda walk: (walk.now, walk.id))
            final = [self._finish(walk) for walk in ended]
            if final and (models := self.models):
                final = _conforming(
                    final, models.conformity([walk.sketch.pen.path() for walk in ended]), models, self.settings
                )
            verdicts |= {verdict.track_id: verdict for verdict in final}
        return list(verdicts.values())

    def remember(self, tracks: Iterable[Track], verdicts: Mapping[int, Verdict]) -> None:
        """Take in one day's ended tracks, before any live ones. Their verdicts give back the threshold."""
        ended = sorted(tracks, key=lambda track: (track.t[-1], track.id))
        _sketch_all(ended[-RECENT_TRACKS:], self._habits, self.settings)
        for track in [track for track in ended if track.t[-1] - track.t[0] >= SHORTEST_SECONDS][-RING_TRACKS:]:
            footprint = Footprint(self._grid)
            for piece in _pieces(track):
                footprint.add(piece.t, piece.xy, finished=piece.t[-1] == track.t[-1])
            stored = verdicts[track.id].normality if track.id in verdicts else None
            self._learn(footprint, self._array.normality(footprint) if stored is None else stored)

    def replay(self, tracks: Sequence[Track]) -> Iterator[tuple[Verdict, Walk]]:
        """Judge whole tracks in the order in which they were walked."""
        for piece, last in _in_order(tracks):
            walk, _ = self._follow(piece)
            if last:
                yield self._finish(walk), walk
            else:
                walk.measure(finished=False)

    def _follow(self, piece: Track) -> tuple[Walk, bool]:
        if (walk := self._walks.get(piece.id)) is None:
            walk = self._walks[piece.id] = Walk(piece, self._grid, self._habits)
        return walk, walk.follow(piece, score_needed(self.settings.keenness))

    def _review(self, walk: Walk) -> bool:
        walk.measure(finished=False)
        margin = 1 if walk.atypical else EARLY_MARGIN
        before, walk.atypical = walk.atypical, self._is_rare(self._array.normality(walk.footprint) / margin)
        return before != walk.atypical

    def _finish(self, walk: Walk) -> Verdict:
        del self._walks[walk.id]
        walk.measure(finished=True)
        normality = self._array.normality(walk.footprint)
        walk.sketch.finish()
        lasted = walk.now - walk.began >= SHORTEST_SECONDS
        walk.atypical = lasted and self._is_rare(normality)
        if lasted:
            self._learn(walk.footprint, normality)
        return replace(walk.verdict(), normality=normality, **walk.outline.shape()._asdict())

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
    return judge_with_models(tracks, floor, settings, models)[0]


def judge_with_models(
    tracks: Sequence[Track], floor: Floor, settings: DrawingSettings, models: Models | None = None
) -> tuple[dict[int, Verdict], Models]:
    """As `judge_all`, with Markov and pursuit scores: from `models`, or else learnt from the tracks themselves."""
    verdicts: list[Verdict] = []
    paths: list[Floats] = []
    for verdict, walk in Judge(floor, settings).replay(tracks):
        verdicts.append(verdict)
        paths.append(walk.sketch.pen.path())
    models, scores = (models, models.conformity(paths)) if models else Models.learn_paths(paths)
    return {verdict.track_id: verdict for verdict in _conforming(verdicts, scores, models, settings)}, models


def find_drawings(tracks: Sequence[Track], settings: DrawingSettings) -> dict[int, Verdict]:
    """The drawings of `judge_all` in a third of its time, without the measures and without `atypical`."""
    return _sketch_all(tracks, Habits(), settings)


def judge_for_highlight(tracks: Sequence[Track], floor: Floor, site: Site) -> dict[int, Verdict]:
    """No more of the verdicts than the site's highlight needs."""
    if site.display.highlight == "atypical":
        return judge_all(tracks, floor, site.drawings)
    return find_drawings(tracks, site.drawings)


def _sketch_all(tracks: Sequence[Track], habits: Habits, settings: DrawingSettings) -> dict[int, Verdict]:
    needed = score_needed(settings.keenness)
    sketches: dict[int, Sketch] = {}
    verdicts = {}
    for piece, last in _in_order(tracks):
        sketch = sketches[piece.id] = sketches.get(piece.id) or Sketch(piece, habits)
        sketch.follow(piece, needed)
        if last:
            sketches.pop(piece.id).finish()
            verdicts[piece.id] = sketch.verdict()
    return verdicts


def _in_order(tracks: Sequence[Track]) -> Iterable[tuple[Track, bool]]:
    """Pieces of track by the time of their end, and whether each is the last of its track."""
    pieces = [(piece, piece is parts[-1]) for parts in map(_pieces, tracks) for piece in parts]
    pieces.sort(key=lambda entry: (entry[0].t.item(-1), entry[0].id))
    return progress(pieces, "Judging tracks") if len(pieces) > QUICK_PIECES else pieces


def _pieces(track: Track) -> list[Track]:
    if track.t.item(-1) - track.t.item(0) <= PIECE_SECONDS:
        return [track]
    cuts = np.flatnonzero(np.diff(track.t // PIECE_SECONDS)) + 1
    return [Track(track.id, t, xy) for t, xy in zip(np.split(track.t, cuts), np.split(track.xy, cuts), strict=True)]


def _conforming(
    verdicts: Sequence[Verdict], scores: Sequence[Conformity], models: Models, settings: DrawingSettings
) -> list[Verdict]:
    """The verdicts with the models' scores, and atypical if the model that the curator chose objects."""
    judged = []
    for verdict, score in zip(verdicts, scores, strict=True):
        objection = models.objections(score).get(settings.atypical_model)
        judged.append(replace(verdict, markov=score.markov, pursuit=score.pursuit))
        if objection:
            judged[-1] = replace(judged[-1], atypical=True, reason=f"{verdict.reason} {objection}")
    return judged
