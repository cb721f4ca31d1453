"""The public pages as text, for the live server and for a static site alike."""
