"""The days on disk, with what curators have decided about them."""
