"""What the two colour trackers have in common."""

from typing import NamedTuple, Protocol

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.tracking.picture import STILL


class ColourFix(NamedTuple):
    box: Box
    confidence: float  # 0 to 1
    source: str  # "meanshift", or "search" for a find after a loss


class ColourTracker(Protocol):
    def update(self, frame: Frame, warp: np.ndarray = STILL) -> ColourFix | None:
        """None while the object is lost. `warp` is how the camera's own turning moved the picture, if that is known."""
