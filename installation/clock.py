"""The only reader of the system's time. Everything else is handed `t`."""

import time


def unix() -> float:
    """Seconds since 1970 by the system clock, which may be stepped either way."""
    return time.time()


def steady() -> float:
    """Seconds from an arbitrary start that never jump: for pacing, time-outs and latency."""
    return time.monotonic()
