"""What every profile shares: which frame to take, the exchange with detection, and when the update leaves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from workers.model.frame import Frame, Frames
from workers.model.messages.control import PoseForecast
from workers.model.messages.detection import Detection, DetectionJob, DetectionRequest, DetectionResult, EarlierFrame
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import Pick, UseSite
from workers.model.messages.tracking import Priorities, Track, TrackUpdate
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message

ANSWER_TIMEOUT_S = 2.0
PICK_REACH_PX = 40.0

Found = Sequence[Sequence[Detection]]  # for each job


@dataclass(frozen=True, slots=True)
class _Question:
    id: int
    frame: Frame
    asked_s: float


class TrackingStage(ABC):
    """A profile fills in `see`, `pick` and `report`, and `ask` and `learn` if it uses a detector.

    It chooses no target: it reads `priorities`, and may act on a change in `prioritise`.
    """

    def __init__(self, site: Site, frames: Frames) -> None:
        self.site = site
        self.frames = frames
        self.forecast: PoseForecast | None = None
        self.priorities = Priorities()
        self.searched_s: float | None = None
        self._frame: Frame | None = None
        self._number = self._request_id = 0
        self._notices: list[Message] = []
        self._picks: list[Pick] = []
        self._picked: int | None = None
        self._before_restart: TrackUpdate | None = None
        self._question: _Question | None = None
        self._unreported = False
        # On a virtual clock answers take no time, and a report can include them. One slow answer ends that.
        self._answers_are_instant = True

    @abstractmethod
    def see(self, frame: Frame) -> None:
        """Move on to this frame."""

    @abstractmethod
    def pick(self, pick: Pick, frame: Frame) -> int | None:
        """Confirm the track that the operator means, or start one, and give its number.

        `frame` is the one that they saw, or the newest if that has gone.
        """

    @abstractmethod
    def report(self, frame: Frame) -> TrackUpdate:
        """What is known of the newest frame."""

    def prioritise(self, before: Priorities) -> None:  # noqa: B027
        """Called when `priorities` has changed."""

    def resume(self, followed: Track, frame: Frame) -> None:  # noqa: B027
        """This track was followed before a restart. If it is found again, it should get its number back."""

    def ask(self, frame: Frame) -> Sequence[DetectionJob]:
        """What detection should look at in the newest frame. Called whenever detection is free."""
        return ()

    def earlier_frame(self) -> EarlierFrame | None:
        """What the newest frame should be compared with, for networks that take the change."""
        return None

    def learn(self, found: Found) -> None:
        """Take the answer to the last `ask`, which may be about an older frame by now.

        Tracks may have been renumbered since, so a profile must not remember by number which track a job was for.
        """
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
                    self.forecast = message if message.usable else None
                case UseSite():
                    self.site = message.site
                case Priorities() if message != self.priorities:
                    before, self.priorities = self.priorities, message
                    self.prioritise(before)
                case Pick() if message.box is None or message.box.usable:
                    self._picks.append(message)
                case TrackUpdate():  # our own last one
                    self._number, self._before_restart = max(self._number, message.numbered), message
        if self._question and now_s != self._question.asked_s:
            self._answers_are_instant = False
            if now_s - self._question.asked_s > ANSWER_TIMEOUT_S:
                self._question = None
        if newest and (frame := self.frames.get(newest.frame)):
            self._frame, self._unreported = frame, True
            self.see(frame)
        return [] if self._frame is None else self._act(self._frame, now_s)

    def _take_answer(self, answer: DetectionResult, now_s: float) -> None:
        if self._question is None or (answer.request_id, answer.frame) != (self._question.id, self.examined.number):
            return
        self._answers_are_instant &= now_s == self._question.asked_s
        sound = [[one for one in found if _sound(one)] for found in answer.found or ()]
        # An answer of nothing but nonsense does not say that the sky is empty.
        if answer.found is not None and (any(sound) or not any(answer.found)):
            self.searched_s = self._question.frame.time_s
            self.learn(sound)
        self._question = None

    def _act(self, frame: Frame, now_s: float) -> list[Message]:
        for track in self._before_restart.tracks if self._before_restart else ():
            if track.number == self.priorities.followed:
                self.resume(track, frame)
        for pick in self._picks:
            self._picked = self.pick(pick, self.frames.get(pick.frame) or frame) or self._picked
        self._before_restart, self._picks = None, []
        outbox: list[Message] = []
        if self._unreported and self._question is None and (jobs := self.ask(frame)):
            self._request_id += 1
            self._question = _Question(self._request_id, frame, now_s)
            outbox.append(
                DetectionRequest(frame.number, frame.time_s, tuple(jobs), self._request_id, self.earlier_frame())
            )
        if self._unreported and not (self._question and self._answers_are_instant):
            update = self.report(frame)
            outbox.append(replace(update, searched_s=self.searched_s, numbered=self._number, pick=self._picked))
            self._unreported, self._picked = False, None
        outbox += self._notices
        self._notices.clear()
        return outbox

    def close(self) -> None:
        self._frame = None


def _sound(detection: Detection) -> bool:
    return detection.box.usable and 0 <= detection.drone <= 1 and 0 <= detection.other <= 1
