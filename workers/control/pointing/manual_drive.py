"""Turns the operator's keys or stick into speed steps, so that the picture moves at one pace at any zoom."""

import math

import numpy as np

from workers.control.estimation.motors import PAN, TILT, ZOOM, slowest
from workers.control.estimation.process_model import ProcessModel
from workers.model.geometry import clamp
from workers.model.messages.operator import STEER_LIFE_S, Steer

FIRST_PACE, HELD_PACE = 0.28, 0.8  # picture widths a second, at full deflection
TAP_S, RAMP_S = 0.3, 1.2
NUDGE = 0.025  # of the view: one pulse of a motor that cannot turn as slowly as asked
ZOOM_PACE = 0.8  # spread a second


class ManualDrive:
    def __init__(self) -> None:
        self._deflections = [0.0, 0.0, 0.0]
        self._since_s = [0.0, 0.0, 0.0]
        self._lapses_s = -math.inf

    def take(self, steer: Steer, now_s: float) -> None:
        before = self.deflections(now_s)
        for axis, value in enumerate((steer.pan, steer.tilt, steer.zoom)):
            self._deflections[axis] = clamp(value, -1.0, 1.0) if math.isfinite(value) else 0.0
            if self._deflections[axis] * before[axis] <= 0:
                self._since_s[axis] = now_s
        self._lapses_s = now_s + STEER_LIFE_S

    def let_go(self) -> None:
        self._lapses_s = -math.inf

    def deflections(self, now_s: float) -> list[float]:
        return list(self._deflections) if now_s < self._lapses_s else [0.0, 0.0, 0.0]

    def turn(self, model: ProcessModel, fov_deg: float, now_s: float) -> tuple[int, int]:
        return self._turn_step(model, PAN, fov_deg, now_s), self._turn_step(model, TILT, fov_deg, now_s)

    def zoom(self, model: ProcessModel, position: float, now_s: float) -> int:
        rate = self.deflections(now_s)[ZOOM] * ZOOM_PACE / max(1.0, -model.lens.slope(position))
        return _moving_step(model, ZOOM, rate)

    def _turn_step(self, model: ProcessModel, axis: int, fov_deg: float, now_s: float) -> int:
        held_s = now_s - self._since_s[axis]
        pace = FIRST_PACE + (HELD_PACE - FIRST_PACE) * clamp((held_s - TAP_S) / RAMP_S, 0.0, 1.0)
        rate_dps = self.deflections(now_s)[axis] * pace * fov_deg
        least_dps = slowest(model.speeds[axis])
        if 0 < abs(rate_dps) < 0.8 * least_dps:
            pulse_s = NUDGE * fov_deg / least_dps
            period_s = max(pulse_s * least_dps / abs(rate_dps), 2 * model.camera.capabilities.command_interval_s)
            if held_s % period_s >= pulse_s or TAP_S / 2 > held_s >= pulse_s:  # a tap is one pulse
                return 0
        return _moving_step(model, axis, rate_dps)


def _moving_step(model: ProcessModel, axis: int, rate: float) -> int:
    """The step nearest to `rate` in ratio, among those that move."""
    speeds = model.speeds[axis]
    if not rate or not speeds.any():
        return 0
    step = int(np.abs(np.log(np.maximum(speeds, 1e-12) / abs(rate))).argmin())
    return step * model.camera.speed_tables[axis].sign * (1 if rate > 0 else -1)
