"""Records several cameras as one session: the first at its top, and each other in a folder inside it."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.messages.control import ControlStatus
from workers.model.messages.health import Notice
from workers.model.messages.operator import Mark, Reject, SetRecording, UseCamera, UseSite
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.stage import Message, Stage
from workers.recording.format.folder import camera_folder

RETRY_S = 3.0
_FOR_ALL = FrameReady | TrackingReport | ControlStatus | Notice | Reject | SetRecording


class SiteRecorder:
    """`open_recorder` takes a camera, a folder and whether to carry on in it. Every part holds every sighting."""

    def __init__(
        self, cameras: Sequence[str], open_recorder: Callable[[str, Path, bool], Stage], folder: Path, resume: bool
    ) -> None:
        self._first, *self._others = cameras
        self._open_recorder, self._folder = open_recorder, folder
        self._recorders = {self._first: open_recorder(self._first, folder, resume)}
        self._statuses: dict[str, RecordingStatus] = {}
        self._standing_orders: dict[tuple[str, type[Message]], Message] = {}
        self._retry_s = -math.inf

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        opened, outbox, due = self._open_others(now_s), list[Message](), False
        for camera, recorder in self._recorders.items():
            missed = self._standing_orders.values() if camera in opened else ()
            for said in recorder.step(now_s, [each for m in (*missed, *inbox) if (each := _as_for(camera, m))]):
                if isinstance(said, RecordingStatus):
                    self._statuses[camera], due = said, due or camera == self._first
                elif camera == self._first:
                    outbox.append(said)
        for message in inbox:
            if isinstance(message, UseSite | UseCamera | SetRecording):
                self._standing_orders[message.camera_name, type(message)] = message
        if due and (folder := Path(self._statuses[self._first].folder)) != self._folder:
            self._folder = folder  # the old one was removed
            for camera in self._recorders.keys() - {self._first}:
                self._recorders.pop(camera).close()
        return [*outbox, self._status()] if due else outbox

    def close(self) -> None:
        for recorder in self._recorders.values():
            recorder.close()

    def _open_others(self, now_s: float) -> list[str]:
        missing = [camera for camera in self._others if camera not in self._recorders and now_s >= self._retry_s]
        for camera in missing:
            try:
                self._recorders[camera] = self._open_recorder(camera, camera_folder(self._folder, camera), True)
            except (BadInput, OSError) as problem:
                self._statuses[camera], self._retry_s = RecordingStatus(now_s, "", text=str(problem)), now_s + RETRY_S
        return missing

    def _status(self) -> RecordingStatus:
        first, parts = self._statuses[self._first], self._statuses.items()
        troubles = [(camera, each.text) for camera, each in parts if each.text and not each.standby]
        status = replace(
            first,
            last_write_s=max((each.last_write_s for _, each in parts if each.last_write_s is not None), default=None),
            bytes_per_s=sum(each.bytes_per_s for _, each in parts),
        )
        if not troubles or (first.text and not first.standby):
            return status
        return replace(status, text="{}: {}".format(*troubles[0]), standby=False)


def _as_for(camera: str, message: Message) -> Message | None:
    if message.camera_name in ("", camera) or isinstance(message, _FOR_ALL):
        return message
    return replace(message, frame=None) if isinstance(message, Mark) else None
