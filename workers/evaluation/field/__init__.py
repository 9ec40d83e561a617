"""Faults that users of similar tools have met, each as a trial in the simulator. The tests run their short forms."""
