"""The `evader evaluate` commands."""
