"""TUIO, Augmenta and OSC."""
