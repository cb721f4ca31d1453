"""Detections in, visitors out. The tracker knows metres and seconds, and no pixels.

Each frame, `_follow` gives detections to tracks. Four times a second, `_review` looks back over what has not settled:
it cuts every track in two at one moment, joins the halves afresh, draws the lines, and lets their older parts settle.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from installation.geometry.polygons import as_points, clearance, within
from installation.geometry.projection import inverse
from installation.model import Coverage, Detection, Expected, Floats, Floor, Step, Track, Visitor, as_complex
from installation.tracking import association, kalman
from installation.tracking.appearance import Appearances, Vectors, compare
from installation.tracking.association import Ends
from installation.tracking.history import FITTED, NOBODY, Flags, History, Rows
from installation.tracking.sensor_model import Disagreement, Overlaps, SensorModel, visibility

LONGEST_GAP = 1.0  # seconds in which no sensor looks; after more, nobody can say who went where
FASTEST = 1 / 62  # seconds between the points of a line, at the least
REVIEW_EVERY = 0.25
FIRST_LOOK, SECOND_LOOK = 0.45, 2.0  # seconds back at which tracks are cut; only those in doubt wait for the second

# Existence is the log-odds that a track is somebody who is still there.
NEWBORN, SURE, CERTAIN, GONE = -1.0, 2.0, 5.0, -3.0
SIGHTING = 0.15  # seconds of detections that are one piece of evidence, whatever the frame rate
PERSISTENCE = 1.0  # the log-odds that a detection gains by coming where one was expected
FADING = 0.7  # log-odds lost in each second unseen, since anybody may leave unseen
LONGEST_UNSEEN = 6.0  # seconds: a slow walker's way across a blind gap
STARTS_A_TRACK = 0.35  # the least confidence that does; a weaker detection can only continue one
STRAY = 1.5  # the log-odds against a detection in a square metre being clutter or somebody new

# The log-odds against a track's beginning or ending: in the open, and where the floor or all views end.
IN_THE_OPEN, AT_AN_EDGE = 6.0, 3.0
SUPPORT = 12.0  # the log-odds that a second of sure detections is worth; a scrap is cheap to leave loose
STEP_OUT = 0.8  # seconds of walking within which an edge is near
WIDEST_GAP = 2.5  # metres between two views, or behind a pillar
SCRAP = 2.0
AMBLE = 0.4  # m/s; anyone slower is not heading anywhere

WALKED = 0.55  # metres from where it appeared, which furniture and ghosts never get
ELBOW_ROOM, HEADWAY, SIDEWAY = 0.2, 0.4, 0.18
LONGEST_WAIT = 120.0  # seconds of standing that are kept, in case it walks later
MARGIN, DOORSTEP = 0.1, 0.5  # metres outside the floor: still drawn, and where a visit ends

OFFSET_DRIFT = 0.01  # m^2/s, by which one sensor's offset for one person changes as they walk
OFFSET_FADES = 3.0  # seconds in which it returns to the sensor's usual one, so that a seam shows no step
TWINS = 1.0  # metres within which two tracks that no sensor sees both of are one person
LATELY = 0.6  # seconds

# Who a track is belongs to its head, and where it is now to its tail.
_IDENTITY = np.dtype(
    [("id", int), ("since", float), ("settled", float), ("doubted", float), ("origin", float, 2), ("held", object)]
)
_NO_IDENTITY = np.array([(0, np.inf, -np.inf, -np.inf, (np.nan, np.nan), ())], _IDENTITY)


def _blank_estimate(sensors: int) -> NDArray[np.void]:
    fields = [("state", float, 4), ("covariance", float, (4, 4)), ("noise", float, (2, 2))]
    each_sensor = [("offset", float, (sensors, 2)), ("offset_variance", float, sensors)]
    each_sensor += [("residual", float, (sensors, 2)), ("seen_by", float, sensors)]
    blank = np.zeros(1, [("existence", float), ("seen", float), *fields, *each_sensor])
    blank["seen_by"] = -np.inf
    return blank


@dataclass(frozen=True, eq=False)
class _Found:
    """One frame's detections, as arrays."""

    xy: Floats
    noise: Floats
    confidence: Floats
    appearance: Vectors | None

    @staticmethod
    def of(detections: Sequence[Detection]) -> "_Found":
        appearances = [each.appearance for each in detections if each.appearance is not None]
        return _Found(
            as_points([each.xy for each in detections]),
            np.array([each.covariance for each in detections]).reshape(-1, 2, 2),
            np.minimum([each.confidence for each in detections], 0.995),
            np.array(appearances, np.float32) if appearances else None,
        )


