"""Sources, detectors and the tracker, joined."""
