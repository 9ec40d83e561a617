"""The experiments of the mean-shift thesis."""
