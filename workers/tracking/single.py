"""The base of the profiles that hold one object at a time."""

import math
from abc import abstractmethod

from msgspec.structs import replace

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box
from workers.model.messages.control import Release
from workers.model.messages.operator import GoHome, HandBack, Pick, Reject
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.site import Site
from workers.model.stage import Message
from workers.tracking.picture import inside
from workers.tracking.stage import PICK_REACH_PX, TrackingStage


class SingleTracker(TrackingStage):
    """A profile fills in `start` and `see`, and calls `observe` in each frame in which it finds its object."""

    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self.track: Track | None = None  # as last observed
        self.following = False

    @abstractmethod
    def start(self, frame: Frame, box: Box) -> None:
        """Learn the object that the operator has boxed in this frame, which may be a few frames old."""

    def observe(self, frame: Frame, box: Box, source: str, confidence: float) -> None:
        number = self.track.number if self.track else self.new_number()
        self.track = Track(number, box, TrackStatus.CONFIRMED, True, source, float(confidence), frame.time_s)

    def drop(self) -> None:
        self.track, self.following = None, False

    def on_command(self, message: Message, frame: Frame) -> None:
        number = self.track.number if self.track else None
        match message:
            case Pick():
                self._pick(message, self.frames.get(message.frame) or frame)
            case HandBack():
                self.following = number is not None and message.track == number
            case GoHome():
                self.drop()
            case Release(track=track) | Reject(track=track, undo=False) if track == number:
                self.drop()

    def _pick(self, pick: Pick, frame: Frame) -> None:
        box = pick.box
        if box is None and pick.point and math.isfinite(sum(pick.point)):
            if self.track and self.track.box.contains(pick.point, PICK_REACH_PX):
                self.following = True
                return
            box = Box.around(pick.point, PICK_REACH_PX, PICK_REACH_PX)
        if box and (box := inside(box, frame.size)):
            self.drop()
            self.start(frame, box)
            self.observe(frame, box, "operator", 1.0)
            self.following = True

    def report(self, frame: Frame) -> TrackingReport:
        if self.track is None:
            return TrackingReport(frame.number, frame.time_s, frame.size)
        track = replace(self.track, observed=self.track.seen_s == frame.time_s)
        return TrackingReport(
            frame.number, frame.time_s, frame.size, (track,), track.number if self.following else None
        )
