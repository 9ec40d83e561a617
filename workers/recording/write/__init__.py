"""From messages and packets to a session on disk."""
