"""The last few grey squares round one small object, for the network that judges how its outline changes."""

import math
from collections import deque

import numpy as np

from workers.model.geometry import Box
from workers.model.messages.detection import SEQUENCE_FRAMES, SEQUENCE_SIDE_PX, DetectionJob
from workers.tracking.classify.motion import SAMPLE_S
from workers.tracking.picture import GreyPyramid

SHOWN_PX = 10.0  # longer things are shrunk to this
LONGEST_PX = 24.0  # from here on one picture says more
LONGEST_GAP_S = 0.3


class PatchBuffer:
    def __init__(self) -> None:
        self._squares: deque[bytes] = deque(maxlen=SEQUENCE_FRAMES)
        self._unjudged = 0
        self._added_s = -math.inf

    def add(self, grey: GreyPyramid, centre: complex, length_px: float, time_s: float) -> None:
        if time_s - self._added_s < SAMPLE_S or length_px > LONGEST_PX:
            return
        if time_s - self._added_s > LONGEST_GAP_S:
            self._squares.clear()
        square = grey.patch(centre, max(1.0, length_px / SHOWN_PX), SEQUENCE_SIDE_PX)
        self._squares.append(square.astype(np.uint8).tobytes())
        self._unjudged, self._added_s = self._unjudged + 1, time_s

    @property
    def ready(self) -> bool:
        """It is full, and half of it is new."""
        return len(self._squares) == SEQUENCE_FRAMES and self._unjudged >= SEQUENCE_FRAMES // 2

    def job(self, box: Box) -> DetectionJob:
        self._unjudged = 0
        return DetectionJob("sequence", box, (SEQUENCE_SIDE_PX, SEQUENCE_SIDE_PX), patches=b"".join(self._squares))
