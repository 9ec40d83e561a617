"""The error that users are meant to read."""


class BadInput(Exception):
    """Something the user gave cannot be used. The text names the cause, and never holds a password."""
