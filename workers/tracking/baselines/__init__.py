"""Published trackers, to compare with."""
