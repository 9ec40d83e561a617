"""A mount that moves: its attitude over time, and the way between its angles and the world's."""

import math
from bisect import bisect_right

import numpy as np

from workers.model.driver import Carrier
from workers.model.geometry import Bearing, Pose, wrap_deg

KEPT_S = 3.0
FITTED_S = 0.2
STEADY_DEG = 0.3
FARTHEST_GUESS_S = 0.35


class Mount:
    """Until telemetry arrives the mount is fixed and level, and its angles are the world's."""

    def __init__(self) -> None:
        self._times_s: list[float] = []
        self._attitudes: list[np.ndarray] = []  # yaw (not wrapped), pitch, roll
        self._trend: np.ndarray | None = None

    @property
    def moves(self) -> bool:
        return bool(self._times_s)

    @property
    def steady(self) -> bool:
        """Fixed, or on a carrier that has lately stood still."""
        return not self.moves or bool(np.ptp(self._attitudes, axis=0).max() < STEADY_DEG)

    def add(self, carrier: Carrier) -> None:
        attitude = np.array([carrier.yaw_deg, carrier.pitch_deg, carrier.roll_deg])
        if not np.isfinite(attitude).all() or (self.moves and carrier.time_s <= self._times_s[-1]):
            return
        if self.moves:
            attitude[0] = self._attitudes[-1][0] + wrap_deg(attitude[0] - self._attitudes[-1][0])
        self._times_s.append(carrier.time_s)
        self._attitudes.append(attitude)
        old = bisect_right(self._times_s, carrier.time_s - KEPT_S)
        del self._times_s[:old], self._attitudes[:old]
        self._trend = None

    def to_world(self, pose: Pose, time_s: float) -> Pose:
        """The pan of the result is not wrapped: it keeps count of turns, as that of `pose` does."""
        if not self.moves:
            return pose
        yaw_deg, body = self._body(time_s)
        axes = pose.axes() @ body
        sight = Bearing.of(*axes[2].tolist())
        roll_deg = math.degrees(math.atan2(-axes[0, 1], axes[1, 1]))
        return Pose(near(sight.pan_deg, pose.pan_deg + yaw_deg), sight.tilt_deg, pose.fov_deg, roll_deg)

    def from_world(self, bearing: Bearing, time_s: float) -> Bearing:
        if not self.moves:
            return bearing
        yaw_deg, body = self._body(time_s)
        turned = Bearing.of(*(body @ bearing.vector).tolist())
        return Bearing(near(turned.pan_deg, bearing.pan_deg - yaw_deg), turned.tilt_deg)

    def _body(self, time_s: float) -> tuple[float, np.ndarray]:
        yaw_deg, pitch_deg, roll_deg = self._attitude(time_s).tolist()
        return yaw_deg, Pose(yaw_deg, pitch_deg, roll_deg=roll_deg).axes()

    def _attitude(self, time_s: float) -> np.ndarray:
        index = bisect_right(self._times_s, time_s)
        if index == 0 or len(self._times_s) < 4:
            return self._attitudes[max(0, index - 1)]
        if index == len(self._times_s):
            ahead_s = min(time_s - self._times_s[-1], FARTHEST_GUESS_S)
            return np.array([ahead_s**2, ahead_s, 1.0]) @ self._fitted_trend()
        start_s, end_s = self._times_s[index - 1 : index + 1]
        start, end = self._attitudes[index - 1 : index + 1]
        return start + (end - start) * (time_s - start_s) / (end_s - start_s)

    def _fitted_trend(self) -> np.ndarray:
        if self._trend is None:
            first = min(bisect_right(self._times_s, self._times_s[-1] - FITTED_S), len(self._times_s) - 4)
            ages_s = np.array(self._times_s[first:]) - self._times_s[-1]
            self._trend = np.linalg.lstsq(np.vander(ages_s, 3), np.array(self._attitudes[first:]))[0]
        return self._trend


def near(angle_deg: float, other_deg: float) -> float:
    """The same direction as `angle_deg`, within half a turn of `other_deg`."""
    return other_deg + wrap_deg(angle_deg - other_deg)
