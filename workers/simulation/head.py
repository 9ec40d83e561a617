"""The true motors of the simulated camera, solved exactly for any moment."""

import math
import threading
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workers.model.camera import Axis, CameraCalibration, Table
from workers.model.driver import Capabilities, Carrier, Drive, Reading
from workers.model.geometry import Bearing, Pose, clamp, wrap_deg
from workers.simulation.hardware import CAPABILITIES, STANDARD

_COMMANDS_KEPT = 2000
_STILL = Drive()
_LEVEL = Pose()

Triple = tuple[float, float, float]  # pan, tilt, zoom


@dataclass(frozen=True, slots=True)
class Quirks:
    """Bad habits, of which the camera's replies give no sign."""

    feedback_delay_s: float = 0.0
    drift_dps: float = 0.0  # of the reported pan and tilt
    constant_turn: tuple[float, float] | None = None  # the pan and tilt that it always reports
    constant_zoom: float | None = None
    fixed_lens: bool = False  # it takes zoom commands, and has no zoom
    one_speed: float | None = None  # in degrees a second, whichever step it is given


FAULTLESS = Quirks()


class _Stroke(NamedTuple):
    """The motors under one command."""

    start_s: float
    drive: Drive
    positions: Triple
    rates: Triple
    wanted: Triple


class _Motor:
    def __init__(self, axis: Axis, top_step: int, lag_s: float) -> None:
        steps, speeds = _columns(axis.speeds or ((0, 0),))
        self._speeds = [0.0, *(axis.sign * np.interp(np.arange(1, top_step + 1), steps, speeds)).tolist()]
        self._low, self._high = axis.limits_deg or (-math.inf, math.inf)
        self._lag_s = max(lag_s, 1e-6)

    def speed(self, step: int) -> float:
        speed = self._speeds[min(abs(step), len(self._speeds) - 1)]
        return speed if step > 0 else -speed

    def after(self, position: float, rate: float, wanted: float, elapsed_s: float) -> tuple[float, float]:
        left = math.exp(-elapsed_s / self._lag_s)
        free = position + wanted * elapsed_s + (rate - wanted) * self._lag_s * (1 - left)
        if self._low <= free <= self._high:
            return free, wanted + (rate - wanted) * left
        return clamp(free, self._low, self._high), 0.0


def _columns(table: Table) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.array(table, float).T
    return first.copy(), second.copy()


