"""The `evader` command and its window."""
