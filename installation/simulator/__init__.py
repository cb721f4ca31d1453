"""A simulated atrium seen from above: the demo, and the tracker's test of every hardship."""

from installation.simulator.scenarios import LONG_STAND, SCENARIOS, SPELL, UPSET, Scenario
from installation.simulator.simulation import Atrium, open_demo, site_of, with_demo_calibration

__all__ = [
    "LONG_STAND",
    "SCENARIOS",
    "SPELL",
    "UPSET",
    "Atrium",
    "Scenario",
    "open_demo",
    "site_of",
    "with_demo_calibration",
]
