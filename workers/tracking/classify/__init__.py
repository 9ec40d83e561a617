"""What a track is: the evidence, the looks that add to it, and the verdict."""
