"""Turns frames and detections into numbered tracks."""
