"""Chooses speed steps.

A motor with a first-order lag would come to rest at its position plus lag times rate. That resting place moves at
exactly the commanded speed, with no lag, so it is what is steered. Coarse steps then need no special care: whatever
one step leaves over, the next makes good.
"""

import math

from workers.control.estimation.motors import PAN, TILT, ZOOM, slowest
from workers.control.estimation.process_model import Motors, ProcessModel, resting_place
from workers.model.geometry import clamp

BRAKING_DPS2 = 120.0  # real heads limit their acceleration, which the model of a lag does not
CHANGE_WORTH = 0.003  # of the view: a smaller gain is not worth a command
ZOOM_RESPONSE_S = 0.2
FASTEST_ZOOM_IN = 1.3  # spread a second; a tracker must be able to keep up
ZOOM_IN_WORTH, ZOOM_OUT_WORTH = 0.08, 0.04  # spread

Pair = tuple[float, float]


class Servo:
    def __init__(self, command_interval_s: float) -> None:
        self.response_s = max(0.05, command_interval_s + 0.02)
        self.saturated: int | None = None  # the axis that cannot keep up with its goal
        self._steps = [0, 0]
        self._wanted_dps = [0.0, 0.0]
        self._owed_deg = [0.0, 0.0]  # wanted, but not yet made by the steps
        self._time_s = -math.inf

    def steer(
        self,
        model: ProcessModel,
        motors: Motors,
        goals: tuple[Pair, Pair],
        now_s: float,
        caution_s: Pair,
        top_dps: float,
    ) -> tuple[int, int]:
        """`goals` are where the mount should rest now, and `response_s` later. Errors close that much more slowly
        for `caution_s`, and never faster than `top_dps`.
        """
        self._book(model, now_s)
        errors_deg = [goals[0][axis] - resting_place(motors, axis, model.lag_s) for axis in (PAN, TILT)]
        # Both axes close together, so that the camera goes in a straight line.
        distance_deg = math.hypot(*errors_deg)
        closing_dps = min(top_dps, math.sqrt(2 * BRAKING_DPS2 * distance_deg))
        least_s = max(
            distance_deg / max(closing_dps, 1e-9),
            *(abs(errors_deg[axis]) / max(1e-9, model.speeds[axis].max()) for axis in (PAN, TILT)),
        )
        worth_dps = CHANGE_WORTH * model.lens.fov_deg(motors.positions[ZOOM]) / self.response_s
        self.saturated = None
        for axis in (PAN, TILT):
            rate_dps = (goals[1][axis] - goals[0][axis]) / self.response_s
            if abs(rate_dps) > model.speeds[axis].max():
                self.saturated = axis
            closing_s = max(least_s, self.response_s + caution_s[axis])
            self._wanted_dps[axis] = rate_dps + (errors_deg[axis] - self._owed_deg[axis]) / closing_s
            self._choose(model, axis, self._wanted_dps[axis] + self._owed_deg[axis] / self.response_s, worth_dps)
        return self._steps[PAN], self._steps[TILT]

    def _book(self, model: ProcessModel, now_s: float) -> None:
        elapsed_s, self._time_s = now_s - self._time_s, now_s
        if elapsed_s > 0.3:
            self._steps, self._owed_deg = [0, 0], [0.0, 0.0]
            return
        for axis in (PAN, TILT):
            speeds, wanted_dps = model.speeds[axis], self._wanted_dps[axis]
            given_dps = model.camera.speed_tables[axis].signed(speeds, model.camera.commands.in_force[axis])
            most_deg = max(slowest(speeds), abs(wanted_dps) / 2) * self.response_s
            self._owed_deg[axis] = clamp(
                self._owed_deg[axis] + (wanted_dps - given_dps) * elapsed_s, -most_deg, most_deg
            )

    def _choose(self, model: ProcessModel, axis: int, rate_dps: float, worth_dps: float) -> None:
        speed_table, speeds = model.camera.speed_tables[axis], model.speeds[axis]
        best = speed_table.nearest(speeds, rate_dps)
        kept_dps, best_dps = (abs(speed_table.signed(speeds, step) - rate_dps) for step in (self._steps[axis], best))
        if best == 0 or kept_dps - best_dps > worth_dps:
            self._steps[axis] = best


class ZoomServo:
    def __init__(self, command_interval_s: float) -> None:
        self._response_s = ZOOM_RESPONSE_S + command_interval_s
        self._step = 0

    def steer(self, model: ProcessModel, motors: Motors, fov_deg: float) -> int:
        speed_table, speeds, lens = model.camera.speed_tables[ZOOM], model.speeds[ZOOM], model.lens
        at, goal = resting_place(motors, ZOOM, model.lags_s[ZOOM]), lens.position(fov_deg)
        tighter = lens.spread(at) - lens.spread(goal)
        carries_on = self._step * tighter > 0
        if not carries_on and -ZOOM_OUT_WORTH < tighter < ZOOM_IN_WORTH:
            self._step = 0
            return 0
        rate = (goal - at) / self._response_s
        if rate > 0:
            rate = min(rate, max(slowest(speeds), FASTEST_ZOOM_IN / max(0.5, -lens.slope(at))))
        kept = speed_table.signed(speeds, self._step)
        # On most links each change of zoom speed takes a turn from pan and tilt.
        if not carries_on or not 0.7 < rate / (kept or math.inf) < 1.6:
            self._step = speed_table.nearest(speeds, rate)
        return self._step
