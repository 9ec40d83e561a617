"""What a stage and a message are. Both runners rely on this and nothing else."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import ClassVar, Protocol

from msgspec import Struct


class Role(StrEnum):
    CAPTURE = auto()
    DETECTION = auto()
    TRACKING = auto()
    CUES = auto()  # listens to broadcasts that say where something flies
    TARGETING = auto()
    CONTROL = auto()
    GUARD = auto()
    RECORDING = auto()
    MOUNT = auto()  # checks that a fixed mount has not moved
    ALERTS = auto()
    PAGE = auto()  # serves the browser page
    WINDOW = auto()  # whatever runs the station: the window, or `evader run`


STATUS_READERS = (Role.ALERTS, Role.PAGE, Role.WINDOW)  # they tell people how the station is doing


class Message(Struct, frozen=True, tag=True, kw_only=True):
    """Times are seconds on the station's monotonic clock. Fields hold plain Python numbers, never NumPy's."""

    TO: ClassVar[tuple[Role, ...]] = ()  # who receives it; its sender never does
    RETAINED: ClassVar[bool] = False  # a restarted worker is first given the newest one that it sent or was sent

    camera_name: str = ""  # the one that it is about; empty for all. The runner fills it in for a camera's worker


class Stage(Protocol):
    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        """Take all that arrived since the last step, oldest first, and return what to send.

        It is called when messages arrive and also at the worker's own pace, so `inbox` may be empty, and it may be
        called several times with one `now_s`.
        """

    def close(self) -> None: ...
