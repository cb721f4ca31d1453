"""Many days at a glance: counts, charts, a poster and a sheet of drawings."""
