"""The newest word from each worker of a running station."""

import math
from collections import deque
from collections.abc import Iterable, Mapping

from workers.model.messages.control import CalibrationStatus, ControlStatus
from workers.model.messages.health import MountStatus
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady, VideoStatus
from workers.model.stage import Message

STALE_S = 0.5
REPORT_WAIT_S = 0.07  # the longest that a frame is kept from the screen for the sake of its own boxes


class StationStatus:
    def __init__(self, started_s: float) -> None:
        self.started_s = started_s
        self.video: VideoStatus | None = None
        self.control: ControlStatus | None = None
        self.recording: RecordingStatus | None = None
        self.calibration: CalibrationStatus | None = None
        self.situation: Situation | None = None
        self.linked_once = False
        self.mount_fault = ""
        self.newest: FrameReady | None = None
        self.flowing_since_s = started_s  # when the video last came back
        self.record_asked_s = -math.inf  # when the operator last switched recording on
        self.reports: deque[TrackingReport] = deque(maxlen=8)
        self._unshown: deque[FrameReady] = deque(maxlen=8)

    def take(self, messages: Iterable[Message]) -> None:
        for message in messages:
            match message:
                case FrameReady():
                    if not self.flowing(message.time_s):
                        self.flowing_since_s = message.time_s
                    self.newest = message
                    self._unshown.append(message)
                case TrackingReport():
                    self.reports.append(message)
                case ControlStatus():
                    self.control = message
                    self.linked_once |= bool(message.link_up)
                case VideoStatus():
                    self.video = message
                case RecordingStatus():
                    self.recording = message
                case CalibrationStatus():
                    self.calibration = message
                case Situation():
                    self.situation = message
                case MountStatus():
                    self.mount_fault = message.fault

    def note_recording_asked(self, now_s: float) -> None:
        self.record_asked_s = now_s

    @property
    def report(self) -> TrackingReport | None:
        return self.reports[-1] if self.reports else None

    @property
    def ended(self) -> bool:
        return self.video is not None and self.video.ended

    def picture_age_s(self, now_s: float) -> float | None:
        return max(0.0, now_s - self.newest.time_s) if self.newest else None

    def flowing(self, now_s: float) -> bool:
        return self.newest is not None and now_s - self.newest.time_s < STALE_S

    def frame_due(self, now_s: float) -> int | None:
        """The newest frame to show, once: one that tracking has dealt with, or that has waited long enough."""
        due, tracked = None, self.report.frame if self.report else -1
        while self._unshown and (self._unshown[0].frame <= tracked or now_s - self._unshown[0].time_s > REPORT_WAIT_S):
            due = self._unshown.popleft().frame
        return due

    def report_for(self, frame: int, time_s: float) -> TrackingReport | None:
        """That frame's own report, or the last before it while that is fresh."""
        report = next((report for report in reversed(self.reports) if report.frame <= frame), None)
        return report if report and time_s - report.time_s < STALE_S else None


class SiteStatus:
    """A status for each camera. `steerable` names them all, in the site's order."""

    def __init__(self, steerable: Mapping[str, bool], started_s: float) -> None:
        self.steerable = steerable
        self.cameras = {name: StationStatus(started_s) for name in steerable}
        self.first = next(iter(self.cameras.values()))

    def take(self, messages: Iterable[Message]) -> None:
        for message in messages:
            for name, status in self.cameras.items():
                if message.camera_name in ("", name):
                    status.take([message])

    def of(self, camera: str) -> StationStatus:
        return self.cameras.get(camera, self.first)

    @property
    def reports(self) -> list[TrackingReport]:
        """The newest from each camera."""
        return [status.report for status in self.cameras.values() if status.report]

    def named(self, text: str, camera: str) -> str:
        """It says which camera only where there are several."""
        return f"{camera}: {text}" if camera and len(self.cameras) > 1 else text
