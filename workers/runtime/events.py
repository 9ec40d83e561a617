"""What a station with no window prints: sentences for a person, and JSON lines for another program."""

import time
from collections.abc import Iterable, Iterator

import msgspec

from workers.control.camera_link import CONNECTING_S
from workers.model.messages.control import ControlStatus
from workers.model.messages.health import Notice
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import Track, TrackingReport
from workers.model.messages.video import VideoStatus
from workers.model.overlay import iso_text
from workers.model.stage import Message


class Commentary:
    """Says each change once, and with `several` cameras says whose it is."""

    def __init__(self, several: bool = False) -> None:
        self._several = several
        self._printed = {("", "recording"): ""}
        self._first_s: float | None = None

    def lines(self, messages: Iterable[Message]) -> Iterator[str]:
        for message in messages:
            whose = f"{message.camera_name}: " if self._several and message.camera_name else ""
            if isinstance(message, Notice):
                yield whose + message.text
            for topic, text in self._states(message):
                if self._printed.get((whose, topic)) != text:
                    self._printed[whose, topic] = text
                    yield whose + (text or "Recording.")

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
    """A `track` event for each frame that control acted on, a `notice` for each notice, and `video` on each change.

    A drone whose place is known has a `position` five times a second.
    """

    def __init__(self) -> None:
        self._reports: dict[tuple[str, int], TrackingReport] = {}
        self._statuses: dict[tuple[str, int], ControlStatus] = {}

    def lines(self, messages: Iterable[Message]) -> Iterator[str]:
        for message in messages:
            for event in _positions(message) if isinstance(message, Situation) else [self._event(message)]:
                if event:
                    yield msgspec.json.encode(event).decode()

    def _event(self, message: Message) -> dict[str, object] | None:
        match message:
            case Notice():
                said = _stamped("notice", message.time_s, tone=message.tone, text=message.text, track=message.track)
                return said | {"camera_name": message.camera_name or None}
            case VideoStatus():
                said = _stamped("video", message.time_s, connected=message.connected, text=message.text)
                return said | {"camera_name": message.camera_name}
            case TrackingReport(frame=frame):
                self._reports[message.camera_name, frame] = message
            case ControlStatus(frame=int(frame)):
                self._statuses[message.camera_name, frame] = message
            case _:
                return None
        # The two come from different processes, in either order.
        report, status = self._reports.get(key := (message.camera_name, frame)), self._statuses.get(key)
        for waiting in (self._reports, self._statuses):
            if len(waiting) > 256:
                del waiting[next(iter(waiting))]
        return _track_event(report, status) if report and status else None


def _stamped(event: str, time_s: float, **fields: object) -> dict[str, object]:
    return {"event": event, "utc": iso_text(time_s + time.time() - time.monotonic()), **fields}


def _track_event(report: TrackingReport, status: ControlStatus) -> dict[str, object]:
    return _stamped(
        "track",
        report.time_s,
        camera_name=report.camera_name,
        frame=report.frame,
        mode=status.mode,
        followed=report.followed,
        target=status.target,
        camera=status.pose,
        tracks=[_described(track) for track in report.tracks],
    )


def _positions(situation: Situation) -> Iterator[dict[str, object]]:
    for item in situation.objects:
        if item.confirmed and item.position:
            yield _stamped(
                "position", situation.time_s, track=item.number, **item.position.fields, claim=item.claim or None
            )


def _described(track: Track) -> dict[str, object]:
    return {
        "number": track.number,
        "standing": track.status,
        "observed": track.observed,
        "box": [round(value, 1) for value in msgspec.structs.astuple(track.box)],
        "confidence": round(track.confidence, 3),
    }
