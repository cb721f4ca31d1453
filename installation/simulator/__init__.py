"""A simulated atrium seen from above: the demo, and the tracker's test of every hardship."""

from installation.simulator.scenarios import LONG_STAND, SCENARIOS, SPELL, UPSET, Scenario
from installation.simulator.simulation import Atrium

__all__ = ["LONG_STAND", "SCENARIOS", "SPELL", "UPSET", "Atrium", "Scenario"]
