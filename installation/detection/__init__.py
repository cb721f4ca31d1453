"""From one camera's frames to detections."""
