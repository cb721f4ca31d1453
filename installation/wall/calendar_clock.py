"""The time by which a wall with real cameras keeps its days: the system's, once that can be believed."""

import logging

from installation import clock

log = logging.getLogger(__name__)

SMALL_CORRECTION = 1.0  # time servers make these all day
DOUBT_SECONDS = 15.0  # a slip at the keyboard or a bad answer from a time server is put right within this


class CalendarClock:
    """Runs steadily on when the system's clock is set, and follows only if that stays as it was set."""

    def __init__(self, start: float | None = None) -> None:
        """`start` is the Unix time that it shows now, if not the system's."""
        self._shift = 0.0 if start is None else start - clock.unix()
        self._offset = self._doubted_offset = self._system_offset()
        self._doubted_since = clock.steady()

    def at(self, moment: float) -> float:
        """The Unix time of a recent `moment` by `clock.steady`."""
        return moment + self._offset

    def synchronise(self) -> None:
        offset = self._system_offset()
        if abs(offset - self._doubted_offset) > SMALL_CORRECTION:
            self._doubted_since = clock.steady()
        self._doubted_offset = offset
        if abs(offset - self._offset) <= SMALL_CORRECTION:
            self._offset = offset
        elif clock.steady() - self._doubted_since >= DOUBT_SECONDS:
            log.info("The system's clock was set by %+.0f s, and the wall follows it.", offset - self._offset)
            self._offset = offset

    def _system_offset(self) -> float:
        return clock.unix() + self._shift - clock.steady()
