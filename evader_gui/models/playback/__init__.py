"""Going over what has been recorded, or over a video file."""
