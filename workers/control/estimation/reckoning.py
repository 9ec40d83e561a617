"""A second opinion on where the camera will come to rest, which owes nothing to the picture.

A filter that is misled, by a jam or a wrong zoom, can explain true readings away as late ones and be sure of a wrong
place. This is plain arithmetic: the newest reading, and what the motors have been told since.
"""

import math

from workers.control.estimation.motors import PAN, TILT
from workers.control.estimation.pointing_ekf import PointingEkf
from workers.control.estimation.process_model import POSITION, SETTLED_LAGS
from workers.control.estimation.readings import LATEST_S
from workers.model.geometry import Bearing, clamp

DOUBT_SIGMAS = 3.0


class Reckoning:
    def __init__(self) -> None:
        self._time_s = -math.inf
        self._rest_deg: list[float] = []  # empty until it is first asked

    def keep_up(self, model: PointingEkf, now_s: float) -> None:
        """Call it at every step, since commands are soon forgotten."""
        if self._rest_deg and not model.camera.commands.still_since(self._time_s):
            for axis in (PAN, TILT):
                self._rest_deg[axis] += _told_deg(model, axis, self._time_s, now_s)
        self._time_s = now_s

    def resting_place(self, model: PointingEkf, filtered: Bearing, readings: dict[int, tuple[float, float]]) -> Bearing:
        """`filtered` is the filter's answer, and `readings` hold the time and value of each axis's newest."""
        now_s, filtered_deg = self._time_s, [filtered.pan_deg, filtered.tilt_deg]
        rest_deg = self._rest_deg = self._rest_deg or filtered_deg.copy()
        for axis in (PAN, TILT):
            read_s, value = readings.get(axis, (-math.inf, 0.0))
            if now_s - read_s < LATEST_S and (read_deg := model.position_of(axis, value)) is not None:
                rest_deg[axis] = read_deg + _coast_deg(model, axis, read_s) + _told_deg(model, axis, read_s, now_s)
            else:  # commands know nothing of a jam or an end stop, so alone they count only as far as the filter doubts
                doubt_deg = DOUBT_SIGMAS * model.state.sigma(POSITION + axis)
                rest_deg[axis] = clamp(rest_deg[axis], filtered_deg[axis] - doubt_deg, filtered_deg[axis] + doubt_deg)
        return Bearing(*rest_deg)


def known_rate_dps(model: PointingEkf, axis: int, step: int) -> float:
    """As calibrated. A preset's speeds are guesses, so there it is as learned."""
    table = model.camera.speed_tables[axis]
    return table.signed(table.nominal if model.camera.calibration.calibrated else model.speeds[axis], step)


def _told_deg(model: PointingEkf, axis: int, start_s: float, end_s: float) -> float:
    spans = model.camera.commands.spans(start_s, end_s)
    return sum(length_s * known_rate_dps(model, axis, steps[axis]) for length_s, steps in spans)


def _coast_deg(model: PointingEkf, axis: int, time_s: float) -> float:
    """How far the motor would have run on, had it been stopped at that time."""
    rate_dps = 0.0
    for length_s, steps in model.camera.commands.spans(time_s - SETTLED_LAGS * model.lag_s, time_s):
        rate_dps += (known_rate_dps(model, axis, steps[axis]) - rate_dps) * (1 - math.exp(-length_s / model.lag_s))
    return rate_dps * model.lag_s
