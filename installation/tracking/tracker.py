"""Detections in, visitors out. The tracker knows metres and seconds, and no pixels.

`_take_frame` gives each frame's detections to tracks. Up to four times a second, `_review` goes over what has not
settled: it reassigns, draws the lines, and lets their older parts settle. The files beside it answer its questions.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

from installation.geometry.matrices import inverse
from installation.geometry.polygons import as_points, clearance
from installation.model import Coverage, Detection, Expected, Flags, Floats, Floor, Step, Track, Visitor
from installation.tracking import admission, association, kalman, reassignment
from installation.tracking.appearance import Appearances, Vectors, compare
from installation.tracking.history import FITTED, NOBODY, History, Rows
from installation.tracking.offsets import Disagreement, Offsets
from installation.tracking.sensor_model import SensorModel, precedence, visibility
from installation.tracking.table import LATELY, no_estimate, no_identity

LONGEST_GAP = 1.0  # seconds in which no sensor looks; after more, nobody can say who went where
FASTEST = 1 / 62  # seconds between the points of a line, at the least
GLIDE = 0.25  # seconds for which a visitor is shown walking on since their last sighting
REVIEW_EVERY = 0.25
FIRST_CUT, SECOND_CUT = 0.45, 2.0  # seconds back at which tracks are reassigned; those in doubt wait for the second

NEWBORN, SURE, CERTAIN, GONE = -1.0, 2.0, 5.0, -3.0  # degrees of existence
SIGHTING = 0.15  # seconds of detections that are one piece of evidence, whatever the frame rate
PERSISTENCE = 1.0  # the log-odds that a detection gains by coming where one was expected
FADING = 0.7  # log-odds lost in each second, since anybody may leave unseen
STARTS_A_TRACK = 0.35  # the least confidence that does; a weaker detection can only continue one
THRONG = 3.0  # metres from another track, within which a stray detection may well be that person misplaced
SECONDING = 0.3  # what a detection is worth where a more reliable sensor looks too, since it may be a neighbour's
MOST_CONFIDENCE = 0.995
SURENESS_MEMORY = 1.5  # seconds
STRAY = 2.0  # the log-odds against a detection in a square metre being clutter or somebody new

LEAST_SUPPORT = 0.4  # seconds of sure detections before a track may draw
LONGEST_DISPUTE = 10.0  # seconds; a sensor that misses a walker for longer has gone blind there
LONGEST_WAIT = 120.0  # seconds of standing that are kept, in case it walks later
LONGEST_STAND = 900.0  # seconds after which a visitor who has not moved is taken for a thing that was put down
MARGIN, DOORSTEP = 0.1, 0.5  # metres outside the floor: still drawn, and where a visit ends


@dataclass(frozen=True, eq=False)
class _FrameDetections:
    """One frame's detections, as arrays."""

    xy: Floats
    noise: Floats
    confidence: Floats
    appearance: Vectors | None

    @staticmethod
    def of(detections: Sequence[Detection]) -> "_FrameDetections":
        appearances = [each.appearance for each in detections if each.appearance is not None]
        return _FrameDetections(
            as_points([each.xy for each in detections]),
            np.array([each.covariance for each in detections]).reshape(-1, 2, 2),
            np.minimum([each.confidence for each in detections], MOST_CONFIDENCE),
            np.array(appearances, np.float32) if appearances else None,
        )


