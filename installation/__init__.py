"""leave a trace: a camera follows visitors, and a wall draws their paths."""
