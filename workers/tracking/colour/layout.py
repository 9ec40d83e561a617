"""Where on the object its colours lie. A histogram alone cannot tell a red robot from a red wall."""

import cv2
import numpy as np

from workers.tracking.colour.kernel import Ellipse
from workers.tracking.colour.window import Window, odd

_KEPT = 45  # cells a side
_MARGIN = 1.15  # the outline is part of the look
_RATE = 0.12
_CHANNEL_WEIGHTS = np.diag([1.0, 2.0, 2.0])  # chroma varies less than luma, and tells more


def _middle(picture: np.ndarray, w: int, h: int) -> np.ndarray:
    top, left = (len(picture) - h) // 2, (len(picture) - w) // 2
    return picture[top : top + h, left : left + w]


class Layout:
    def __init__(self, window: Window) -> None:
        self._look = _middle(window.yuv, _KEPT, _KEPT).copy()

    def learn(self, window: Window, trust: float) -> None:
        self._look += trust * _RATE * (_middle(window.yuv, _KEPT, _KEPT) - self._look)

    def match(self, window: Window, shape: Ellipse) -> np.ndarray:
        """For each cell, the normalised correlation of the look with what is centred there."""
        w, h = (min(odd(_MARGIN * side), _KEPT) for side in (shape.w, shape.h))
        picture, look = (cv2.transform(yuv - 128, _CHANNEL_WEIGHTS) for yuv in (window.yuv, _middle(self._look, w, h)))
        scores = cv2.matchTemplate(picture, look, cv2.TM_CCOEFF_NORMED)
        return cv2.copyMakeBorder(scores, h // 2, h // 2, w // 2, w // 2, cv2.BORDER_CONSTANT)
