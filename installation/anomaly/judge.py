"""Gives each track its verdict, on the wall as it is walked and for a whole day at once."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from installation.anomaly import thresholds
from installation.anomaly.drawings import score_needed
from installation.anomaly.habits import Habits
from installation.anomaly.models import Conformity, Models
from installation.anomaly.normality import RING_TRACKS, Grid, NormalityArray
from installation.anomaly.walk import Walk
from installation.config import DrawingSettings
from installation.model import Floats, Floor, Step, Track, Verdict
from installation.progress import progress

MEASURE_SECONDS = 2.0  # how often a live track's normality is brought up to date
SHORTEST_ATYPICAL = 2.0  # seconds; a briefer track is a fragment
EARLY_MARGIN = 0.7  # an unfinished track must lie this far below the threshold, or its highlight would flicker
PIECE_SECONDS = 60.0  # a stored track is replayed in pieces, so that it meets the habits of its own time


class Judge:
    """`settings` and `models` may be replaced at any time."""

    def __init__(self, floor: Floor, settings: DrawingSettings, models: Models | None = None) -> None:
        self.settings = settings
        self.models = models
        self._grid = Grid(floor)
        self._habits = Habits(self._grid)
        self._array = NormalityArray()
        self._normalities: deque[float] = deque(maxlen=RING_TRACKS)
        self._threshold: tuple[DrawingSettings, float] | None = None
        self._walks: dict[int, Walk] = {}

    def update(self, step: Step) -> list[Verdict]:
        """The verdicts whose highlight has changed, and the full one for each track that has ended."""
        verdicts = {}
        for piece in step.settled:
            walk = self._walk(piece)
            changed = walk.follow(piece, score_needed(self.settings.keenness))
            if walk.now - walk.measured_at >= MEASURE_SECONDS:
                changed |= self._review(walk)
            if changed:
                verdicts[walk.id] = _so_far(walk)
        ended = [self._walks.pop(track_id) for track_id in step.ended if track_id in self._walks]
        final = [self._finish(walk) for walk in sorted(ended, key=lambda walk: (walk.now, walk.id))]
        if final and (models := self.models):
            conformities = models.conformity([walk.pen.path() for walk in sorted(ended, key=lambda w: (w.now, w.id))])
            final = [_conforming(*both, models, self.settings) for both in zip(final, conformities, strict=True)]
        verdicts |= {track_id: Verdict(track_id) for track_id in step.ended}
        verdicts |= {verdict.track_id: verdict for verdict in final}
        return list(verdicts.values())

    def remember(self, tracks: Iterable[Track], verdicts: Mapping[int, Verdict]) -> None:
        """Take in tracks that have ended, oldest day first. Their verdicts give back the threshold."""
        latest = sorted(tracks, key=lambda track: (track.t[-1], track.id))[-RING_TRACKS:]
        for track in latest:
            walk = Walk(track, self._grid, self._habits)
            walk.follow(track, math.inf)
            walk.measure(finished=True)
            stored = verdicts[track.id].normality if track.id in verdicts else None
            self._learn(walk, self._array.normality(walk.footprint) if stored is None else stored)

    def replay(self, tracks: Sequence[Track]) -> Iterator[tuple[Verdict, Walk]]:
        """Judge whole tracks in the order in which they were walked."""
        pieces = [(piece, piece.t[-1] == track.t[-1]) for track in tracks for piece in _pieces(track)]
        pieces.sort(key=lambda entry: (entry[0].t[-1], entry[0].id))
        for piece, last in progress(pieces, "Judging tracks") if len(pieces) > 5000 else pieces:
            walk = self._walk(piece)
            walk.follow(piece, score_needed(self.settings.keenness))
            if last:
                yield self._finish(self._walks.pop(walk.id)), walk
            else:
                walk.measure(finished=False)

    def _walk(self, piece: Track) -> Walk:
        if piece.id not in self._walks:
            self._walks[piece.id] = Walk(piece, self._grid, self._habits)
        return self._walks[piece.id]

    def _review(self, walk: Walk) -> bool:
        walk.measure(finished=False)
        margin = 1 if walk.atypical else EARLY_MARGIN
        before, walk.atypical = walk.atypical, self._is_rare(self._array.normality(walk.footprint) / margin)
        return before != walk.atypical

    def _finish(self, walk: Walk) -> Verdict:
        walk.measure(finished=True)
        normality = self._array.normality(walk.footprint)
        walk.atypical = walk.now - walk.began >= SHORTEST_ATYPICAL and self._is_rare(normality)
        self._learn(walk, normality)
        return _so_far(walk, normality=normality, **walk.outline.shape()._asdict())

    def _learn(self, walk: Walk, normality: float) -> None:
        self._habits.add(walk.now, walk.pen.marks if walk.sketch.turned else ())
        if walk.now - walk.began >= SHORTEST_ATYPICAL:
            self._array.add(walk.footprint)
            self._normalities.append(normality)
            self._threshold = None

    def _is_rare(self, normality: float) -> bool:
        settings = self.settings
        if settings.atypical_model != "normality" or len(self._normalities) < thresholds.FEWEST_TRACKS:
            return False
        if self._threshold is None or self._threshold[0] is not settings:
            self._threshold = settings, thresholds.threshold(np.array(self._normalities), settings)
        return normality < self._threshold[1]


def judge_all(
    tracks: Sequence[Track], floor: Floor, settings: DrawingSettings, models: Models | None = None
) -> dict[int, Verdict]:
    """What the wall would have made of these tracks."""
    if models is None and settings.atypical_model == "normality":
        return {verdict.track_id: verdict for verdict, _ in Judge(floor, settings).replay(tracks)}
    return judge_with_models(tracks, floor, settings, models)[0]


def judge_with_models(
    tracks: Sequence[Track], floor: Floor, settings: DrawingSettings, models: Models | None
) -> tuple[dict[int, Verdict], Models]:
    """As `judge_all`, with Markov and pursuit scores: from `models`, or else learnt from the tracks themselves."""
    verdicts: list[Verdict] = []
    paths: list[Floats] = []
    for verdict, walk in Judge(floor, settings).replay(tracks):
        verdicts.append(verdict)
        paths.append(walk.pen.path())
    models, conformities = (models, models.conformity(paths)) if models else Models.learn_paths(paths)
    judged = zip(verdicts, conformities, strict=True)
    return {verdict.track_id: _conforming(verdict, scores, models, settings) for verdict, scores in judged}, models


def _pieces(track: Track) -> list[Track]:
    if track.t[-1] - track.t[0] <= PIECE_SECONDS:
        return [track]
    cuts = np.flatnonzero(np.diff(track.t // PIECE_SECONDS)) + 1
    return [Track(track.id, t, xy) for t, xy in zip(np.split(track.t, cuts), np.split(track.xy, cuts), strict=True)]


def _so_far(walk: Walk, **measures: float) -> Verdict:
    sketch = walk.sketch
    reason = sketch.reason + " Few others move this way here." * walk.atypical
    return Verdict(walk.id, tuple(sketch.drawings), sketch.score, reason, atypical=walk.atypical, **measures)  # type: ignore[arg-type]


def _conforming(verdict: Verdict, scores: Conformity, models: Models, settings: DrawingSettings) -> Verdict:
    why = ""
    if settings.atypical_model == "markov" and scores.markov is not None and scores.markov < models.markov_threshold:
        why = " Its steps follow one another as hardly anybody's do."
    if scores.detour and scores.pursuit is not None and scores.pursuit < models.pursuit_threshold:
        (x0, y0), (x1, y1), walked, usual = scores.detour
        if settings.atypical_model == "pursuit":
            why = f" It takes {walked:.0f} m from ({x0:.1f}, {y0:.1f}) to ({x1:.1f}, {y1:.1f}); {usual:.0f} m is usual."
    atypical = verdict.atypical or bool(why)
    return replace(
        verdict, markov=scores.markov, pursuit=scores.pursuit, atypical=atypical, reason=verdict.reason + why
    )
