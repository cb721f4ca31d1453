"""Tells a drawing from a walk, and an unusual track from an everyday one."""
