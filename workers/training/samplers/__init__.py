"""Endless supplies of batches, one for each kind of network."""
