"""Writes, reads and exports sessions."""
