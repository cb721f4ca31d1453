"""One synchronous step: date it, judge it, record it, and queue it for the screen.

The calendar decides the day and the opening hours, and the wall follows it forwards at once. But within a day the ink's
own time never runs backwards: after the clock is set back it stays ahead until the next reset. The exception is
a clock that returns from a jump forward: then the jump is taken back, with any day that only it began. So is a day
from before all stored ones, as after a flat clock battery, once the clock catches up.
"""

import datetime as dt
import logging
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

from installation.archive import moderation
from installation.archive.floors import may_share_coordinates, same_coordinates
from installation.archive.folder import Archive
from installation.archive.recorder import Recorder
from installation.atypical.models import Models
from installation.atypical.normality import RING_TRACKS
from installation.drawings.judge import Judge
from installation.errors import Problem
from installation.model import Day, DayStyle, Drawing, Floor, Step, Track, WallState
from installation.osc.broadcast import Recognised
from installation.scene.days import ONE_DAY, date_of, is_open, last_opened_or_closed, start_of
from installation.scene.styles import Stylist
from installation.wall.relabel import Relabeller
from installation.wall.settings import Settings
from installation.wall.today import Today

log = logging.getLogger(__name__)

CLOCK_SLACK = 2.0  # a calendar that runs further ahead of the ink's time has been set forward
DRIFT = 0.25  # with nobody on the floor it costs nothing to catch up with less
HOLD = 12 * 3600.0  # a clock set back by less than this past the reset does not reopen yesterday
SAME_CLOCK = 120.0  # a clock that is put right by hand lands this near to where it was
RESUME_GAP = 0.001  # keeps new ink later than a wipe of all that is stored
REMEMBERED_DAYS = 28  # bridges a holiday closure, and bounds the start-up however long the archive is


@dataclass
class ClockJump:
    """A jump of the clock forward, which may yet turn out to be wrong. It is believed for good at the next reset."""

    left_at: float
    offset: float = math.nan  # Unix time less the source's time before it, if the wall has stayed on its day
    # The days that it began and that the wall has left again, each with its Unix time less the source's time.
    days: dict[dt.date, tuple[Day, float]] = field(default_factory=dict)


