"""The error that users are meant to read, and how long a refused login is left alone."""


class BadInput(Exception):
    """Something the user gave cannot be used. The text names the cause, and never holds a password."""


def login_retry_s(has_worked: bool) -> float:
    """Many cameras lock the account at the fifth refusal. One that is starting up may refuse even the right login."""
    return 30.0 if has_worked else 3600.0
