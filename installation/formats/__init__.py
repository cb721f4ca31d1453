"""Track files and verdict files."""
