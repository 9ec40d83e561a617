"""The last few seconds of motion, three ways: as commanded, as the picture showed it, and as the camera reported it."""

import math
from bisect import bisect_right
from collections.abc import Callable

from workers.control.estimation.motors import PAN, TILT, ZOOM
from workers.control.estimation.observation import Observation
from workers.control.estimation.process_model import CameraModel

KEPT_S = 5.0
GAP_S = 0.45


class Series:
    """One quantity over time, for as long as it has come without a gap."""

    def __init__(self) -> None:
        self._times_s: list[float] = []
        self._values: list[float] = []

    def add(self, time_s: float, value: float) -> None:
        if self._times_s and time_s - self._times_s[-1] > GAP_S:
            self.forget()
        self._times_s.append(time_s)
        self._values.append(value)
        old = max(0, bisect_right(self._times_s, time_s - KEPT_S) - 1)
        del self._times_s[:old], self._values[:old]

    def shift(self, time_s: float, by: float | None) -> None:
        """A step of unknown size is a gap."""
        if by is None:
            self.forget()
        self.add(time_s, (by or 0.0) + self.last)

    @property
    def last(self) -> float:
        return self._values[-1] if self._values else 0.0

    def forget(self) -> None:
        self._times_s.clear()
        self._values.clear()

    def swing(self, start_s: float, end_s: float) -> float | None:
        """From its least to its greatest between these times. None if it does not cover them."""
        values = self._between(start_s, end_s)
        return max(values) - min(values) if values else None

    def change(self, start_s: float, end_s: float) -> float | None:
        values = self._between(start_s, end_s)
        return values[-1] - values[0] if values else None

    def _between(self, start_s: float, end_s: float) -> list[float]:
        if not self._times_s or self._times_s[0] > start_s or self._times_s[-1] < end_s - GAP_S:
            return []
        return self._values[bisect_right(self._times_s, start_s) - 1 : bisect_right(self._times_s, end_s)]


class MotionLog:
    """The picture's turns count as if at the widest view, so they need no trust in the zoom and never fall short."""

    def __init__(self, camera: Callable[[], CameraModel]) -> None:
        self.pictures = Series(), Series(), Series()  # pan and tilt in degrees, and the logarithm of the scale
        self.readings = Series(), Series(), Series()
        self.target_size = Series()  # its logarithm
        self.newest_s = -math.inf  # the last frame's arrival
        self._camera, self._roll = camera, Series()

    def see(self, observation: Observation) -> None:
        time_s, (width_px, _), motion, box = observation
        self.newest_s, pixel_deg = time_s, self._camera().calibration.fov[0][1] / width_px
        turn = motion if self._camera().mount.steady else None  # a carrier moves the picture whatever the motors do
        self.pictures[PAN].shift(time_s, -turn.dx * pixel_deg if turn else None)
        self.pictures[TILT].shift(time_s, turn.dy * pixel_deg if turn else None)
        self._roll.shift(time_s, turn.turn_deg if turn else None)
        self.pictures[ZOOM].shift(time_s, math.log(motion.scale) if motion else None)
        if box:
            self.target_size.add(time_s, math.log(box.length))

    def told(self, axis: int, start_s: float, end_s: float) -> float:
        """By the calibration's speeds, since those that are learned from a frozen picture fall to nothing."""
        table = self._camera().speed_tables[axis]
        spans = self._camera().commands.spans(start_s, end_s)
        return sum(length_s * table.signed(table.nominal, steps[axis]) for length_s, steps in spans)

    def seen(self, axis: int, start_s: float, end_s: float) -> float | None:
        """How far the picture swung. Near the zenith a pan only rolls it."""
        swing = self.pictures[axis].swing(start_s, end_s)
        if swing is None or axis != PAN:
            return swing
        return max(swing, (self._roll.swing(start_s, end_s) or 0.0) / 3)

    def idle_since(self, time_s: float) -> bool:
        return self._camera().commands.still_since(time_s)
