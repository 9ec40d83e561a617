"""From a session on disk to frames, tracks and a timeline."""
