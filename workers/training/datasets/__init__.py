"""Readers for the forms that labelled data comes in."""
