"""Measures a camera from its own picture."""
