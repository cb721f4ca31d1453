"""Telling a drawing from a walk, and the unusual from the usual."""
