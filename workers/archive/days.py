"""Days as people type them."""

from contextlib import suppress
from datetime import date, timedelta

from workers.model.errors import BadInput

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def read_day(text: str | None, today: date) -> date | None:
    """None for no text. A weekday is the last one before today."""
    if not (word := (text or "").strip().lower().removeprefix("last ")):
        return None
    if word in ("today", "yesterday"):
        return today - timedelta(word == "yesterday")
    for index, name in enumerate(WEEKDAYS):
        if word in (name, name[:3]):
            return today - timedelta((today.weekday() - index) % 7 or 7)
    with suppress(ValueError):
        if 1970 < (day := date.fromisoformat(word)).year < 3000:
            return day
    raise BadInput(f"{text!r} is not a day: give one such as 2027-01-15, Tuesday or yesterday.")
