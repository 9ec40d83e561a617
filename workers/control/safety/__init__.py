"""The gate that every drive passes, and what it goes by: limits, the sun, the video and the picture's answer."""