class Pipeline:
    """Any thread may read the attributes, and set `models`. The methods belong to one."""

    today: Today

    def __init__(
        self, settings: Settings, archive: Archive, recorder: Recorder, now: float, floor: Floor | None
    ) -> None:
        """`now` is the calendar's Unix time at the source's second 0."""
        self.models: Models | None = None
        self.track_count = 0  # ended since the start
        self.settings = settings  # those in force
        self.state: WallState = "blind" if is_open(now, settings.site) else "resting"
        self._archive, self._recorder = archive, recorder
        self._ids = Relabeller()
        self._floor = floor
        self._judge: Judge | None = None
        self._drawings_told: dict[int, int] = {}
        self._source_t = 0.0
        date = date_of(now, settings.site.calendar)
        self._last_ink = archive.last_ink(before=date)
        self._jump: ClockJump | None = None
        if self._begin(date, now) and self._last_ink and self._last_ink[0] < date - ONE_DAY:
            # The days in between were a closure, or the clock was wrong at boot.
            self._jump = ClockJump(start_of(self._last_ink[0], settings.site.calendar))

    @property
    def open(self) -> bool:
        return self.state != "resting"

    def advance(
        self, step: Step, now: float, floor: Floor | None, received: float | None = None, sees: bool = True
    ) -> tuple[Step, Recognised]:
        """Take a source's step, which the calendar saw at `now`.

        Returns what of it may be made known, in the day's times and ids, with the drawings that are new in it.
        """
        step = replace(step, t=max(step.t, self._source_t))
        if floor and floor != self._floor:
            self._change_floor(floor, step)
        step = self._keep_hours(step, now, sees)
        self._keep_calendar(step, now)
        ours = self._ids.relabel(step)
        recognised = self._take(ours, received)
        withdrawn = self.today.moderation.withdrawn
        return self.today.without_withdrawn(ours), [each for each in recognised if each[0] not in withdrawn]

    def add_history(self, tracks: Sequence[Track]) -> None:
        """Tracks that ended before the source's second 0."""
        for track in sorted(tracks, key=lambda track: track.t[-1]):  # one by one, or they would excuse each other
            if all(is_open(t + self._ids.offset, self.settings.site) for t in track.t[[0, -1]]):
                self._take(self._ids.relabel(Step(0, settled=(track,), ended=(track.id,))))
        self.track_count = 0

    def configure(self, settings: Settings) -> None:
        self.settings = settings
        self._set_bounds(self.today.style.date)
        self.today.restyle(self._style(self.today.style.date))
        self.today.arrange(settings.site.display)
        self._recorder.show(self.today.style, self._floor)

    def _keep_hours(self, step: Step, now: float, sees: bool) -> Step:
        """The step without what happened while the wall was closed. Whoever is there at closing time ends there."""
        site = self.settings.site
        if (open_now := is_open(now, site)) != self.open:
            change = max(step.t - (now - last_opened_or_closed(now, site)), self._source_t)
            if open_now:
                self._ids.skip(change)
                self._take(Step(change + self._ids.offset))  # so that the store knows when the rest ended
            else:
                self._take(self._ids.cut(step, change))
        self.state = "resting" if not open_now else "live" if sees else "blind"
        return step if open_now else Step(step.t)

    def _keep_calendar(self, step: Step, now: float) -> None:
        """Turn the day when it is time to, and let no line span a jump of the clock."""
        ahead = now - (step.t + self._ids.offset)
        jump = self._jump if ahead < -CLOCK_SLACK else None  # only a clock that has gone back can have returned
        returned = jump is not None and jump.left_at - CLOCK_SLACK <= now < self._start
        if returned or not self._start - HOLD <= now < self._end:
            at_reset = ahead <= CLOCK_SLACK and now >= self._end
            self._take(self._ids.cut(step, max(step.t - (now - self._end), self._source_t) if at_reset else step.t))
            self._source_t = step.t
            if now >= self._doubted_until and not at_reset:
                self._catch_up(now)
            else:
                self._turn_day(now, at_reset, returned)
        elif jump and abs(now - step.t - jump.offset) < SAME_CLOCK:
            self._take(self._ids.cut(step, step.t))
            self._take_back_within_today(jump.left_at, now, -ahead)
        elif ahead > (CLOCK_SLACK if step.visitors or step.settled else DRIFT):
            self._take(self._ids.cut(step, step.t))
            if ahead > 2 * SAME_CLOCK:
                self._jump = self._jump or ClockJump(self.today.t, self._ids.offset)
            self._ids.offset = now - step.t
            if ahead > CLOCK_SLACK:
                self._record_break(now)
        self._source_t = step.t

    def _take(self, step: Step, received: float | None = None) -> Recognised:
        verdicts = []
        if self._judge:
            models = self.models  # those of other floor points would find every walk strange
            self._judge.models = models if models and may_share_coordinates(models.floor, self._floor) else None
            self._judge.settings = self.settings.site.drawings
            verdicts = self._judge.update(step)
        self._recorder.record(step, verdicts, self.state)
        self.today.add(step, verdicts, received)
        if verdicts and (url := self.settings.site.web.public_url) and not self._recorder.fault:  # or it leads nowhere
            self.today.offer_codes(verdicts, url)
        self.track_count += len(step.ended)
        recognised: list[tuple[int, Drawing]] = []
        for verdict in verdicts:
            id = verdict.track_id
            recognised += [(id, drawing) for drawing in verdict.drawings[self._drawings_told.get(id, 0) :]]
            self._drawings_told[id] = len(verdict.drawings)
        for id in step.ended:
            self._drawings_told.pop(id, None)
        return recognised

    def _record_break(self, until: float) -> None:
        """Tell the store that the wall knows nothing of the time since its last step."""
        for state in (None, self.state):
            self._recorder.record(Step(until), state=state)

    def _turn_day(self, now: float, at_reset: bool, returned: bool) -> None:
        date, ended = date_of(now, self.settings.site.calendar), self.today.style
        jump = self._jump or ClockJump(self.today.t)
        if self._jump and jump.left_at < self._start and not at_reset:
            jump.days[ended.date] = self.today.day(), self._ids.offset
        known = [(ended.date, ended.ink) if ended.date < date else None, self._archive.last_ink(before=date)]
        self._last_ink = max(filter(None, known), key=lambda shown: shown[0], default=None)  # the disk may be behind
        again = jump.days.pop(date, None)
        by_the_jump = self._begin(date, now, at_reset) or again is not None
        self._jump = jump if by_the_jump and not at_reset and (returned or date > ended.date) else None
        if returned:
            self._take_back(jump)

    def _catch_up(self, now: float) -> None:
        """Leave a day from before all others, which only a clock that was far behind began."""
        wrong, date = self.today.style.date, date_of(now, self.settings.site.calendar)
        jump = ClockJump(now, days={wrong: (self.today.day(), self._ids.offset)})
        shown = self._archive.last_ink(before=date)
        self._last_ink, self._jump = shown if shown and shown[0] != wrong else None, None
        self._begin(date, now)
        self._take_back(jump)

    def _take_back(self, jump: ClockJump) -> None:
        """Whoever walked meanwhile is moved to today, at the time that it really was."""
        while jump.days:
            date, (day, offset) = jump.days.popitem()
            self._add_moved(day.published, self._ids.offset - offset)
            for wipe in day.moderation.clears:
                with suppress(Problem):  # a failing disk is the recorder's to report
                    self._archive.clear(self.today.style.date, wipe + self._ids.offset - offset)
            self._recorder.discard(date)
            log.warning("Only a wrong clock began %s, so that day is taken back.", date)

    def _take_back_within_today(self, left_at: float, now: float, lead: float) -> None:
        day, date, self._jump = self.today.day(), self.today.style.date, None
        late = {track.id for track in day.tracks if track.t[0] > left_at}
        try:
            self._archive.decide(date, [moderation.erasure(id) for id in late])
            for wipe in (t for t in day.moderation.clears if t > left_at):
                self._archive.undo_clear(date, wipe)
                self._archive.clear(date, wipe - lead)
        except Problem as problem:
            log.warning("The clock has returned, but today's times stay ahead of it. %s", problem)
            return
        kept = replace(day, tracks=[track for track in day.tracks if track.id not in late])
        self._show(replace(kept, moderation=self._recorder.moderation(date)), now)
        self._ids.offset -= lead
        self._record_break(now)
        self._add_moved((track for track in day.published if track.id in late), -lead)

    def _add_moved(self, tracks: Iterable[Track], seconds: float) -> None:
        for track in sorted(tracks, key=lambda track: track.t[-1]):
            moved = Track(self._ids.give_out_id(), track.t + seconds, track.xy)
            self._take(Step(self.today.t, settled=(moved,), ended=(moved.id,)))

    def _begin(self, date: dt.date, now: float, at_reset: bool = False) -> bool:
        """Open a day, and say whether it is new."""
        stored = self._recorder.resume(date, self._floor)
        later = None if stored.day or self._last_ink else self._archive.current()
        self._doubted_until = start_of(later, self.settings.site.calendar) if later and later > date else math.inf
        self._floor = self._floor or stored.floor
        style = stored.day.style if stored.day and self._keeps_colours(date) else self._style(date)
        day = stored.day or Day(style, Floor.around([]), moderation=self._recorder.moderation(date))
        t = max(now, stored.last_time + RESUME_GAP) if stored.last_time else now
        self._ids.begin_day(stored.highest_id)
        self._ids.offset = t - self._source_t
        self._set_bounds(date)
        self._recorder.show(style, self._floor)
        self._record_break(self._start if at_reset and not stored.day else t)
        self._show(replace(day, style=style, floor=self._floor or day.floor), t)
        if self._floor and not self._judge:
            self._new_judge(self._floor)
        log.info("%s: ink %s on %s.", date, style.ink, style.background)
        return stored.day is None

    def _show(self, day: Day, t: float) -> None:
        self.today = Today(day, self.settings.site.display, t)

    def _change_floor(self, floor: Floor, step: Step) -> None:
        """Under new floor points the wall shows only what is measured from now on. `step` is the first of that."""
        old, self._floor, style = self._floor, floor, self.today.style
        same = old is not None and same_coordinates(old, floor)
        reshaped = not (old and same and (old.outline, old.axes) == (floor.outline, floor.axes))
        if reshaped and self._ids.anyone_walking:  # a new judge could not go on with half a walk
            self._take(self._ids.cut(step if same else Step(step.t), self._source_t))
        self._recorder.show(style, floor)
        if reshaped:
            day = self._recorder.read(style.date, floor) or Day(style, floor)
            self._show(replace(day, style=style, floor=floor), self.today.t)
            self._new_judge(floor)

    def _new_judge(self, floor: Floor) -> None:
        """It knows the latest tracks on this floor, as if the wall had never stopped."""
        days = [self.today.day()]
        for date in islice(self._archive.dates_before(self.today.style.date), REMEMBERED_DAYS):
            if sum(len(day.tracks) for day in days) >= RING_TRACKS:
                break
            if day := self._recorder.read(date, floor):
                days.append(day)
        self._judge = Judge(floor, self.settings.site.drawings)
        for day in reversed(days):
            self._judge.remember(day.tracks, day.verdicts)

    def _keeps_colours(self, date: dt.date) -> bool:
        """Whether a stored day is over, or a palette that may be its own cannot be read."""
        return not self.settings.complete or next(self._archive.dates_before(), date) > date

    def _style(self, date: dt.date) -> DayStyle:
        stylist = Stylist(self.settings.site, self.settings.palettes)
        return stylist.style(date, stylist.background(date, self._last_ink))

    def _set_bounds(self, date: dt.date) -> None:
        self._start, self._end = (start_of(day, self.settings.site.calendar) for day in (date, date + ONE_DAY))
