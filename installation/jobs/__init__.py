"""The scheduler, the daily work and its process."""
