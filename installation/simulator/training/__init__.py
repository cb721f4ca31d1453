"""Made-up pictures of people in every kind of view, light and place, from which the detector's network learns."""