class Head:
    """All three axes approach their commanded speed with the calibration's lag. Any thread may call any method.

    A step whose calibrated speed is 0 is a dead zone. An axis with no limits turns for ever. A command that comes
    sooner than `command_interval_s` after the last one waits for its turn, and a newer one takes its place.
    """

    def __init__(
        self,
        calibration: CameraCalibration = STANDARD,
        capabilities: Capabilities = CAPABILITIES,
        start: Pose = _LEVEL,
        quirks: Quirks = FAULTLESS,
        mount: Callable[[float], Carrier] | None = None,
    ) -> None:
        self.calibration, self.capabilities = calibration, capabilities
        self._quirks, self._mount = quirks, mount
        self._motors = (
            _Motor(calibration.pan, capabilities.pan_steps, calibration.lag_s),
            _Motor(calibration.tilt, capabilities.tilt_steps, calibration.lag_s),
            _Motor(Axis(calibration.zoom_speeds, limits_deg=(0.0, 1.0)), capabilities.zoom_steps, calibration.lag_s),
        )
        self._travel, self._fov_deg = _columns(calibration.fov)
        zoom = float(np.interp(-start.fov_deg, -self._fov_deg, self._travel))
        self._runs = [_Stroke(-1e9, _STILL, (start.pan_deg, start.tilt_deg, zoom), (0, 0, 0), (0, 0, 0))]
        self._jammed = False
        self._lock = threading.RLock()

    def command(self, drive: Drive, now_s: float) -> None:
        """It holds until the next one, however long that is."""
        with self._lock:
            if drive != self._runs[-1].drive:
                self._begin(drive, now_s, self.capabilities.command_interval_s)

    def jam(self, jammed: bool, now_s: float) -> None:
        """While jammed, the head accepts commands and does not move."""
        with self._lock:
            if jammed != self._jammed:
                self._jammed = jammed
                self._begin(self._runs[-1].drive, now_s, 0.0)

    @property
    def drive(self) -> Drive:
        """The last command given."""
        with self._lock:
            return self._runs[-1].drive

    def positions(self, time_s: float) -> Triple:
        """Pan and tilt in degrees from the mount, not wrapped, and zoom travel from 0 to 1."""
        return self._state(time_s)[0]

    def rates(self, time_s: float) -> Triple:
        return self._state(time_s)[1]

    def pose(self, time_s: float) -> Pose:
        """Where the camera truly looks in the world, with its carrier's attitude."""
        pan_deg, tilt_deg, zoom = self.positions(time_s)
        pose = Pose(wrap_deg(pan_deg), tilt_deg, float(np.interp(zoom, self._travel, self._fov_deg)))
        return pose if self._mount is None else _carried(pose, self._mount(time_s))

    def reading(self, now_s: float) -> Reading:
        """What the camera would report if asked now."""
        pan_deg, tilt_deg, zoom = self.positions(now_s - self._quirks.feedback_delay_s)
        drift_deg = self._quirks.drift_dps * now_s
        pan_deg, tilt_deg = self._quirks.constant_turn or (pan_deg, tilt_deg)
        return Reading(
            now_s,
            wrap_deg(pan_deg + drift_deg) / self.calibration.pan.reading_scale,
            (tilt_deg + drift_deg) / self.calibration.tilt.reading_scale,
            zoom if self._quirks.constant_zoom is None else self._quirks.constant_zoom,
        )

    def carrier(self, now_s: float) -> Carrier | None:
        return None if self._mount is None else self._mount(now_s)

    def _begin(self, drive: Drive, now_s: float, interval_s: float) -> None:
        if self._runs[-1].start_s >= now_s:
            start_s = self._runs.pop().start_s
        else:
            start_s = max(now_s, self._runs[-1].start_s + interval_s)
        obeyed = _STILL if self._jammed else drive
        pan, tilt, zoom = self._motors
        pan_dps, tilt_dps = pan.speed(obeyed.pan), tilt.speed(obeyed.tilt)
        if only_dps := self._quirks.one_speed:
            pan_dps, tilt_dps = (math.copysign(only_dps, dps) if dps else 0.0 for dps in (pan_dps, tilt_dps))
        wanted = pan_dps, tilt_dps, 0.0 if self._quirks.fixed_lens else zoom.speed(obeyed.zoom)
        self._runs.append(_Stroke(start_s, drive, *self._state(start_s), wanted))
        del self._runs[:-_COMMANDS_KEPT]

    def _state(self, time_s: float) -> tuple[Triple, Triple]:
        with self._lock:
            run = self._runs[max(0, bisect_right(self._runs, time_s, key=lambda run: run.start_s) - 1)]
        elapsed_s = max(0.0, time_s - run.start_s)
        pan, tilt, zoom = (
            motor.after(position, rate, wanted, elapsed_s)
            for motor, position, rate, wanted in zip(self._motors, run.positions, run.rates, run.wanted, strict=True)
        )
        return (pan[0], tilt[0], zoom[0]), (pan[1], tilt[1], zoom[1])


def _carried(pose: Pose, carrier: Carrier) -> Pose:
    right, _, sight = pose.axes() @ Pose(carrier.yaw_deg, carrier.pitch_deg, roll_deg=carrier.roll_deg).axes()
    bearing = Bearing.of(*sight.tolist())
    level_right, level_up, _ = Pose(bearing.pan_deg, bearing.tilt_deg).axes()
    roll_deg = math.degrees(math.atan2(-right @ level_up, right @ level_right))
    return Pose(bearing.pan_deg, bearing.tilt_deg, pose.fov_deg, roll_deg)
