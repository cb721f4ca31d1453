"""A clock that moves only when a test says so: `monkeypatch.setattr(clock, "source", SetClock())`."""

from dataclasses import dataclass


@dataclass
class SetClock:
    unix: float = 1_799_053_200.0  # Monday, 4 January 2027, 09:00 UTC
    steady: float = 1000.0

    def time(self):
        return self.unix

    def monotonic(self):
        return self.steady

    def sleep(self, seconds):
        self.unix, self.steady = self.unix + seconds, self.steady + seconds
