"""The running wall: its threads, the day's step, health and shutdown."""
