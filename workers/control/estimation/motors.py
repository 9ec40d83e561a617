"""What the motors were told, and how fast each of their steps is thought to be."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from workers.model.camera import CameraCalibration, Table
from workers.model.driver import Capabilities, Drive

PAN, TILT, ZOOM = AXES = 0, 1, 2
STILL = Drive()
KEPT_S = 6.0
LONG_AGO_S = -1e6

Steps = tuple[int, int, int]


class SpeedTable:
    """The speed steps of one axis. The calibration's speeds are corrected by a gain at each of a few rungs."""

    def __init__(self, table: Table, top_step: int, sign: int = 1, most_rungs: int = 16) -> None:
        listed_steps, listed_speeds = np.array(table or ((0, 0),), float).T
        self.top_step = min(top_step, max(1, int(listed_steps[-1]))) if table else 0
        self.sign = sign
        steps = np.arange(self.top_step + 1)
        self.nominal = np.where(steps > 0, np.interp(steps, listed_steps, listed_speeds), 0.0)
        self.rungs = np.unique(np.geomspace(1, max(1, self.top_step), most_rungs).round())
        self.shares = np.array([np.interp(steps, self.rungs, unit) for unit in np.eye(len(self.rungs))]).T
        self._per_gain = self.shares * self.nominal[:, None]

    def per_gain(self, step: int) -> np.ndarray:
        """How the signed speed of this step depends on each rung's gain."""
        return self._per_gain[min(abs(step), self.top_step)] * (self.sign if step > 0 else -self.sign)

    def speeds(self, gains: np.ndarray) -> np.ndarray:
        """Of steps 0, 1, 2 and so on, without their sign."""
        return self._per_gain @ gains

    def signed(self, speeds: np.ndarray, step: int) -> float:
        return float(speeds[min(abs(step), self.top_step)]) * (self.sign if step > 0 else -self.sign)

    def nearest(self, speeds: np.ndarray, rate: float) -> int:
        """The signed step whose speed is closest to `rate`."""
        return int(np.abs(speeds - abs(rate)).argmin()) * (self.sign if rate > 0 else -self.sign)


def speed_tables_of(
    calibration: CameraCalibration, capabilities: Capabilities
) -> tuple[SpeedTable, SpeedTable, SpeedTable]:
    return (
        SpeedTable(calibration.pan.speeds, capabilities.pan_steps, calibration.pan.sign),
        SpeedTable(calibration.tilt.speeds, capabilities.tilt_steps, calibration.tilt.sign),
        SpeedTable(calibration.zoom_speeds, capabilities.zoom_steps, most_rungs=4),
    )


def slowest(speeds: np.ndarray) -> float:
    """The least speed that moves at all."""
    moving = speeds[speeds > 0]
    return float(moving.min()) if len(moving) else 0.0


class Commands:
    """The last few seconds of commands, as they left for the camera."""

    def __init__(self) -> None:
        self._times_s = [LONG_AGO_S]
        self._steps: list[Steps] = [(0, 0, 0)]

    def add(self, time_s: float, drive: Drive) -> None:
        steps = drive.pan, drive.tilt, drive.zoom
        if steps == self._steps[-1]:
            return
        self._times_s.append(max(time_s, self._times_s[-1]))
        self._steps.append(steps)
        old = bisect_right(self._times_s, time_s - KEPT_S) - 1
        del self._times_s[1:old], self._steps[1:old]

    @property
    def changed_s(self) -> float:
        return self._times_s[-1]

    @property
    def in_force(self) -> Steps:
        return self._steps[-1]

    def spans(self, start_s: float, end_s: float) -> Iterator[tuple[float, Steps]]:
        """The length and steps of each stretch between two moments."""
        index = bisect_right(self._times_s, start_s)
        while start_s < end_s:
            until_s = min(end_s, self._times_s[index]) if index < len(self._times_s) else end_s
            if until_s > start_s:
                yield until_s - start_s, self._steps[index - 1]
            start_s, index = until_s, index + 1

    def still_since(self, time_s: float) -> bool:
        return self._times_s[-1] <= time_s and not any(self._steps[-1])
