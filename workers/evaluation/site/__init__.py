"""Trials of a whole site: cues, positions and pairing."""
