"""Finds out why there is no picture, or why the camera does not move."""
