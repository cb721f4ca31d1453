"""Goes as soon as its last two users are free to change."""

from installation.sensing.sensors import Sensors

__all__ = ["Sensors"]
