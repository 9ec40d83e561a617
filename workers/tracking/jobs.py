"""Work for the networks, and the budgets that bound it."""

from workers.model.geometry import Box
from workers.model.messages.detection import DetectionJob

SAVED_S = 0.2  # so that a slow camera gets as much looked at as a fast one


class Budget:
    """It accrues with the video's time, and only a little can be saved up."""

    def __init__(self) -> None:
        self._left = 0.0
        self._time_s: float | None = None

    def earn(self, time_s: float, per_s: float) -> None:
        passed_s = SAVED_S if self._time_s is None else max(time_s - self._time_s, 0.0)
        self._left, self._time_s = min(SAVED_S * per_s, self._left + passed_s * per_s), time_s

    @property
    def spent(self) -> bool:
        return self._left <= 0

    def spend(self, amount: float) -> None:
        self._left -= amount


def job_for(network: str, region: Box, scale: float, floor: float) -> DetectionJob:
    width, height = (max(2, 2 * round(length * scale / 2)) for length in (region.w, region.h))
    return DetectionJob(network, region, (width, height), floor)
