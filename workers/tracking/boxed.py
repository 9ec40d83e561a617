"""Holds what the operator has boxed when it is no flier: a car, say, which the stages made for the sky would lose."""

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.tracking.colour.adaptive import AdaptiveMeanShift
from workers.tracking.contact import Contact
from workers.tracking.picture import Grey

LEAST_SIDE_PX = 28.0  # a smaller box has too few colours of its own
FLIER = 0.6


class BoxedThing:
    """The colour tracker places the contact, unless and until the detector sees a flier there."""

    def __init__(self, contact: Contact, frame: Frame, box: Box) -> None:
        self.contact, self._tracker = contact, AdaptiveMeanShift(frame, box)

    @staticmethod
    def suits(contact: Contact, box: Box) -> bool:
        return min(box.w, box.h) >= LEAST_SIDE_PX and not contact.stands_clear

    @property
    def is_flier(self) -> bool:
        return self.contact.evidence.looks >= 2 and self.contact.evidence.flier >= FLIER

    def locate(self, frame: Frame, grey: Grey, warp: np.ndarray) -> None:
        self.contact.sought_s = frame.time_s
        if sighting := self._tracker.update(frame, warp):
            self.contact.place_at(sighting.box, grey, frame.time_s, sighting.source)
