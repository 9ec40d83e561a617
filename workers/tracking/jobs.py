"""Work for the networks, and the budgets that bound it."""

import math

from workers.model.geometry import Box
from workers.model.messages.detection import DetectionJob


class Budget:
    """It accrues with the video's time, up to what may be saved. The savings are kept for work with promise."""

    def __init__(self, most_saved: float) -> None:
        self._left = self._most = most_saved
        self._time_s = math.inf

    def earn(self, time_s: float, per_s: float) -> None:
        self._left, self._time_s = min(self._most, self._left + max(time_s - self._time_s, 0.0) * per_s), time_s

    def affords(self, promise: float = 1.0) -> bool:
        """Work with a promise of 1 may use all the savings, and work with none only what would overflow."""
        return self._left >= (1 - promise) * self._most

    def spend(self, amount: float) -> None:
        self._left -= amount


def job_for(network: str, region: Box, scale: float, floor: float) -> DetectionJob:
    width, height = (max(2, 2 * round(length * scale / 2)) for length in (region.w, region.h))
    return DetectionJob(network, region, (width, height), floor)
