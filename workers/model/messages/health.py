"""What any worker may tell the operator."""

from enum import StrEnum, auto

from workers.model.stage import STATUS_READERS, Message, Role


class Tone(StrEnum):
    INFO = auto()
    SIGHTING = auto()  # these three are alarms, each with its own sound
    LOSS = auto()
    FAULT = auto()


class Notice(Message, frozen=True):
    """Sent once when something happens, not for as long as it lasts."""

    TO = (Role.RECORDING, Role.ALERTS, Role.WINDOW)

    time_s: float
    tone: Tone
    text: str
    track: int | None = None


class MountStatus(Message, frozen=True):
    """Sent when the picture shows that the mount has moved, and when it no longer does."""

    TO = STATUS_READERS
    RETAINED = True

    fault: str


class AlertedTracks(Message, frozen=True):
    """Alerts' note to its successor, so that a restart neither repeats a sighting nor misses its retraction."""

    RETAINED = True

    tracks: tuple[tuple[int, float], ...]  # each with the time of its sighting


class Begin(Message, frozen=True):
    """The other workers are ready, so video may start without its first frames going unseen."""

    TO = (Role.CAPTURE,)
    RETAINED = True
