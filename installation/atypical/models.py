"""The Markov ensemble and the pursuit model, learnt together and kept in one file."""

from __future__ import annotations

import math
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from installation.atypical import tracklets
from installation.atypical.chains import (
    MARKOV_REACH,
    PURSUIT_REACH,
    Counts,
    Words,
    markov_conformity,
    markov_likelihoods,
    spell,
    strangest_pairs,
)
from installation.atypical.normality import FEWEST_TRACKS
from installation.atypical.resampling import path_of
from installation.errors import Problem
from installation.files import replacing
from installation.model import Floats, Floor, Track

FORMAT = 1
RAREST = 0.0005  # the paper's share of training tracks below the threshold
TRACKS_FOR_RAREST = round(1 / RAREST)


class Primitive(NamedTuple):
    x: float
    y: float
    direction: float  # modulo pi


class Detour(NamedTuple):
    """The pair of primitives that the pursuit model found strangest."""

    start: Primitive
    goal: Primitive
    walked: float
    usual: float

    def __str__(self) -> str:
        start, goal = (f"({x:.1f}, {y:.1f})" for x, y, _ in (self.start, self.goal))
        return f"Its strangest part is from {start} to {goal}: {self.walked:.0f} m, where {self.usual:.0f} m is usual."


class Conformity(NamedTuple):
    """Log-likelihoods: the lower, the stranger. None where the track is too short."""

    markov: float | None = None
    pursuit: float | None = None
    detour: Detour | None = None


@dataclass(frozen=True, eq=False)
class Models:
    chains: Sequence[Counts]  # by scale
    likelihoods: Sequence[Floats]  # the training set's, by scale, sorted
    pursuit: Counts
    markov_threshold: float
    pursuit_threshold: float
    floor: Floor | None = None  # whose metres they are in, if that is known

    @property
    def tracks(self) -> int:
        """How many of the training tracks were long enough to learn from."""
        return len(self.likelihoods[0])

    @property
    def caveat(self) -> str | None:
        """What a curator should know when the models had few tracks."""
        if self.tracks >= TRACKS_FOR_RAREST:
            return None
        instead = "is not used" if self.tracks < FEWEST_TRACKS else f"lies at 1 track in {self.tracks:,} instead"
        return (
            f"The Markov and pursuit models learnt from {self.tracks:,} tracks. "
            f"Their {RAREST:.2%} threshold needs {TRACKS_FOR_RAREST:,}, so it {instead}."
        )

    @staticmethod
    def learn(tracks: Iterable[Track]) -> Models:
        return Models.learn_paths([path_of(track) for track in tracks])[0]

    @staticmethod
    def learn_paths(paths: Sequence[Floats]) -> tuple[Models, list[Conformity]]:
        """The models, and how each of these paths conforms to all the others."""
        chains, spelt = [], []
        for scale in tracklets.SCALES:
            pieces = tracklets.cut(paths, scale)
            primitives = tracklets.cluster(pieces.rows)
            spelt.append(spell(pieces, primitives))
            chains.append(Counts.of(primitives, spelt[-1], MARKOV_REACH))
        goals = Counts.of(chains[0].primitives, spelt[0], PURSUIT_REACH)
        by_scale = _likelihoods(chains, spelt, len(paths), learnt=True)
        training = [np.sort(scores[np.isfinite(scores)]) for scores in by_scale]
        ensemble = markov_conformity(by_scale, training)
        detours = strangest_pairs(goals, spelt[0], len(paths), learnt=True)
        return Models(chains, training, goals, _rarest(ensemble), _rarest(detours[:, 0])), _listed(ensemble, detours)

    def conformity(self, paths: Sequence[Floats]) -> list[Conformity]:
        spelt = [
            spell(tracklets.cut(paths, scale), chain.primitives)
            for chain, scale in zip(self.chains, tracklets.SCALES, strict=True)
        ]
        ensemble = markov_conformity(_likelihoods(self.chains, spelt, len(paths), learnt=False), self.likelihoods)
        return _listed(ensemble, strangest_pairs(self.pursuit, spelt[0], len(paths), learnt=False))

    def primitives_of(self, path: Floats) -> list[Primitive]:
        """The path as the pursuit model reads it."""
        words = spell(tracklets.cut([path], tracklets.SCALES[0]), self.pursuit.primitives)
        return [Primitive(*row) for row in self.pursuit.primitives[words.primitive].tolist()]

    def objections(self, scores: Conformity) -> dict[str, str]:
        """Why a track is atypical, by the name of each model that finds it so."""
        found = {}
        if scores.markov is not None and scores.markov < self.markov_threshold:
            found["markov"] = "Its steps follow one another as hardly anybody's do."
        if scores.pursuit is not None and scores.pursuit < self.pursuit_threshold:
            found["pursuit"] = str(scores.detour)
        return found

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"format": FORMAT, "thresholds": [self.markov_threshold, self.pursuit_threshold]}
        arrays |= {"floor": TypeAdapter(Floor).dump_json(self.floor)} if self.floor else {}
        arrays |= {f"likelihoods{scale}": scores for scale, scores in enumerate(self.likelihoods)}
        for number, counts in enumerate([*self.chains, self.pursuit]):
            arrays |= {f"{name}{number}": array for name, array in vars(counts).items()}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)

    @staticmethod
    def load(path: Path) -> Models:
        scales = len(tracklets.SCALES)
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
                if arrays["format"] == FORMAT:
                    *chains, goals = (
                        Counts(*(arrays[f"{field.name}{number}"] for field in fields(Counts)))
                        for number in range(scales + 1)
                    )
                    likelihoods = [arrays[f"likelihoods{scale}"] for scale in range(scales)]
                    markov, pursuit = arrays["thresholds"].tolist()
                    floor = TypeAdapter(Floor).validate_json(arrays["floor"].item()) if "floor" in arrays else None
                    return Models(chains, likelihoods, goals, markov, pursuit, floor)
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
            pass
        raise Problem(f"{path} holds no models that this version can read. Make them with `leave-a-trace learn`.")


def _likelihoods(chains: Sequence[Counts], spelt: Sequence[Words], paths: int, learnt: bool) -> list[Floats]:
    return [markov_likelihoods(chain, words, paths, learnt) for chain, words in zip(chains, spelt, strict=True)]


def _rarest(scores: Floats) -> float:
    known = np.sort(scores[np.isfinite(scores)])
    return float(known[math.ceil(RAREST * len(known))]) if len(known) >= FEWEST_TRACKS else -math.inf


def _listed(ensemble: Floats, detours: Floats) -> list[Conformity]:
    listed = []
    for chained, (pursued, *pair, walked, usual) in zip(ensemble.tolist(), detours.tolist(), strict=True):
        if math.isfinite(pursued):
            detour = Detour(Primitive(*pair[:3]), Primitive(*pair[3:]), walked, usual)
            listed.append(Conformity(chained, pursued, detour))
        else:
            listed.append(Conformity(chained if math.isfinite(chained) else None))
    return listed
