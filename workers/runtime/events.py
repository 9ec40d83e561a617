"""What a station with no window prints: sentences for a person, and JSON lines for another program."""

import time
from collections.abc import Iterable, Iterator

import msgspec

from workers.control.camera_link import CONNECTING_S
from workers.model.messages.control import ControlStatus
from workers.model.messages.health import Notice
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import Track, TrackingReport
from workers.model.messages.video import VideoStatus
from workers.model.overlay import utc_text
from workers.model.stage import Message


class Commentary:
    """Says each change once."""

    def __init__(self) -> None:
        self._printed = {"recording": ""}
        self._first_s: float | None = None

    def lines(self, messages: Iterable[Message]) -> Iterator[str]:
        for message in messages:
            if isinstance(message, Notice):
                yield message.text
            for topic, text in self._states(message):
                if self._printed.get(topic) != text:
                    self._printed[topic] = text
                    yield text or "Recording."

    def _states(self, message: Message) -> Iterator[tuple[str, str]]:
        match message:
            case VideoStatus(ended=False):
                yield "video", message.explanation or "Video is arriving."
            case RecordingStatus(standby=False):
                yield "recording", message.text and f"NOT RECORDING: {message.text}"
            case ControlStatus():
                self._first_s = self._first_s or message.time_s
                yield "mode", message.mode.upper()
                if message.link_up:
                    yield "link", "The control link is up."
                elif message.link_up is False and message.time_s - self._first_s > CONNECTING_S:
                    yield "link", "The control link is down."


class Events:
    """A `track` event for each frame that control acted on, a `notice` for each notice, and `video` on each change."""

    def __init__(self, camera_name: str) -> None:
        self._camera_name = camera_name
        self._reports: dict[int, TrackingReport] = {}
        self._statuses: dict[int, ControlStatus] = {}

    def lines(self, messages: Iterable[Message]) -> Iterator[str]:
        for message in messages:
            if event := self._event(message):
                yield msgspec.json.encode(event).decode()

    def _event(self, message: Message) -> dict[str, object] | None:
        match message:
            case Notice():
                return _stamped("notice", message.time_s, tone=message.tone, text=message.text, track=message.track)
            case VideoStatus():
                return _stamped("video", message.time_s, connected=message.connected, text=message.text)
            case TrackingReport(frame=frame):
                self._reports[frame] = message
            case ControlStatus(frame=int(frame)):
                self._statuses[frame] = message
            case _:
                return None
        # The two come from different processes, in either order.
        report, status = self._reports.get(frame), self._statuses.get(frame)
        for waiting in (self._reports, self._statuses):
            if len(waiting) > 64:
                del waiting[min(waiting)]
        return _track_event(self._camera_name, report, status) if report and status else None


def _stamped(event: str, time_s: float, **fields: object) -> dict[str, object]:
    utc = utc_text(time_s + time.time() - time.monotonic()).replace(" UTC", "Z").replace(" ", "T")
    return {"event": event, "utc": utc, **fields}


def _track_event(camera_name: str, report: TrackingReport, status: ControlStatus) -> dict[str, object]:
    return _stamped(
        "track",
        report.time_s,
        camera_name=camera_name,
        frame=report.frame,
        mode=status.mode,
        followed=report.followed,
        target=status.target,
        camera=status.pose,
        tracks=[_described(track) for track in report.tracks],
    )


def _described(track: Track) -> dict[str, object]:
    return {
        "number": track.number,
        "standing": track.status,
        "observed": track.observed,
        "box": [round(value, 1) for value in msgspec.structs.astuple(track.box)],
        "confidence": round(track.confidence, 3),
    }
