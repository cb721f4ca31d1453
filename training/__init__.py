"""Makes the weights that ship in assets/. The wall never imports this."""
