"""Trackers on labelled clips."""
