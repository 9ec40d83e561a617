"""What the window knows and decides, with no Qt in it."""
