"""Who gets each message, and what a restarted worker is told first. Both runners go by this."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from workers.model.messages.operator import Command, Resume, Stop
from workers.model.stage import Message, Role

# One of each serves all the cameras.
SITE_ROLES = (Role.DETECTION, Role.CUES, Role.TARGETING, Role.RECORDING, Role.ALERTS, Role.PAGE, Role.WINDOW)


class WorkerId(NamedTuple):
    camera: str  # empty for a role of the whole site, or a camera that has no name
    role: Role

    @classmethod
    def of(cls, camera: str, role: Role) -> WorkerId:
        return cls("" if role in SITE_ROLES else camera, role)


WINDOW = WorkerId("", Role.WINDOW)


def signed(message: Message, sender: WorkerId) -> Message:
    """What a camera's worker says is about that camera."""
    return replace(message, camera_name=sender.camera) if sender.camera else message


def concerns(message: Message, worker: WorkerId) -> bool:
    return worker.role in message.TO and (not message.camera_name or worker.camera in ("", message.camera_name))


def receivers(message: Message, sender: WorkerId, workers: Iterable[WorkerId]) -> list[WorkerId]:
    return [worker for worker in workers if worker != sender and concerns(message, worker)]


class Router:
    """It must see every command from the operator, and every message that is RETAINED."""

    def __init__(self, workers: Iterable[WorkerId]) -> None:
        self._workers = tuple(workers)
        self._retained: dict[tuple[str, type[Message]], tuple[WorkerId, Message]] = {}  # oldest first
        self._held: set[WorkerId] = set()  # controls whose camera the operator has taken

    def route(self, message: Message, sender: WorkerId) -> list[WorkerId]:
        targets = receivers(message, sender, self._workers)
        if message.RETAINED:
            self._retained.pop(key := (message.camera_name, type(message)), None)
            self._retained[key] = sender, message
        if isinstance(message, Resume):
            self._held.difference_update(targets)
        elif isinstance(message, Command) and message.takes_camera:
            self._held.update(worker for worker in targets if worker.role is Role.CONTROL)
        return targets

    def retained_for(self, worker: WorkerId) -> list[Message]:
        """The newest of each kind that it sent or was sent, oldest first.

        A control that stalled may never have read the command that took its camera, so that is said again.
        """
        messages = [
            message for sender, message in self._retained.values() if sender == worker or concerns(message, worker)
        ]
        return [*messages, Stop()] if worker in self._held else messages
