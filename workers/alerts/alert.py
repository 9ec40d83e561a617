"""One thing to tell people, and who can be told."""

import uuid
from typing import Literal, Protocol

from msgspec import Struct, field

Kind = Literal["sighting", "position", "retraction", "fault", "cleared", "heartbeat", "test"]


class Alert(Struct, frozen=True):
    kind: Kind
    utc_s: float
    title: str  # never a user's words: some services take a title as markup, whatever they are told
    text: str
    details: dict[str, str | int | float | None] = {}  # for programs
    picture: bytes = b""  # JPEG
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # the same on every try


class Receiver(Protocol):
    name: str  # safe to show
    key: str  # names its queue on the disk

    @property
    def reachable(self) -> bool:
        """False only if it is known, without sending, to be out of reach."""

    def send(self, alert: Alert) -> bool:
        """Whether it was accepted. This may block for seconds."""

    def close(self) -> None: ...
