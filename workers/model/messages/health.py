"""What any worker may tell the operator."""

from enum import StrEnum, auto

from workers.model.stage import Message, Role


class Tone(StrEnum):
    INFO = auto()
    SIGHTING = auto()  # these three are alarms, each with its own sound
    LOSS = auto()
    FAULT = auto()


class Notice(Message, frozen=True):
    """Sent once when something happens, not for as long as it lasts."""

    TO = (Role.RECORDING, Role.WINDOW)

    time_s: float
    tone: Tone
    text: str
    track: int | None = None


class Begin(Message, frozen=True):
    """The other workers are ready, so video may start without its first frames going unseen."""

    TO = (Role.CAPTURE,)
    RETAINED = True
