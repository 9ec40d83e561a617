"""Which object the camera attends to, and in which direction each object lies."""
