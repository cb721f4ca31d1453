"""The only reader of the system's time. Everything else is handed a time, or asks here, where a test can set it."""

import time
from typing import Protocol


class Clock(Protocol):
    def time(self) -> float: ...

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


source: Clock = time  # tests put a clock of their own here


def unix() -> float:
    """Seconds since 1970 by the system clock, which may be stepped either way."""
    return source.time()


def steady() -> float:
    """Seconds from an arbitrary start that never jump: for pacing, time-outs and latency."""
    return source.monotonic()


def sleep_until(moment: float) -> None:
    """`moment` is a time by `steady`."""
    source.sleep(max(moment - steady(), 0))
