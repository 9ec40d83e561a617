"""What every profile shares: which frame to take, the exchange with detection, and when the report leaves."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from workers.model.frame import Frame, Frames
from workers.model.geometry import Pose
from workers.model.messages.control import PoseForecast
from workers.model.messages.detection import Detection, DetectionJob, DetectionRequest, DetectionResult
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import Pick, UseSite
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message

ANSWER_TIMEOUT_S = 2.0
PICK_REACH_PX = 40.0

Found = Sequence[Sequence[Detection]]  # for each look


@dataclass(frozen=True, slots=True)
class _Question:
    frame: Frame
    asked_s: float


class TrackingStage(ABC):
    """A profile fills in `see`, `obey` and `report`, and `ask` and `learn` if it uses a detector."""

    def __init__(self, site: Site, frames: Frames) -> None:
        self.site = site
        self.frames = frames
        self.forecast: PoseForecast | None = None
        self.searched_s: float | None = None
        self._frame: Frame | None = None
        self._number = 0
        self._notices: list[Message] = []
        self._commands: list[Message] = []
        self._question: _Question | None = None
        self._unreported = False
        # On a virtual clock answers take no time, and a report can include them. One slow answer ends that.
        self._answers_are_instant = True

    @abstractmethod
    def see(self, frame: Frame) -> None:
        """Move on to this frame."""

    @abstractmethod
    def on_command(self, message: Message, frame: Frame) -> None:
        """Act on a message from the operator or control, or on our last report before a restart."""

    @abstractmethod
    def report(self, frame: Frame) -> TrackingReport:
        """What is known of the newest frame."""

    def ask(self, frame: Frame) -> Sequence[DetectionJob]:
        """What detection should look at in the newest frame. Called whenever detection is free."""
        return ()

    def learn(self, found: Found) -> None:
        """Take the answer to the last `ask`, which may be about an older frame by now."""
        raise NotImplementedError

    @property
    def newest(self) -> Frame:
        assert self._frame
        return self._frame

    @property
    def examined(self) -> Frame:
        """During `learn`, the frame that the answer is about."""
        assert self._question
        return self._question.frame

    def new_number(self) -> int:
        self._number += 1
        return self._number

    def announce(self, time_s: float, tone: Tone, text: str, track: int | None = None) -> None:
        self._notices.append(Notice(time_s, tone, text, track))

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        newest = None
        for message in inbox:
            match message:
                case FrameReady():
                    newest = message
                case DetectionResult():
                    self._take_answer(message, now_s)
                case PoseForecast():
                    self.forecast = message if message.poses and all(map(_possible, message.poses)) else None
                case UseSite():
                    self.site = message.site
                case TrackingReport():  # our own last one, from before a restart
                    self._number = max([self._number, message.numbered, *(track.number for track in message.tracks)])
                    self._commands.append(message)
                case _:
                    self._commands.append(message)
        if self._question and now_s != self._question.asked_s:
            self._answers_are_instant = False
            if now_s - self._question.asked_s > ANSWER_TIMEOUT_S:
                self._question = None
        if newest and (frame := self.frames.get(newest.frame)):
            self._frame, self._unreported = frame, True
            self.see(frame)
        return [] if self._frame is None else self._act(self._frame, now_s)

    def _take_answer(self, answer: DetectionResult, now_s: float) -> None:
        if self._question is None or answer.frame != self._question.frame.number:
            return
        self._answers_are_instant &= now_s == self._question.asked_s
        sound = [[one for one in found if _sound(one)] for found in answer.found or ()]
        # An answer of nothing but nonsense does not say that the sky is empty.
        if answer.found is not None and (any(sound) or not any(answer.found)):
            self.searched_s = self._question.frame.time_s
            self.learn(sound)
        self._question = None

    def _act(self, frame: Frame, now_s: float) -> list[Message]:
        for command in self._commands:
            if not isinstance(command, Pick) or command.box is None or command.box.usable:
                self.on_command(command, frame)
        self._commands.clear()
        outbox: list[Message] = []
        if self._unreported and self._question is None and (looks := self.ask(frame)):
            self._question = _Question(frame, now_s)
            outbox.append(DetectionRequest(frame.number, frame.time_s, tuple(looks)))
        if self._unreported and not (self._question and self._answers_are_instant):
            self._unreported = False
            outbox.append(replace(self.report(frame), searched_s=self.searched_s, numbered=self._number))
        outbox += self._notices
        self._notices.clear()
        return outbox

    def close(self) -> None:
        self._frame = None


def _possible(pose: Pose) -> bool:
    return math.isfinite(pose.pan_deg + pose.tilt_deg + pose.roll_deg) and 0 < pose.fov_deg < 180


def _sound(detection: Detection) -> bool:
    return detection.box.usable and 0 <= detection.drone <= 1 and 0 <= detection.other <= 1
