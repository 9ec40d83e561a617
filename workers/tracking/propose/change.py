"""Proposes small things that stand where the scenery had nothing, once the camera's own motion is taken out."""

import math

import cv2
import numpy as np

from workers.tracking.picture import STILL, GreyPyramid, carry, shrunk

MOST_PIXELS = 600_000
MEMORY_S = 1.5
MARGIN = 1.6  # times the detail that was there before
LEAST_CONTRAST, DISTINCT_CONTRAST = 2, 4  # grey levels
MOST_PROPOSALS = 6
CELL = 16
_SPREAD = np.ones((3, 3), np.uint8)


class ChangeDetector:
    """Remembers how much fine detail each place has had. Waving trees and water have much, so they propose little."""

    def __init__(self) -> None:
        self._memory: np.ndarray | None = None
        self._last: np.ndarray = np.zeros((0, 0), np.uint8)
        self._warp = STILL
        self._time_s = 0.0

    def carry(self, warp: np.ndarray) -> None:
        self._warp = warp @ self._warp

    def propose(self, grey: GreyPyramid, time_s: float) -> list[tuple[complex, bool]]:
        """Places, strongest first, and whether each is more than noise could be.

        In the first picture, whatever stands clear of its surroundings is new.
        """
        step = grey.step_for(MOST_PIXELS)
        picture = grey.level(step)
        detail = cv2.absdiff(cv2.GaussianBlur(picture, (3, 3), 0), cv2.blur(picture, (11, 11)))
        spread = cv2.dilate(detail, _SPREAD)
        if self._memory is None or self._memory.shape != detail.shape:
            known = cv2.blur(spread, (21, 21))
            known = cv2.add(known, known)
            self._memory, self._warp = spread.astype(np.float32), STILL
        else:
            known = self._recall(self._memory, step, grey)
            rate = 1 - math.exp(-max(time_s - self._time_s, 0.0) / MEMORY_S)
            cv2.accumulateWeighted(spread, self._memory, rate)
        self._last, self._time_s = spread, time_s
        excess = cv2.addWeighted(detail, 1.0, known, -MARGIN, 0.0)
        return [((point + 0.5 + 0.5j) * step, most >= DISTINCT_CONTRAST) for point, most in _strongest(excess)]

    def _recall(self, memory: np.ndarray, step: int, grey: GreyPyramid) -> np.ndarray:
        corners = (0j, complex(*grey.size))
        if max(abs(carry(self._warp, corner) - corner) for corner in corners) < step / 2:
            return cv2.convertScaleAbs(memory)
        # What has just come into view is unknown, and an overlay stays where it was in the picture.
        moved = cv2.warpPerspective(
            cv2.convertScaleAbs(memory),
            shrunk(self._warp, step),
            memory.shape[::-1],
            dst=self._last.copy(),
            flags=cv2.INTER_NEAREST,
            borderMode=cv2.BORDER_TRANSPARENT,
        )
        self._memory, self._warp = moved.astype(np.float32), STILL
        return cv2.max(moved, self._last)


def _strongest(excess: np.ndarray) -> list[tuple[complex, float]]:
    points = []
    for _ in range(MOST_PROPOSALS):
        _, most, _, (x, y) = cv2.minMaxLoc(excess)
        if most < LEAST_CONTRAST:
            break
        points.append((complex(x, y), most))
        excess[max(0, y - CELL) : y + CELL, max(0, x - CELL) : x + CELL] = 0
    return points
