"""Holds what the operator has boxed when it is no flier: a car, say, which the stages made for the sky would lose."""

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.tracking.classify.evidence import DETECTED
from workers.tracking.colour.adaptive import AdaptiveMeanShift
from workers.tracking.picture import GreyPyramid
from workers.tracking.track import Source, TrackState

LEAST_SIDE_PX = 28.0  # a smaller box has too few colours of its own


class BoxedThing:
    """The colour tracker places the track, unless and until the detector sees a flier there."""

    def __init__(self, track: TrackState, frame: Frame, box: Box) -> None:
        self.track, self._tracker = track, AdaptiveMeanShift(frame, box)

    @staticmethod
    def suits(track: TrackState, box: Box) -> bool:
        return min(box.w, box.h) >= LEAST_SIDE_PX and not track.shape.strength

    @property
    def is_flier(self) -> bool:
        return self.track.evidence.looks >= 2 and self.track.evidence.detected >= DETECTED

    def locate(self, frame: Frame, grey: GreyPyramid, warp: np.ndarray) -> None:
        if sighting := self._tracker.update(frame, warp):
            self.track.take_box(sighting.box, grey, frame.time_s, Source(sighting.source))
