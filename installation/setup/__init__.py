"""What a technician does once: a site folder, calibration and checks."""
