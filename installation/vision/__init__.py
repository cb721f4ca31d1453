"""Finding people in a frame, and their place on the floor."""
