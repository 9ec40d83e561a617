"""Checks that the camera does as it is told, by its readings and by the picture."""

import math
from collections import deque
from enum import Enum, auto

from workers.control.estimation.motors import PAN, TILT
from workers.control.estimation.process_model import CameraModel
from workers.model.driver import Reading
from workers.model.geometry import Motion

WINDOW_S = 1.3
LATEST_S = 0.6  # the longest that a witness is given to show a move
LEAST_TOLD_DEG = 0.6
LEAST_GUESSED_DEG = 2.0  # a preset's slowest steps may lie in a dead zone
WITNESS_GAP_S = 0.45


class Verdict(Enum):
    UNKNOWN = auto()
    MOVING = auto()
    STUCK = auto()
    REVERSED = auto()


class _Witness:
    """Angles of one axis over the last moments, for as long as they have come without a gap."""

    def __init__(self) -> None:
        self._angles: deque[tuple[float, float]] = deque()

    def add(self, time_s: float, angle_deg: float) -> None:
        if self._angles and time_s - self._angles[-1][0] > WITNESS_GAP_S:
            self._angles.clear()
        self._angles.append((time_s, angle_deg))
        while len(self._angles) > 1 and self._angles[1][0] < time_s - WINDOW_S:
            self._angles.popleft()

    def shift(self, time_s: float, by_deg: float) -> None:
        self.add(time_s, by_deg + (self._angles[-1][1] if self._angles else 0.0))

    def forget(self) -> None:
        self._angles.clear()

    def covers(self, now_s: float) -> bool:
        fresh = bool(self._angles) and self._angles[-1][0] > now_s - LATEST_S - 0.2
        return fresh and self._angles[-1][0] - self._angles[0][0] > WINDOW_S - 0.1

    @property
    def range_deg(self) -> float:
        angles = [angle for _, angle in self._angles] or [0.0]
        return max(angles) - min(angles)

    @property
    def net_deg(self) -> float:
        return self._angles[-1][1] - self._angles[0][1] if self._angles else 0.0


class MotionFaultMonitor:
    def __init__(self, camera: CameraModel) -> None:
        self.camera = camera
        self._readings, self._pictures = (_Witness(), _Witness()), (_Witness(), _Witness())

    def on_reading(self, reading: Reading) -> None:
        for witness, angle_deg in zip(self._readings, (reading.pan_deg, reading.tilt_deg), strict=True):
            if angle_deg is not None and math.isfinite(angle_deg):
                witness.add(reading.time_s, angle_deg)

    def see(self, time_s: float, motion: Motion | None, pixel_deg: float) -> None:
        if motion is None or self.camera.mount.moves:  # a carrier moves the picture whatever the motors do
            for witness in self._pictures:
                witness.forget()
            return
        self._pictures[PAN].shift(time_s, -motion.dx * pixel_deg)
        self._pictures[TILT].shift(time_s, motion.dy * pixel_deg)

    def told_deg(self, axis: int, start_s: float, end_s: float) -> float:
        speed_table = self.camera.speed_tables[axis]
        spans = self.camera.commands.spans(start_s, end_s)
        return sum(length_s * speed_table.signed(speed_table.nominal, steps[axis]) for length_s, steps in spans)

    def judge(self, axis: int, now_s: float, delay_s: float, fov_deg: float) -> Verdict:
        readings, picture = self._readings[axis], self._pictures[axis]
        latest_s = max(LATEST_S, delay_s + 0.2)
        told_deg = self.told_deg(axis, now_s - WINDOW_S, now_s - min(latest_s, WINDOW_S - 0.3))
        if self._reversed(axis, now_s, delay_s, fov_deg):
            return Verdict.REVERSED
        least_deg = LEAST_TOLD_DEG if self.camera.calibration.calibrated else LEAST_GUESSED_DEG
        # Readings get the smaller share, since their degrees may be far from true ones.
        reach_deg = min(max(abs(told_deg), least_deg), 5.0)
        if readings.range_deg > max(0.08, 0.03 * reach_deg) or picture.range_deg > 0.2 * reach_deg:
            return Verdict.MOVING
        witnessed = readings.covers(now_s) or picture.covers(now_s)
        return Verdict.STUCK if witnessed and abs(told_deg) > least_deg else Verdict.UNKNOWN

    def _reversed(self, axis: int, now_s: float, delay_s: float, fov_deg: float) -> bool:
        """Told to go one way only, for as long as could show, the picture went the other."""
        went_deg = self._pictures[axis].net_deg
        if self.camera.calibration.calibrated or abs(went_deg) < max(0.05 * fov_deg, 0.5):
            return False
        speed_table = self.camera.speed_tables[axis]
        spans = self.camera.commands.spans(now_s - WINDOW_S - max(1.0, 2 * delay_s), now_s)
        told = [length_s * speed_table.signed(speed_table.nominal, steps[axis]) * went_deg for length_s, steps in spans]
        against, along = -sum(part for part in told if part < 0), sum(part for part in told if part > 0)
        return against > 0.25 * went_deg**2 and along < 0.03 * went_deg**2
