"""From a source to the day: steps come in, and are dated, judged, recorded and queued for the screen."""
