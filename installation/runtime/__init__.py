"""The running installation: threads, health and shutdown."""
