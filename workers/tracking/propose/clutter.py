"""The memory of what turned out to be scenery or burned-in text, so that it costs no more looks."""

import cv2
import numpy as np

from workers.model.geometry import clamp
from workers.model.messages.tracking import TrackStatus
from workers.tracking.picture import FAR_PX, STILL, GreyPyramid, stretch
from workers.tracking.track import TrackState

MOST_PIECES = 200
LIFE_S = (1.0, 20.0)
LIFE_PX_S = 300.0  # large things are few, and so can be looked at again sooner
REJECTED_LIFE_S = 600.0

_PIECE = np.dtype([("place", complex), ("length", float), ("until_s", float), ("is_overlay", bool)])


class Clutter:
    def __init__(self) -> None:
        self._pieces = np.empty(0, _PIECE)

    def holds(self, place: complex, length: float) -> bool:
        """A bush is no reason to overlook something much smaller or larger in front of it."""
        lengths = self._pieces["length"]
        near = np.abs(self._pieces["place"] - place) < 0.5 * np.minimum(lengths, length) + 3
        return bool((near & (lengths < 2 * length) & (length < 2 * lengths)).any())

    def carry(self, warp: np.ndarray, grey: GreyPyramid, time_s: float) -> None:
        pieces = self._pieces = self._pieces[self._pieces["until_s"] > time_s]
        if warp is STILL or not (carried := ~pieces["is_overlay"]).any():
            return
        places = cv2.perspectiveTransform(pieces["place"][carried].view(float).reshape(1, -1, 2), warp)
        pieces["place"][carried] = places.clip(-FAR_PX, FAR_PX).view(complex).ravel()
        pieces["length"][carried] *= abs(stretch(warp, complex(*grey.size) / 2))

    def remember(self, track: TrackState, time_s: float) -> None:
        """Note a track that is being dropped, unless it flew or may be a hovering drone."""
        motion, rejected = track.evidence.motion, track.status is TrackStatus.IGNORED
        if motion.moved or track.evidence.looks < 2 or (track.verdict.flier > 0.1 and not rejected):
            return
        place = track.place_in_picture if motion.is_overlay else track.place
        life_s = REJECTED_LIFE_S if rejected else clamp(LIFE_PX_S / track.length, *LIFE_S)
        piece = place, track.length, time_s + life_s, motion.is_overlay
        self._pieces = np.append(self._pieces[1 - MOST_PIECES :], np.array([piece], _PIECE))
