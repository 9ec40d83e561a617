"""How a track is found again in each frame."""
