"""KLT: corners on the object, followed from the last window into the next."""

from typing import NamedTuple

import cv2
import numpy as np

from workers.tracking.background import flow
from workers.tracking.colour.window import Window, middle_of

_MOST, _PLENTY, _FEWEST = 14, 9, 4
_AGREE_WITHIN = 0.5  # cells


class Drift(NamedTuple):
    place: complex  # of the object in the new window
    growth: float
    trust: float  # 0 to 1


def corners(window: Window, mask: np.ndarray) -> np.ndarray:
    """`mask` covers the middle of the window. Each window is centred on the object, so corners last for several."""
    grey = middle_of(window.grey, len(mask), len(mask))
    found = cv2.goodFeaturesToTrack(grey, _MOST, 0.03, 2.5, mask=mask.view(np.uint8))
    return np.empty((0, 2), np.float32) if found is None else found[:, 0] + np.float32(window.middle - len(mask) // 2)


def follow(before: np.ndarray, after: Window, points: np.ndarray) -> Drift | None:
    """`before` is the last window's grey. None unless enough corners move as one rigid thing."""
    if len(points) < _FEWEST:
        return None
    moved, found = flow(before, after.grey, points, points)
    if found.sum() < _FEWEST:
        return None
    old, new = points[found] - after.middle, moved[found] - after.middle
    similarity, agreed = cv2.estimateAffinePartial2D(
        old, new, ransacReprojThreshold=_AGREE_WITHIN, maxIters=20, refineIters=2
    )
    if similarity is None or (agreeing := cv2.countNonZero(agreed)) < _FEWEST:
        return None
    return Drift(
        complex(*similarity[:, 2]), abs(complex(*similarity[:, 0])), agreeing / len(points) * min(agreeing / _PLENTY, 1)
    )
