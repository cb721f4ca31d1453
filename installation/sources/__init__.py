"""Cameras and footage."""
