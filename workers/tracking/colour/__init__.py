"""Follows any object that the operator boxes, by its colours."""
