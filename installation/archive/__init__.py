"""Days on disk, and track files."""
