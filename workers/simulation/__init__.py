"""A drawn world and a camera that looks at it."""
