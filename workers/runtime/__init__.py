"""Wires the stages together, in processes or on a virtual clock."""
