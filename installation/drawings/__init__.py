"""Which stretches of a track are drawings."""