class Tracker:
    """Follows the people on one floor, as seen by the named sensors. It alone changes a track."""

    def __init__(
        self, floor: Floor, sensors: Sequence[str], last_id: int = 0, longest_gap: float = LONGEST_GAP
    ) -> None:
        self.last_id, self._longest_gap = last_id, longest_gap
        self._outline = as_points(floor.outline)
        self._names, self._sensors = list(sensors), [SensorModel() for _ in sensors]
        self._offsets = Offsets(self._outline, self._names)
        self._no_identity, self._no_estimate = no_identity(), no_estimate(len(sensors))
        self._identities, self._estimates = self._no_identity[:0], self._no_estimate[:0]
        self._history = History()
        self._t = self._looked = self._began = self._reviewed = -np.inf
        self._pacemaker: SensorModel | None = None  # whose frame began the history's last column
        self._settled: list[Track] = []  # for the next step
        self._ended: list[int] = []

    @property
    def disagreements(self) -> tuple[Disagreement, ...]:
        """Any thread may ask."""
        return self._offsets.disagreements

    def expected(self, sensor: str, t: float) -> Expected:
        """Where this sensor should find people at `t`."""
        there, index = self._estimates["existence"] > NEWBORN, self._names.index(sensor)
        state, offset = self._estimates["state"][there], self._estimates["offset"][there, index]
        walked = (self._identities["id"] > 0) & (t - self._identities["resting_since"] < LONGEST_STAND)
        xy = state[:, :2] + min(t - self._t, LONGEST_GAP) * state[:, 2:] + offset
        return Expected(xy, walked[there], t - self._sensors[index].last_lively < LATELY)

    def update(self, detections: Sequence[Detection], coverage: Coverage) -> Step:
        """Take in one frame of one sensor. Frames of different sensors may come a little out of order."""
        if coverage.t < self._t - LONGEST_GAP:
            return self._hand_over()
        index = self._names.index(coverage.sensor)
        sensor = self._sensors[index]
        sensor.searches.note(coverage.t)
        self._advance(coverage.t, sensor)
        sensor.coverage, self._looked = coverage, self._t
        if detections or len(self._estimates):
            self._take_frame(_FrameDetections.of(detections), index, coverage)
            if self._t - self._reviewed >= REVIEW_EVERY:
                self._review()
        return self._hand_over()

    def wait(self, t: float, sensor: str | None = None) -> Step:
        """Time passes, perhaps with a frame of a sensor that was not looked at."""
        if sensor:
            self._advance(t, self._sensors[self._names.index(sensor)])
        elif t - self._looked > self._longest_gap:
            self._end_all()
        return self._hand_over(t)

    def finish(self) -> Step:
        """End every track, with all its points. Tracking may go on afterwards."""
        self._end_all()
        return self._hand_over()

    def remeasure(self, new_places: Callable[[Floats], Floats]) -> None:
        """A sensor will place people differently. What has never walked must not seem to, and so begins anew."""
        xy = self._estimates["state"][:, :2]
        kept = (self._identities["id"] > 0) | (np.linalg.norm(new_places(xy) - xy, axis=1) < admission.WALKED / 2)
        self._keep_only(kept)

    # Each frame

    def _advance(self, t: float, sensor: SensorModel) -> None:
        """Move everyone on. A line gets a point for each frame of the fastest sensor."""
        sensor.frames.note(t)
        if t - self._looked > self._longest_gap:
            self._end_all()
            self._began = t
        tracks, history = self._estimates, self._history
        elapsed, self._t = max(t - self._t, 0), max(t, self._t)
        if len(tracks):
            swerve = kalman.swerving(tracks["acceleration"])
            moved = kalman.predict(tracks["state"], tracks["covariance"], np.array([elapsed]), swerve)
            tracks["acceleration"] *= np.exp(-elapsed / kalman.TURN)
            tracks["state"], tracks["covariance"] = moved
            tracks["existence"] -= FADING * elapsed
        else:
            history.forget(np.inf)
        pace = 0 if sensor is self._pacemaker else 0.95 * min(each.frames.interval for each in self._sensors)
        if not len(history.t) or self._t - history.t[-1] >= max(pace, FASTEST):
            history.add_column(self._t, tracks["state"][:, :2])
            self._pacemaker = sensor

    def _take_frame(self, found: _FrameDetections, index: int, coverage: Coverage) -> None:
        sensor = self._sensors[index]
        if found.appearance is not None:
            size = found.appearance.shape[1]
            sensor.appearances = sensor.appearances or Appearances(len(self._estimates), size, coverage.identifies)
            sensor.appearances.conform_to(found.appearance)
        rows, columns, surprise = self._associate(found, index, coverage.t)
        seconding = self._seen_better(found.xy, index, coverage)
        self._weigh_existence(rows, found.confidence[columns], found.xy[columns], seconding[columns], index, coverage)
        self._correct(rows, surprise, found.noise[columns], index)

        new = found.confidence >= STARTS_A_TRACK
        new[columns] = False
        if new.any():
            new[new] = self._may_start(found.xy[new], seconding[new], coverage)
        if new.any():
            born = self._add_tracks(found.xy[new], found.noise[new], found.confidence[new], index)
            rows, columns = np.concatenate([rows, born]), np.concatenate([columns, np.flatnonzero(new)])
        if found.appearance is not None:
            found.appearance[seconding] = 0  # there, the better sensor alone says who is who
        self._record(rows, columns, found, index, coverage.t)

    def _seen_better(self, xy: Floats, index: int, coverage: Coverage) -> Flags:
        """Which places a more reliable sensor has in view."""
        seen = np.zeros(len(xy), bool)
        if len(self._sensors) > 1 and not coverage.identifies:
            for other in compress(self._sensors, precedence(self._sensors)[:, index]):
                if other.coverage and self._t - other.coverage.t < LATELY:
                    seen |= other.coverage.in_view(xy) > 0.5
        return seen

    def _may_start(self, xy: Floats, seconding: Flags, coverage: Coverage) -> Flags:
        """Beyond its own cover a sensor places people by guess. In a throng, the most reliable one counts the heads."""
        nearest = cdist(xy, self._estimates["state"][:, :2]).min(axis=1, initial=np.inf)
        return np.asarray((coverage.in_view(xy) > 0) & (~seconding | (nearest > THRONG)))

    def _associate(self, found: _FrameDetections, index: int, t: float) -> tuple[Rows, Rows, Floats]:
        """The tracks and detections that belong together, and how far each detection is from where it was expected."""
        tracks, appearances = self._estimates, self._sensors[index].appearances
        places = tracks["state"][:, :2] + (t - self._t) * tracks["state"][:, 2:] + tracks["offset"][:, index]
        spread = tracks["covariance"][:, :2, :2] + tracks["offset_variance"][:, index, None, None] * np.eye(2)
        reaches = association.gate(spread), association.gate(found.noise)
        rows, columns = association.near_pairs(places, reaches[0], found.xy, reaches[1])
        surprise = found.xy[columns] - places[rows]
        gain = STRAY - association.misfit(surprise, spread[rows] + found.noise[columns])
        gain += np.log(expit(tracks["existence"][rows]) * found.confidence[columns])
        if appearances and found.appearance is not None:
            likeness, known = compare(appearances.recent, found.appearance, rows, columns)
            chosen = association.best_pairs(rows, columns, gain + known * appearances.of_detections.log_odds(likeness))
            appearances.of_detections.learn(likeness, known, same=chosen)
        else:
            chosen = association.best_pairs(rows, columns, gain)
        return rows[chosen], columns[chosen], surprise[chosen]

    def _weigh_existence(
        self, rows: Rows, confidence: Floats, xy: Floats, seconding: Flags, index: int, coverage: Coverage
    ) -> None:
        """A detection speaks for its track, and a miss against it as far as the sensor could have seen it."""
        tracks, sensor, walked = self._estimates, self._sensors[index], self._identities["id"] > 0
        interval = sensor.searches.interval
        existence, missed = tracks["existence"], np.ones(len(tracks), bool)
        missed[rows] = False
        odds = min(interval / SIGHTING, 1) * (logit(confidence) + PERSISTENCE) * np.where(seconding, SECONDING, 1)
        existence[rows] = np.minimum(existence[rows] + odds, CERTAIN)
        tracks["sureness"][rows] += (confidence * ~seconding - tracks["sureness"][rows]) * interval / SURENESS_MEMORY
        chances = float(walked[rows].sum())
        if missed.any():
            visible = visibility(coverage, tracks["state"][missed, :2], xy)
            unseen = self._t - tracks["seen"][missed]  # misses come in runs, so each says less than the one before
            existence[missed] += interval / (SIGHTING + unseen) * np.log1p(-sensor.recall * visible)
            tracks["missed_by"][np.flatnonzero(missed)[visible > 0.5], index] = self._t
            chances += visible @ (walked[missed] & (unseen < LATELY))
        sensor.learn_recall(float(confidence @ walked[rows]), chances)

    def _correct(self, rows: Rows, surprise: Floats, noise: Floats, index: int) -> None:
        """A surprise is shared between the track and this sensor's offset for it, by how unsure each of them is."""
        tracks = self._estimates
        covariance = tracks["covariance"][rows]
        if len(self._sensors) > 1:
            variance = tracks["offset_variance"][rows, index, None, None]
            noise = noise + variance * np.eye(2)
            gain = variance * inverse(covariance[:, :2, :2] + noise)
            tracks["offset"][rows, index] += (gain @ surprise[..., None])[..., 0]
            tracks["offset_variance"][rows, index] *= 1 - (gain[:, 0, 0] + gain[:, 1, 1]) / 2
        state, covariance = kalman.correct(tracks["state"][rows], covariance, surprise, noise)
        known = tracks["existence"][rows, None] > SURE  # a newcomer's first changes of speed are only guesses at it
        tracks["acceleration"][rows] += known * (state - tracks["state"][rows])[:, 2:] / kalman.TURN
        tracks["state"][rows], tracks["covariance"][rows] = state, covariance
        if kalman.are_lively(state, tracks["acceleration"][rows])[self._identities["id"][rows] > 0].any():
            self._sensors[index].last_lively = self._t

    def _add_tracks(self, xy: Floats, noise: Floats, confidence: Floats, index: int) -> Rows:
        born = self._no_estimate.repeat(len(xy))
        if len(self._sensors) > 1:
            born["offset"], born["offset_variance"] = self._offsets.usual(xy)
            born["offset_variance"][:, index] = 0
        born["state"], born["covariance"] = kalman.start(xy - born["offset"][:, index], noise)
        born["sureness"] = confidence
        born["existence"] = NEWBORN + np.minimum(logit(confidence), SURE)
        self._estimates = np.concatenate([self._estimates, born])
        self._identities = np.concatenate([self._identities, self._no_identity.repeat(len(xy))])
        self._history.add_rows(len(xy))
        for appearances in self._appearances():
            appearances.add_rows(len(xy))
        return np.arange(len(self._estimates) - len(xy), len(self._estimates))

    def _record(self, rows: Rows, columns: Rows, found: _FrameDetections, index: int, t: float) -> None:
        tracks, sensor, column = self._estimates, self._sensors[index], self._history.t[-1]
        state, noise = tracks["state"][rows], found.noise[columns]
        residual = found.xy[columns] - state[:, :2] - (t - self._t) * state[:, 2:]
        line = state[:, :2] + (column - self._t) * state[:, 2:]
        support = found.confidence[columns] * sensor.searches.interval
        trust = np.minimum(found.confidence[columns] / sensor.recall, 1)
        self._history.record(rows, line + residual - tracks["offset"][rows, index], noise, line, support, trust)
        tracks["seen"][rows] = tracks["seen_by"][rows, index] = self._t
        tracks["residual"][rows, index], tracks["noise"][rows, index] = residual, noise
        if sensor.appearances and found.appearance is not None:
            sensor.appearances.record(column, rows, found.appearance[columns], support)

    # Each review

    def _review(self) -> None:
        now, elapsed, self._reviewed = self._t, min(self._t - self._reviewed, LONGEST_GAP), self._t
        if (self._identities["doubted"] > now - SECOND_CUT - REVIEW_EVERY).any():
            self._reassign(now - SECOND_CUT, final=True)
        self._reassign(now - FIRST_CUT, final=False)

        tracks, in_doubt = self._estimates, self._identities["doubted"] > now - SECOND_CUT
        lost = (tracks["existence"] < GONE) | (now - tracks["seen"] > reassignment.LONGEST_UNSEEN)
        unseen = now - tracks["seen"] > LATELY
        lost[unseen] |= clearance(self._outline, tracks["state"][unseen, :2]) < -DOORSTEP
        gone = lost & ~in_doubt
        if len(self._sensors) > 1:
            self._offsets.learn(tracks[self._identities["id"] > 0], now)
            tracks["offset"], tracks["offset_variance"] = self._offsets.eased(tracks, now, elapsed)
            gone[self._merge_twins()] = True
        self._settle(np.where(gone, np.inf, now - np.where(in_doubt, SECOND_CUT, FIRST_CUT)), gone)

        settled = self._identities["settled"]
        self._history.forget(settled[settled > -np.inf].min(initial=now - SECOND_CUT) - FITTED)
        for appearances in self._appearances():
            appearances.settle(now - SECOND_CUT)

    def _reassign(self, cut: float, final: bool) -> None:
        count, unsettled = len(self._estimates), self._identities["settled"] <= cut
        coverages = [each.coverage for each in self._sensors if each.coverage and self._t - each.coverage.t < LATELY]
        edges = reassignment.Edges(self._outline, coverages, self._began)
        absence = np.maximum(GONE - self._estimates["existence"], 0)
        heads, tails = reassignment.cut_in_two(self._history, cut, unsettled, self._estimates, absence, edges)
        head, tail, gains = reassignment.possible_joins(heads, tails)
        odds, weight = np.zeros(len(head)), np.zeros(len(head))
        for appearances in self._appearances():
            likeness, known = compare(*appearances.either_side(cut), head, tail)
            odds += known * appearances.of_stretches.log_odds(likeness)
            weight += known
            appearances.of_stretches.learn(likeness, known, same=np.flatnonzero(head == tail))
        gains += odds / np.maximum(weight, 1)
        chosen = reassignment.best_joins(head, tail, gains)
        if not final:
            self._identities["doubted"][reassignment.rivals(count, head, tail, gains, chosen)] = cut
        new_heads, new_tails = reassignment.regrouping(count, heads, tails, head[chosen], tail[chosen])
        if (new_heads != new_tails).any():
            self._regroup(new_heads, new_tails, cut)

    def _regroup(self, heads: Rows, tails: Rows, cut: float) -> None:
        """Make each track of one row's head and another's tail."""
        self._history.regroup(heads, tails, cut)
        for appearances in self._appearances():
            appearances.regroup(heads, tails, cut)
        identities, bereft = np.concatenate([self._identities, self._no_identity]), tails == NOBODY
        self._identities = identities[heads]
        self._identities["doubted"] = np.maximum(identities["doubted"][heads], identities["doubted"][tails])
        self._estimates = tracks = self._estimates[np.where(bereft, heads, tails)]
        if len(changed := np.flatnonzero(heads != tails)):
            seen = self._history.last_seen(np.inf)[changed]
            swerve = kalman.swerving(tracks["acceleration"][changed])
            then = self._history.states(changed, seen, -np.ones(len(changed)))
            tracks["state"][changed], tracks["covariance"][changed] = kalman.predict(*then, self._t - seen, swerve)
            tracks["seen"][changed] = seen
            tracks["seen_by"][bereft] = -np.inf
            tracks["existence"][bereft] = np.where(self._identities["id"][bereft] > 0, 0, GONE - 1)

    def _keep_only(self, kept: Flags) -> None:
        if not kept.all():
            rows = np.flatnonzero(kept)
            self._regroup(rows, rows, -np.inf)

    def _merge_twins(self) -> Rows:
        """Hand each double's sensors to the older track, and return the doubles."""
        tracks, first_seen = self._estimates, self._history.first_seen(-np.inf)
        older, doubles = admission.twins(tracks, self._identities["since"], first_seen, self._t)
        for old, new in zip(older, doubles, strict=True):
            sees, apart = self._t - tracks["seen_by"][new] < LATELY, tracks["state"][new, :2] - tracks["state"][old, :2]
            tracks["offset"][old, sees] = tracks["offset"][new, sees] + apart
        return doubles

    def _settle(self, until: Floats, gone: Flags) -> None:
        """Make each line final up to its time, and end the tracks that have gone."""
        history, identities, tracks = self._history, self._identities, self._estimates
        history.draw_line(identities["settled"])
        first, last = history.first_seen(-np.inf), history.last_seen(until)
        starts = np.maximum(history.t.searchsorted(identities["settled"], side="right"), history.t.searchsorted(first))
        stops = history.t.searchsorted(last, side="right")
        rows = np.flatnonzero(stops > starts)
        identities["settled"][rows] = last[rows]
        fresh = rows[np.isnan(identities["resting_at"][rows, 0])]
        identities["resting_at"][fresh] = history.line[fresh, starts[fresh]]

        here = history.line_at(np.arange(len(tracks)), tracks["seen"])
        walked = admission.have_walked(tracks, here - identities["resting_at"]) & (tracks["existence"] > SURE)
        if (walked & (identities["id"] == 0)).any():
            walked &= (identities["id"] > 0) | self._are_credible()
        for row, start, stop in zip(rows.tolist(), starts[rows].tolist(), stops[rows].tolist(), strict=True):
            self._hand_out(row, history.t[start:stop], history.line[row, start:stop].copy(), walked[row])
        moved = walked & (identities["id"] > 0)
        identities["resting_at"][moved], identities["resting_since"][moved] = here[moved], self._t

        self._ended += [id for id in identities["id"][gone].tolist() if id]
        self._keep_only(~gone)

    def _are_credible(self) -> Flags:
        """Which tracks are seen well enough, and apart enough from others, to be a person of their own."""
        tracks, identities = self._estimates, self._identities
        support = np.where(identities["id"] > 0, np.inf, self._history.support.sum(axis=1))
        identifying = [bool(each.coverage and each.coverage.identifies) for each in self._sensors]
        vouched_for = (self._t - tracks["seen_by"][:, identifying] < LATELY).any(axis=1)
        doubtful = admission.contradicted(tracks, precedence(self._sensors), self._t)
        doubtful &= [len(held) * REVIEW_EVERY < LONGEST_DISPUTE for held in identities["held"]]
        doubtful |= admission.belongings(tracks, support, self._history.trust(), self._t)
        return np.asarray((support > LEAST_SUPPORT) & (vouched_for | ~doubtful))

    def _hand_out(self, row: int, t: Floats, xy: Floats, walked: bool) -> None:
        """Pass on settled points that are on the floor. Those of someone who has yet to walk are held back."""
        identity, inside = self._identities[row], clearance(self._outline, xy)
        if (on_floor := inside > -MARGIN).any():
            kept = identity["held"][-round(LONGEST_WAIT / REVIEW_EVERY) :]
            identity["held"] = (*kept, Track(0, t[on_floor], xy[on_floor]))
        if identity["held"] and (walked or identity["id"]):
            piece = Track.joined(identity["held"])
            if not identity["id"]:
                self.last_id += 1
                identity["id"], identity["since"] = self.last_id, piece.t[0]
            self._settled.append(Track(int(identity["id"]), piece.t, piece.xy))
            identity["held"] = ()
        if inside[-1] < -DOORSTEP and identity["id"]:
            self._ended.append(int(identity["id"]))
            identity["id"], identity["since"] = 0, np.inf

    def _end_all(self) -> None:
        if len(self._estimates):
            for cut in np.arange(self._reviewed - SECOND_CUT + REVIEW_EVERY, self._t, REVIEW_EVERY).tolist():
                self._reassign(cut, final=True)
            self._settle(np.full(len(self._estimates), np.inf), np.ones(len(self._estimates), bool))

    def _appearances(self) -> list[Appearances]:
        return [sensor.appearances for sensor in self._sensors if sensor.appearances]

    def _hand_over(self, t: float = 0.0) -> Step:
        step = Step(max(t, self._t), self._visitors(), tuple(self._settled), tuple(self._ended))
        self._settled, self._ended = [], []
        return step

    def _visitors(self) -> tuple[Visitor, ...]:
        rows = np.flatnonzero(self._identities["id"])
        if not len(rows):
            return ()
        history, identities, tracks = self._history, self._identities[rows], self._estimates[rows]
        shown = history.seen[rows]
        present = self._t - tracks["seen"] < GLIDE  # a line that waited for the next look would advance in jerks
        shown[:, -1] |= present
        here = history.line_at(rows, np.where(present, self._t, tracks["seen"]))
        if len(leaving := np.flatnonzero(clearance(self._outline, here) < -MARGIN)):  # their lines end at the outline
            who, when = np.nonzero(shown[leaving])
            shown[leaving[who], when] = clearance(self._outline, history.line[rows[leaving[who]], when]) >= -MARGIN
            leaving = leaving[shown[leaving].any(axis=1)]
            here[leaving] = history.line[rows[leaving], -1 - shown[leaving, ::-1].argmax(axis=1)]
        owner, columns = np.nonzero(shown & (history.t > identities["settled"][:, None]))
        t, xy = history.t[columns], history.line[rows[owner], columns]
        stops = np.bincount(owner, minlength=len(rows)).cumsum().tolist()
        velocity = tracks["state"][:, 2:] * (self._t - tracks["seen"] < LATELY)[:, None]
        fields = identities["id"].tolist(), here.tolist(), velocity.tolist(), identities["since"].tolist()
        return tuple(
            Visitor(id, (x, y), (vx, vy), since, Track(id, t[start:stop], xy[start:stop]) if stop > start else None)
            for id, (x, y), (vx, vy), since, start, stop in zip(*fields, [0, *stops], stops, strict=False)
        )


def whole_tracks(steps: Iterable[Step]) -> list[Track]:
    """The settled pieces of each track, joined, in the order of their ids."""
    pieces: dict[int, list[Track]] = defaultdict(list)
    tracks = []
    for step in steps:
        for piece in step.settled:
            pieces[piece.id].append(piece)
        tracks += [Track.joined(pieces.pop(id)) for id in step.ended]
    return sorted(tracks, key=lambda track: track.id)
