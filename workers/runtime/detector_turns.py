"""Shares the time of one detector among a site's cameras. On the virtual clock it takes none, and there is no need."""

import math
from collections.abc import Callable, Mapping, Sequence, Set

from workers.model.frame import Frames, RecentFrames
from workers.model.messages.detection import DetectionRequest
from workers.model.stage import Message, Stage


class DetectorTurns:
    """Answers one request a step, so that a PTZ waits for one fixed camera at most. Step it often.

    Beside a PTZ, the fixed cameras have half the detector's time between them at most, however many they are.
    """

    def __init__(
        self, make_detection: Callable[[Mapping[str, Frames]], Stage], rings: Mapping[str, Frames], steered: Set[str]
    ) -> None:
        self._rings, self._steered = rings, steered
        self._kept = {camera: RecentFrames(2) for camera in rings}  # a request may wait for longer than a ring lasts
        self._detection = make_detection(self._kept)
        self._waiting: dict[str, DetectionRequest] = {}  # oldest first
        self._fixed_began_s: float | None = None
        self._fixed_due_s = -math.inf

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        if self._fixed_began_s is not None:
            self._fixed_due_s, self._fixed_began_s = now_s + (now_s - self._fixed_began_s), None
        for message in inbox:
            if isinstance(message, DetectionRequest):
                self._keep(message)
        fixed = [camera for camera in self._waiting if camera not in self._steered and now_s >= self._fixed_due_s]
        camera = next(iter([*fixed, *(camera for camera in self._waiting if camera in self._steered)]), None)
        if camera is None:
            return []
        if fixed and self._steered:
            self._fixed_began_s = now_s
        return self._detection.step(now_s, [self._waiting.pop(camera)])

    def close(self) -> None:
        self._detection.close()

    def _keep(self, request: DetectionRequest) -> None:
        camera = request.camera_name
        self._waiting[camera] = request
        for number in (request.frame, *([request.earlier.number] if request.earlier else [])):
            if frame := self._rings[camera].get(number):
                self._kept[camera].put(frame)
