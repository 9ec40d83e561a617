"""The base of the profiles that hold one object at a time."""

import math
from abc import abstractmethod

from msgspec.structs import replace

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Priorities, Track, TrackStatus, TrackUpdate
from workers.model.site import Site
from workers.tracking.picture import inside
from workers.tracking.stage import PICK_REACH_PX, TrackingStage

DISMISSED_LIFE_S = 1.0  # unseen for this long, a track that was let go makes room for the next object


class SingleTracker(TrackingStage):
    """A profile fills in `start` and `see`, and calls `observe` in each frame in which it finds its object."""

    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self.track: Track | None = None  # as last observed

    @abstractmethod
    def start(self, frame: Frame, box: Box) -> None:
        """Learn the object that the operator has boxed in this frame, which may be a few frames old."""

    def observe(self, frame: Frame, box: Box, source: str, confidence: float) -> None:
        number = self.track.number if self.track else self.new_number()
        self.track = Track(number, box, TrackStatus.CONFIRMED, True, source, float(confidence), frame.time_s)

    def prioritise(self, before: Priorities) -> None:
        if self.track and self.track.number in self.priorities.ignored:
            self.track = None

    def pick(self, pick: Pick, frame: Frame) -> int | None:
        box = pick.box
        if box is None and pick.point and math.isfinite(sum(pick.point)):
            if self.track and self.track.box.contains(pick.point, PICK_REACH_PX):
                return self.track.number
            box = Box.around(pick.point, PICK_REACH_PX, PICK_REACH_PX)
        if box is None or (box := inside(box, frame.size)) is None:
            return None
        self.start(frame, box)
        self.track = Track(self.new_number(), box, TrackStatus.CONFIRMED, True, "operator", 1.0, frame.time_s)
        return self.track.number

    def report(self, frame: Frame) -> TrackUpdate:
        track = self.track
        if track and track.number in self.priorities.dismissed and frame.time_s - track.seen_s > DISMISSED_LIFE_S:
            track = self.track = None
        tracks = (replace(track, observed=track.seen_s == frame.time_s),) if track else ()
        return TrackUpdate(frame.number, frame.time_s, frame.size, tracks)
