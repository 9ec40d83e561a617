"""Pointing and calibration, judged from the simulator's truth."""
