"""What a protocol supplies to the shared driver."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

from workers.control.drivers.schedule import TURN, ZOOM, Channel, Order
from workers.model.address import Address
from workers.model.driver import Capabilities, Carrier, Reading

Baud = Annotated[int, Meta(ge=300, le=4_000_000)]
Milliseconds = Annotated[float, Meta(ge=0, le=200)]  # longer, and a wish could lapse before its turn


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    """What may follow the `?` of an address. A preset can give other defaults."""

    model: str = ""
    interval_ms: Milliseconds = 35


class LinkFault(Exception):
    """The connection is of no more use. The text is for the operator."""

    def __init__(self, text: str, wait_s: float = 0.0) -> None:
        super().__init__(text)
        self.wait_s = wait_s  # before the next attempt


@dataclass(frozen=True, slots=True)
class Miss:
    """An order that must be sent again."""

    order: Order
    refused: bool  # False if it only went unacknowledged, and may well have been obeyed


@dataclass(frozen=True, slots=True)
class Obeyed:
    """A stop that the camera has acknowledged, and that would do harm if it were repeated."""

    order: Order


Heard = Reading | Carrier | Miss | Obeyed


class Connection[OptionsT: Options](ABC):
    """One open line to a camera. Making it may block; no other method does. Any may raise OSError or LinkFault."""

    OPTIONS: ClassVar[Any]
    CHANNELS: ClassVar[tuple[Channel, ...]] = (TURN, ZOOM)
    SILENCE_S: ClassVar[float] = 1.5

    def __init__(self, address: Address, options: OptionsT, handover: str) -> None:
        self.options = options
        self.handover = handover
        self.heard_s = -math.inf
        self.talkative = False  # it answers or speaks all the time, so that silence means a broken link
        self.obstacle = ""  # why it cannot be steered, although the line is open
        self.stream = ""

    @staticmethod
    @abstractmethod
    def capabilities(options: OptionsT) -> Capabilities: ...

    @abstractmethod
    def receive(self, now_s: float, looked_s: float) -> list[Heard]:
        """What has come since the last look."""

    @abstractmethod
    def ready(self, now_s: float) -> bool:
        """Whether the camera can take another order."""

    @abstractmethod
    def send(self, order: Order, now_s: float) -> float:
        """Returns when the camera will have it."""

    @abstractmethod
    def tend(self, now_s: float) -> None:
        """Send inquiries and other small talk. Orders have had their turn."""

    @abstractmethod
    def close(self) -> None: ...

    def release(self) -> None:
        """The last word to a camera that has been stopped for good. It may take a moment."""
        return

    def lock_focus(self, locked: bool) -> None:
        """For a protocol whose capabilities offer it."""
        return
