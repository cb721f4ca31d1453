"""The public page and the console."""
