"""Tracking of recorded video: clips, hindsight and track files."""
