"""The networks, and the looks that they take at a frame."""
