"""KLT: corners on the object, followed from the last window into the next."""

from typing import NamedTuple

import cv2
import numpy as np

from workers.tracking.background import flow
from workers.tracking.colour.kernel import Ellipse
from workers.tracking.colour.window import Window

_MOST, _FEWEST = 14, 4
_CORE = 41  # cells a side, in which corners are sought
_RETURNS_WITHIN = 0.7  # cells, after following a corner there and back


class Drift(NamedTuple):
    place: complex  # of the object in the new window
    growth: float
    trust: float  # 0 to 1


class Features:
    def __init__(self, window: Window, projection: np.ndarray, shape: Ellipse) -> None:
        self._grey = window.yuv[..., 0].astype(np.uint8)
        corner = window.middle - _CORE // 2
        core = np.s_[corner : corner + _CORE, corner : corner + _CORE]
        # Corners in the background's colours would hold on to the background.
        mask = (shape.radius_squared(_CORE) < 1.2) & (projection[core] > 0.45)
        found = cv2.goodFeaturesToTrack(self._grey[core], _MOST, 0.03, 2.5, mask=mask.view(np.uint8))
        self._points = np.empty((0, 2), np.float32) if found is None else found[:, 0].astype(np.float32) + corner

    def follow(self, window: Window) -> Drift | None:
        if len(self._points) < _FEWEST:
            return None
        grey, old = window.yuv[..., 0].astype(np.uint8), self._points
        new, found, _ = flow(self._grey, grey, old, old)
        back, returned, _ = flow(grey, self._grey, new, new)
        kept = found & returned & (np.abs(back - old).max(axis=1) < _RETURNS_WITHIN)
        if kept.sum() < _FEWEST:
            return None
        before, after = (points[kept].view(np.complex64).ravel() for points in (old, new))
        # The least-squares similarity; how badly it fits says whether the corners lie on one rigid thing.
        spread, moved = before - before.mean(), after - after.mean()
        change = complex(np.vdot(spread, moved) / np.vdot(spread, spread))
        misfit = float(np.abs(moved - change * spread).mean())
        middle = window.middle * (1 + 1j)
        place = complex(after.mean() + change * (middle - before.mean()) - middle)
        return Drift(place, abs(change), int(kept.sum()) / _MOST / (1 + (misfit / 0.3) ** 2))
