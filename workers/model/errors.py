"""The error that users are meant to read, and how long a refused login is left alone."""

from collections.abc import Collection


class BadInput(Exception):
    """Something the user gave cannot be used. The text names the cause, and never holds a password."""


def check_known(kind: str, known: Collection[str], *names: str) -> None:
    for name in names:
        if name not in known:
            raise BadInput(f"There is no {kind} {name!r}. Choose from {', '.join(known)}.")


def login_retry_s(has_worked: bool) -> float:
    """Many cameras lock the account at the fifth refusal. One that is starting up may refuse even the right login."""
    return 30.0 if has_worked else 3600.0
