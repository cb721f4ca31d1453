"""Stills, prints, films and plots."""
