"""A running station, as the window sees it."""
