"""Targeting for a whole site: which tracks are one object, where it is, what it claims to be, and who should look."""
