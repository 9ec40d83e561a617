"""Where the camera and its target are, from late video and readings."""
