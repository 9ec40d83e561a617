"""A few earlier pictures, kept to tell a flier from the scenery that it passes in front of."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from workers.tracking.picture import STILL, GreyPyramid, carry, stretch

KEPT = 7
EVERY_S = 0.25
_SLACK = np.ones((3, 3), np.uint8)


@dataclass(slots=True)
class Past:
    """An earlier frame, and the way from it to the newest."""

    time_s: float
    grey: GreyPyramid
    places: dict[int, complex]  # where each track was: by id for a detection request, and by number in FrameHistory
    warp: np.ndarray

    def carry(self, warp: np.ndarray) -> None:
        self.warp = warp @ self.warp


@dataclass(frozen=True, slots=True)
class Difference:
    """The newest picture less an earlier one. It stands in for a GreyPyramid, and shows only what has arrived since."""

    now: GreyPyramid
    then: Past
    ghost: complex  # where the object was then, which differs too

    def patch(self, centre: complex, step_px: float, side: int) -> np.ndarray:
        back = np.linalg.inv(self.then.warp)
        now = self.now.patch(centre, step_px, side)
        then = self.then.grey.patch(carry(back, centre), step_px * abs(stretch(back, centre)), side)
        now -= np.median(now[::4, ::4] - then[::4, ::4])  # a change of exposure
        # A pixel of slack either way, or every edge in the scenery would show.
        return np.maximum(np.maximum(now - cv2.dilate(then, _SLACK), cv2.erode(then, _SLACK) - now), 0)

    def holds_something(self, place: complex, length: float) -> bool:
        """Whether the picture has changed much more at this place than round it."""
        change = self.patch(place, max(1.0, length / 12), 24)
        within = change[6:18, 6:18]
        return bool(within.mean() > 0.5 + 2 * (change.sum() - within.sum()) / (change.size - within.size))


class FrameHistory:
    def __init__(self) -> None:
        self._pasts: deque[Past] = deque(maxlen=KEPT)

    def carry(self, warp: np.ndarray) -> None:
        if warp is not STILL:
            for past in self._pasts:
                past.carry(warp)

    def keep(self, grey: GreyPyramid, time_s: float, places: dict[int, complex]) -> None:
        if not self._pasts or time_s - self._pasts[-1].time_s >= EVERY_S:
            self._pasts.append(Past(time_s, grey, places, STILL))

    def without(self, number: int, place: complex, clear_px: float, grey: GreyPyramid) -> Difference | None:
        """What has arrived at `place` since that track was last elsewhere. None if it has been there all along."""
        for past in reversed(self._pasts):
            was = past.places.get(number)
            if was is not None and abs(carry(past.warp, was) - place) > clear_px:
                earlier = carry(np.linalg.inv(past.warp), place)
                comparable = past.grey.holds(earlier) and 0.8 < abs(stretch(past.warp, earlier)) < 1.25
                return Difference(grey, past, carry(past.warp, was)) if comparable else None
        return None
