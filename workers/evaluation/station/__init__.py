"""Trials of the whole station, with all its processes."""
