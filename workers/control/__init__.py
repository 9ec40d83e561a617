"""Points the camera. The only layer that commands it."""