class Tracker:
    """Follows the people on one floor, as seen by the named sensors. It alone changes a track."""

    def __init__(
        self, floor: Floor, sensors: Sequence[str], last_id: int = 0, longest_gap: float = LONGEST_GAP
    ) -> None:
        self.last_id, self._longest_gap = last_id, longest_gap
        self._outline = as_points(floor.outline)
        self._names, self._sensors = list(sensors), [SensorModel(self._outline) for _ in sensors]
        self._overlaps = Overlaps()
        self._no_estimate = _blank_estimate(len(sensors))
        self._identities, self._estimates = _NO_IDENTITY[:0], self._no_estimate[:0]
        self._history = History()
        self._t = self._began = self._reviewed = -np.inf
        self._pacemaker: SensorModel | None = None  # whose frame began the history's last column
        self._settled: list[Track] = []  # for the next step
        self._ended: list[int] = []

    @property
    def disagreements(self) -> tuple[Disagreement, ...]:
        """Any thread may ask."""
        return self._overlaps.disagreements

    def expected(self, sensor: str, t: float) -> Expected:
        """Where this sensor should find people at `t`."""
        there = self._estimates["existence"] > NEWBORN
        state, offset = self._estimates["state"][there], self._estimates["offset"][there, self._names.index(sensor)]
        ahead = min(t - self._t, LONGEST_GAP)
        return Expected(state[:, :2] + ahead * state[:, 2:] + offset, self._identities["id"][there] > 0)

    def update(self, detections: Sequence[Detection], coverage: Coverage) -> Step:
        """Take in one frame of one sensor. Frames of different sensors may come a little out of order."""
        index = self._names.index(coverage.sensor)
        self._sensors[index].note_frame(coverage)
        if coverage.t - self._t > self._longest_gap:
            self._end_all()
            self._began = coverage.t
        elapsed, self._t = min(max(coverage.t - self._t, 0), self._longest_gap), max(coverage.t, self._t)
        if detections or len(self._estimates):
            self._advance(elapsed, self._sensors[index])
            self._follow(_Found.of(detections), index, coverage)
            if self._t - self._reviewed >= REVIEW_EVERY:
                self._review()
        return self._step()

    def wait(self, t: float) -> Step:
        """Time passes, and no sensor has looked."""
        if t - self._t > self._longest_gap:
            self._end_all()
        return self._step(t)

    def finish(self) -> Step:
        """End every track, with all its points. Tracking may go on afterwards."""
        self._end_all()
        return self._step()

    # Each frame

    def _advance(self, elapsed: float, sensor: SensorModel) -> None:
        """Move everyone on. A line gets a point for each frame of the fastest sensor."""
        tracks, t = self._estimates, self._history.t
        tracks["state"], tracks["covariance"] = kalman.predict(
            tracks["state"], tracks["covariance"], np.array([elapsed])
        )
        tracks["existence"] -= FADING * elapsed
        pace = 0 if sensor is self._pacemaker else 0.95 * min(each.interval for each in self._sensors)
        if not len(t) or not len(tracks) or self._t - t[-1] >= max(pace, FASTEST):
            self._history.forget(np.inf if not len(tracks) else -np.inf)
            self._history.add_column(self._t)
            self._pacemaker = sensor

    def _follow(self, found: _Found, index: int, coverage: Coverage) -> None:
        sensor = self._sensors[index]
        if found.appearance is not None and sensor.appearances is None:
            sensor.appearances = Appearances(len(self._estimates), found.appearance.shape[1])
        rows, columns, surprise = self._match(found, index, coverage.t)
        self._weigh_existence(rows, found.confidence[columns], index, coverage, found.xy[columns])
        self._correct(rows, surprise, found.noise[columns], index)

        new = found.confidence >= STARTS_A_TRACK
        new[columns] = False
        if new.any():
            born = self._add_tracks(found.xy[new], found.noise[new], found.confidence[new], index)
            rows, columns = np.concatenate([rows, born]), np.concatenate([columns, np.flatnonzero(new)])
        self._record(rows, columns, found, index, coverage.t)

    def _match(self, found: _Found, index: int, t: float) -> tuple[Rows, Rows, Floats]:
        """The tracks and detections that belong together, and how far each detection is from where it was expected."""
        tracks, appearances = self._estimates, self._sensors[index].appearances
        state = tracks["state"]
        places = state[:, :2] + (t - self._t) * state[:, 2:] + tracks["offset"][:, index]
        spread = tracks["covariance"][:, :2, :2] + tracks["offset_variance"][:, index, None, None] * np.eye(2)
        rows, columns = association.near_pairs(
            places, association.gate(spread), found.xy, association.gate(found.noise)
        )
        surprise, noise = found.xy[columns] - places[rows], found.noise[columns]
        gain = STRAY - association.misfit(surprise, spread[rows] + noise)
        gain += np.log(expit(tracks["existence"][rows]) * found.confidence[columns])
        if appearances and found.appearance is not None:
            likeness, known = compare(appearances.recent[rows], found.appearance[columns])
            gain += known * appearances.of_detections.log_odds(likeness)
        chosen = association.best_pairs(rows, columns, gain)
        if appearances and found.appearance is not None:
            same = np.zeros(len(rows), bool)
            same[chosen] = True
            appearances.of_detections.learn(likeness[same & (known > 0.6)], likeness[~same & (known > 0.6)])
        return rows[chosen], columns[chosen], surprise[chosen]

    def _weigh_existence(self, rows: Rows, confidence: Floats, index: int, coverage: Coverage, xy: Floats) -> None:
        tracks, sensor, walked = self._estimates, self._sensors[index], self._identities["id"] > 0
        existence, missed = tracks["existence"], np.ones(len(tracks), bool)
        missed[rows] = False
        evidence = min(sensor.interval / SIGHTING, 1) * (logit(confidence) + PERSISTENCE)
        existence[rows] = np.minimum(existence[rows] + evidence, CERTAIN)
        chances = float(walked[rows].sum())
        if missed.any():
            visible = visibility(coverage, tracks["state"][missed, :2], xy)
            # Misses come in runs, so each says less than the one before.
            unseen = self._t - tracks["seen"][missed]
            existence[missed] += sensor.interval / (SIGHTING + unseen) * np.log1p(-sensor.recall * visible)
            chances += visible @ (walked[missed] & (unseen < LATELY))
        sensor.learn_recall(confidence @ walked[rows], chances)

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
        tracks["state"][rows], tracks["covariance"][rows] = state, covariance

    def _add_tracks(self, xy: Floats, noise: Floats, confidence: Floats, index: int) -> Rows:
        born = self._no_estimate.repeat(len(xy))
        if len(self._sensors) > 1:
            for other, sensor in enumerate(self._sensors):
                born["offset"][:, other], born["offset_variance"][:, other] = sensor.offsets(xy)
            born["offset_variance"][:, index] = 0
        born["state"], born["covariance"] = kalman.start(xy - born["offset"][:, index], noise)
        born["existence"] = NEWBORN + np.minimum(logit(confidence), SURE)
        self._estimates = np.concatenate([self._estimates, born])
        self._identities = np.concatenate([self._identities, _NO_IDENTITY.repeat(len(xy))])
        for table in (self._history, *self._appearances()):
            table.add_rows(len(xy))
        return np.arange(len(self._estimates) - len(xy), len(self._estimates))

    def _record(self, rows: Rows, columns: Rows, found: _Found, index: int, t: float) -> None:
        tracks, sensor, column = self._estimates, self._sensors[index], self._history.t[-1]
        state, noise = tracks["state"][rows], found.noise[columns]
        residual = found.xy[columns] - state[:, :2] - (t - self._t) * state[:, 2:]
        line = state[:, :2] + (column - self._t) * state[:, 2:]
        support = found.confidence[columns] * sensor.interval
        self._history.record(rows, line + residual - tracks["offset"][rows, index], noise, line, support)
        tracks["seen"][rows] = tracks["seen_by"][rows, index] = self._t
        tracks["residual"][rows, index], tracks["noise"][rows] = residual, noise
        if sensor.appearances and found.appearance is not None:
            sensor.appearances.record(column, rows, found.appearance[columns], support)

    # Four times a second

    def _review(self) -> None:
        now, elapsed, self._reviewed = self._t, min(self._t - self._reviewed, LONGEST_GAP), self._t
        if len(self._sensors) > 1:
            self._compare_sensors(elapsed)
        if (self._identities["doubted"] > now - SECOND_LOOK - REVIEW_EVERY).any():
            self._reassign(now - SECOND_LOOK, final=True)
        self._reassign(now - FIRST_LOOK, final=False)

        tracks, in_doubt = self._estimates, self._identities["doubted"] > now - SECOND_LOOK
        lost = (tracks["existence"] < GONE) | (now - tracks["seen"] > LONGEST_UNSEEN)
        unseen = np.flatnonzero(now - tracks["seen"] > LATELY)
        lost[unseen] |= clearance(self._outline, tracks["state"][unseen, :2]) < -DOORSTEP
        gone = (lost & ~in_doubt) | self._twins()
        self._settle(np.where(gone, np.inf, now - np.where(in_doubt, SECOND_LOOK, FIRST_LOOK)), gone)

        needed = np.where(
            np.isfinite(self._identities["settled"]), self._identities["settled"], now - 2 * LONGEST_UNSEEN
        )
        self._history.forget(
            min(
                needed.min(initial=now),
                now - SECOND_LOOK,
            )
            - FITTED
        )
        for appearances in self._appearances():
            appearances.settle(now - SECOND_LOOK)

    def _reassign(self, cut: float, final: bool) -> None:
        """Cut the tracks that have not settled beyond `cut`, and join heads to tails in the likeliest way."""
        heads, tails = self._ends(cut)
        head, tail, gain = association.join_candidates(heads, tails)
        own = heads.rows[head] == tails.rows[tail]
        odds, sensors = np.zeros(len(gain)), np.zeros(len(gain))
        for appearances in self._appearances():
            before, after = appearances.either_side(cut)
            likeness, known = compare(before[heads.rows[head]], after[tails.rows[tail]])
            odds += known * appearances.of_stretches.log_odds(likeness)
            sensors += known
            appearances.of_stretches.learn(likeness[own & (known > 0.6)], likeness[~own & (known > 0.6)])
        gain += odds / np.maximum(sensors, 1)
        new_heads, new_tails, rivals = association.rejoin(len(self._estimates), heads, tails, head, tail, gain)
        if not final:
            self._identities["doubted"][rivals] = cut
        had_head, had_tail = np.isin(new_heads, heads.rows), np.isin(new_tails, tails.rows)
        # A row that had only a head or only a tail, and has not been joined to another, is as it was.
        alone = np.where(had_head, new_heads, new_tails)
        unchanged = (had_head != had_tail) & ~np.isin(alone, np.intersect1d(heads.rows, tails.rows))
        new_heads[unchanged] = new_tails[unchanged] = alone[unchanged]
        if (new_heads != new_tails).any():
            self._regroup(new_heads, new_tails, cut)

    def _ends(self, cut: float) -> tuple[Ends, Ends]:
        history, identities = self._history, self._identities
        open_ = identities["settled"] <= cut
        last, first = history.last_seen(cut), history.first_seen(cut)
        heads, tails = np.flatnonzero(open_ & (last > -np.inf)), np.flatnonzero(open_ & (first < np.inf))
        rows, t = np.concatenate([heads, tails]), np.concatenate([last[heads], first[tails]])
        side = np.repeat([-1.0, 1.0], [len(heads), len(tails)])
        state, covariance = history.states(rows, t, side)

        at_an_edge = self._leads_out(state[:, :2], -side[:, None] * state[:, 2:]) | (t < self._began + LATELY)
        loose = np.where(at_an_edge, AT_AN_EDGE, IN_THE_OPEN)
        split = history.columns_until(cut)
        support = np.concatenate(
            [history.support[heads, :split].sum(axis=1), history.support[tails, split:].sum(axis=1)]
        )
        loose = np.minimum(loose, SUPPORT * support)
        # The less likely it is that someone is still there, the less does their track need a tail.
        loose[: len(heads)] += np.minimum(self._estimates["existence"][heads] - GONE, 0)
        # A scrap that has already ended again spares no head its end.
        over = self._t - self._estimates["seen"][rows] > LATELY / 2
        worth = np.where(over & (side > 0), SUPPORT * support + SCRAP, np.inf)
        columns = (rows, t, state[:, :2], *kalman.predict(state, covariance, cut - t), loose, worth)
        return Ends(*(each[: len(heads)] for each in columns)), Ends(*(each[len(heads) :] for each in columns))

    def _leads_out(self, xy: Floats, velocity: Floats) -> Flags:
        """Whether these courses soon leave the floor, or leave all views for good and not just for a blind gap."""
        speed = np.maximum(np.linalg.norm(velocity, axis=1, keepdims=True), AMBLE)
        soon, watched = xy + STEP_OUT * velocity, np.zeros(2 * len(xy), bool)
        ahead = np.concatenate([soon, soon + WIDEST_GAP * velocity / speed])
        for sensor in self._sensors:
            if sensor.coverage and self._t - sensor.coverage.t < LONGEST_GAP:
                watched |= sensor.coverage.in_view(ahead) > 0.5
        return ~(watched.reshape(2, -1).any(axis=0) & within(self._outline, soon))

    def _regroup(self, heads: Rows, tails: Rows, cut: float) -> None:
        """Make each track of one row's head and another's tail."""
        for table in (self._history, *self._appearances()):
            table.regroup(heads, tails, cut)
        doubted = np.append(self._identities["doubted"], -np.inf)
        self._identities = np.concatenate([self._identities, _NO_IDENTITY])[heads]
        self._identities["doubted"] = np.maximum(doubted[heads], doubted[tails])
        self._estimates = tracks = self._estimates[np.where(tails == NOBODY, heads, tails)]
        if len(changed := np.flatnonzero(heads != tails)):
            seen = self._history.last_seen(np.inf)[changed]
            state, covariance = self._history.states(changed, seen, -np.ones(len(changed)))
            tracks["state"][changed], tracks["covariance"][changed] = kalman.predict(state, covariance, self._t - seen)
            tracks["seen"][changed] = seen
            bereft = tails == NOBODY
            tracks["existence"][bereft] = np.where(self._identities["id"][bereft] > 0, 0, GONE - 1)

    def _compare_sensors(self, elapsed: float) -> None:
        """Learn from people whom several sensors see, and ease each track's offsets towards what has been learnt."""
        tracks = self._estimates
        xy, residual = tracks["state"][:, :2], tracks["residual"]
        sees = self._t - tracks["seen_by"] < REVIEW_EVERY
        shared = sees & ((sees.sum(axis=1) > 1) & (self._identities["id"] > 0))[:, None]
        for first, second in combinations(np.flatnonzero(shared.any(axis=0)), 2):
            both = shared[:, first] & shared[:, second]
            self._overlaps.add(
                self._names[first], self._names[second], xy[both, None] + residual[both][:, [first, second]]
            )
        middle = (residual * sees[..., None]).sum(axis=1) / np.maximum(sees.sum(axis=1, keepdims=True), 1)
        for index, sensor in enumerate(self._sensors):
            if (rows := shared[:, index]).any():
                sensor.learn_offsets(xy[rows], residual[rows, index] - middle[rows])
            usual, variance = sensor.offsets(xy)
            offset, unsure = tracks["offset"][:, index], tracks["offset_variance"][:, index]
            offset += (usual - offset) * elapsed / OFFSET_FADES
            unseen = self._t - tracks["seen_by"][:, index] > LONGEST_GAP
            unsure += np.where(unseen, variance - unsure, OFFSET_DRIFT) * elapsed

    def _twins(self) -> Flags:
        """Tracks that double an older one, because each sensor gave its view of one person to another track."""
        tracks, twins = self._estimates, np.zeros(len(self._estimates), bool)
        if len(self._sensors) == 1:
            return twins
        xy, reach = tracks["state"][:, :2], np.full(len(tracks), TWINS / 2)
        sees, since = self._t - tracks["seen_by"] < LATELY, self._identities["since"]
        old, new = association.near_pairs(xy, reach, xy, reach)
        alike = np.linalg.norm(tracks["state"][old, 2:] - tracks["state"][new, 2:], axis=1) < 1
        doubled = alike & (since[old] < since[new]) & sees[old].any(axis=1) & ~(sees[old] & sees[new]).any(axis=1)
        doubled &= sees[new].any(axis=1) & (self._history.first_seen(-np.inf)[new] < self._t - LATELY)
        for first, second in zip(old[doubled], new[doubled], strict=True):
            twins[second] = True
            tracks["offset"][first, sees[second]] = tracks["offset"][second, sees[second]] + xy[second] - xy[first]
        return twins

    def _settle(self, until: Floats, gone: Flags) -> None:
        """Make each line final up to its time, and end the tracks that have gone."""
        history, identities = self._history, self._identities
        history.draw_line(identities["settled"])
        first, last = history.first_seen(-np.inf), history.last_seen(until)
        starts = np.maximum(history.t.searchsorted(identities["settled"], side="right"), history.t.searchsorted(first))
        stops = history.t.searchsorted(last, side="right")
        rows = np.flatnonzero(stops > starts)
        identities["settled"][rows] = last[rows]
        fresh = rows[np.isnan(identities["origin"][rows, 0])]
        identities["origin"][fresh] = history.line[fresh, starts[fresh]]
        walked = self._have_walked() & ~self._belongings()
        for row, start, stop in zip(rows.tolist(), starts[rows].tolist(), stops[rows].tolist(), strict=True):
            self._hand_out(row, history.t[start:stop], history.line[row, start:stop].copy(), walked[row])
        self._ended += [id for id in identities["id"][gone].tolist() if id]
        if gone.any():
            self._regroup(np.flatnonzero(~gone), np.flatnonzero(~gone), -np.inf)

    def _have_walked(self) -> Flags:
        """Which tracks are surely somebody, and further from where they began than their sensor could misplace them."""
        tracks, history = self._estimates, self._history
        here = history.line[np.arange(len(tracks)), history.t.searchsorted(history.last_seen(np.inf))]
        spread = 4 * tracks["noise"] + WALKED**2 * np.eye(2)
        return (tracks["existence"] > SURE) & (kalman.squared_distance(here - self._identities["origin"], spread) > 1)

    def _belongings(self) -> Flags:
        """Tracks that go along with a surer one, too near to be a second person: a suitcase, a pram, a bicycle."""
        state, belongs = self._estimates["state"], np.zeros(len(self._estimates), bool)
        speed = np.hypot(state[:, 2], state[:, 3])
        ahead, aside = ELBOW_ROOM + HEADWAY * speed, ELBOW_ROOM + SIDEWAY * speed
        owner, thing = association.near_pairs(state[:, :2], ahead, state[:, :2], np.zeros(len(state)))
        rank = self._history.support.sum(axis=1) + np.where(self._identities["id"] > 0, np.inf, 0)
        offset = as_complex(state[thing] - state[owner])
        offset *= np.exp(-1j * np.angle(as_complex(state[owner, 2:])))
        near = np.hypot(offset.real / ahead[owner], offset.imag / aside[owner]) < 1
        belongs[thing[near & (rank[owner] > rank[thing]) & (self._t - self._estimates["seen"][owner] < LATELY)]] = True
        return belongs

    def _hand_out(self, row: int, t: Floats, xy: Floats, walked: bool) -> None:
        """Pass on settled points that are on the floor. Those of someone who has yet to walk are held back."""
        identity, inside = self._identities[row], clearance(self._outline, xy)
        if (on_floor := inside > -MARGIN).any():
            identity["held"] = (
                *identity["held"][-round(LONGEST_WAIT / REVIEW_EVERY) :],
                Track(0, t[on_floor], xy[on_floor]),
            )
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
            for cut in np.arange(self._reviewed - SECOND_LOOK + REVIEW_EVERY, self._t, REVIEW_EVERY):
                self._reassign(float(cut), final=True)
            self._settle(np.full(len(self._estimates), np.inf), np.ones(len(self._estimates), bool))

    def _appearances(self) -> list[Appearances]:
        return [sensor.appearances for sensor in self._sensors if sensor.appearances]

    def _step(self, t: float = -np.inf) -> Step:
        step = Step(max(t, self._t, 0), self._visitors(), tuple(self._settled), tuple(self._ended))
        self._settled, self._ended = [], []
        return step

    def _visitors(self) -> tuple[Visitor, ...]:
        rows = np.flatnonzero(self._identities["id"])
        if not len(rows):
            return ()
        history, identities, tracks = self._history, self._identities[rows], self._estimates[rows]
        line = history.line[rows]
        unsettled = history.seen[rows] & (history.t > identities["settled"][:, None])
        here = line[np.arange(len(rows)), history.t.searchsorted(tracks["seen"], side="right") - 1]
        velocity = tracks["state"][:, 2:] * (self._t - tracks["seen"] < LATELY)[:, None]
        t, xy = history.t[np.nonzero(unsettled)[1]], line[unsettled]
        stops = unsettled.sum(axis=1).cumsum().tolist()
        columns = identities["id"].tolist(), here.tolist(), velocity.tolist(), identities["since"].tolist()
        return tuple(
            Visitor(id, (x, y), (vx, vy), since, Track(id, t[start:stop], xy[start:stop]) if stop > start else None)
            for id, (x, y), (vx, vy), since, start, stop in zip(*columns, [0, *stops], stops, strict=False)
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
