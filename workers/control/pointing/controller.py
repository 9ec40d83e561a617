"""Turns a goal, or the operator's keys, into a drive within the limits. It knows nothing of modes or of the link."""

import math

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import PAN, STILL, TILT, ZOOM, slowest
from workers.control.estimation.process_model import Motors, resting_place
from workers.control.estimation.readings import WIDE
from workers.control.estimation.target_state import TargetState
from workers.control.pointing.goal import WIDEST_DEG, Goal, PixelGoal, Progress
from workers.control.pointing.manual_drive import ManualDrive
from workers.control.pointing.paper import paper_drive
from workers.control.pointing.servo import Servo, ZoomServo
from workers.control.safety.limits import OVERHEAD_DEG, LimitReason, PointingLimits
from workers.model.driver import Drive
from workers.model.geometry import Pose
from workers.model.messages.operator import Command, GoWide, Steer

NEAR_SUN_DPS = 25.0
PAN_LEAP_DEG = 20.0  # what passes overhead leaps in pan, however slowly it flies
HOMING_TRAVEL = 1.4  # without readings, only a long push is sure to end at the wide stop


class PointingController:
    def __init__(self, estimator: Estimator, limits: PointingLimits) -> None:
        self.progress = Progress()  # towards the last goal
        self._estimator, self._limits = estimator, limits
        interval_s = estimator.capabilities.command_interval_s
        self._servo, self._zoom_servo, self._keys = Servo(interval_s), ZoomServo(interval_s), ManualDrive()
        self._widening_until_s = -math.inf
        self._homing = False

    def on_command(self, command: Command, now_s: float) -> None:
        if isinstance(command, Steer):
            self._keys.take(command, now_s)
        elif isinstance(command, GoWide):
            self.widen(now_s)

    def let_go(self) -> None:
        """Forget every move that the operator asked for."""
        self._keys.let_go()
        self.stop_widening()
        self.progress = Progress(remaining_deg=self.progress.remaining_deg)

    def stop_widening(self) -> None:
        self._widening_until_s, self._homing = -math.inf, False

    def is_busy(self, now_s: float) -> bool:
        """Whether it would move the camera even with no goal."""
        return any(self._keys.deflections(now_s)) or self._homing or now_s < self._widening_until_s

    def drive(self, goal: Goal | PixelGoal | None, manual_zoom: bool, now_s: float) -> Drive:
        self.progress = Progress(remaining_deg=self.progress.remaining_deg)
        if goal is None and not self.is_busy(now_s):
            return STILL
        model = self._estimator.model
        motors = model.motors_at(now_s)
        if goal is None:
            drive = Drive(*self._keys.turn(model, model.lens.fov_deg(motors.positions[ZOOM]), now_s))
        elif isinstance(goal, PixelGoal):
            drive = paper_drive(model, *goal)
        else:
            drive = self._approach(goal, motors, now_s)
        return Drive(drive.pan, drive.tilt, self._zoom_step(drive.zoom, manual_zoom, motors, now_s))

    def _approach(self, goal: Goal, motors: Motors, now_s: float) -> Drive:
        model = self._estimator.model
        if goal.widen:
            self.widen(now_s)
        turn = self._turn(goal.path, goal, motors, now_s) if goal.path else (0, 0)
        if self.progress.limit is LimitReason.LONG_WAY and now_s < goal.long_way_from_s:
            return STILL
        zoom = 0
        if goal.fov_deg is not None and not model.camera.fixed_lens:
            zoom = self._zoom(WIDEST_DEG if self._zoom_untested else goal.fov_deg, motors)
        # The least error that the motors can be sure of improving on.
        finest_deg = max(slowest(model.speeds[axis]) for axis in (PAN, TILT)) * self._servo.response_s * 0.7
        near_deg = max(finest_deg, 0.005 * model.lens.fov_deg(motors.positions[ZOOM]))
        self.progress = self.progress._replace(arrived=self.progress.remaining_deg <= near_deg and not zoom)
        return Drive(*turn, zoom)

    def _turn(self, path: TargetState, goal: Goal, motors: Motors, now_s: float) -> tuple[int, int]:
        model, mount = self._estimator.model, self._estimator.mount
        pan_deg, tilt_deg = (resting_place(motors, axis, model.lag_s) for axis in (PAN, TILT))
        here = mount.to_world(Pose(pan_deg, tilt_deg), now_s + model.lag_s).bearing
        (left, right), (bottom, top), _ = model.camera.stops
        across, up = here.pan_deg - pan_deg, here.tilt_deg - tilt_deg
        stops = (left + across, right + across), (bottom + up, top + up)
        aims, reasons = [], []
        for time_s in (now_s + model.lag_s, now_s + model.lag_s + self._servo.response_s):
            allowed, reason = self._limits.allow(here, path.at(time_s, goal.steady_s), stops, now_s)
            turned = mount.from_world(allowed, time_s)
            aims.append((turned.pan_deg, turned.tilt_deg))
            reasons.append(reason)
        if reasons[0] is not reasons[1]:  # the aim leaps between the two, and that is no speed to feed forward
            aims[0] = aims[1]
        top_dps = min(goal.top_dps, NEAR_SUN_DPS) if reasons[1] is LimitReason.SUN else goal.top_dps
        pan, tilt = self._servo.steer(model, motors, (aims[0], aims[1]), now_s, self._estimator.caution_s, top_dps)
        remaining_deg = max(abs(aims[1][PAN] - pan_deg), abs(aims[1][TILT] - tilt_deg))
        limit = reasons[1] or self._speed_limit(min(abs(tilt_deg), abs(aims[1][TILT])), remaining_deg)
        self.progress = Progress(limit, remaining_deg)
        return pan, tilt

    def _speed_limit(self, tilt_deg: float, remaining_deg: float) -> LimitReason:
        if any(self._estimator.camera.stuck):
            return LimitReason.STUCK
        if tilt_deg > OVERHEAD_DEG and (self._servo.saturated == PAN or remaining_deg > PAN_LEAP_DEG):
            return LimitReason.OVERHEAD
        return {None: LimitReason.NONE, PAN: LimitReason.PAN_SPEED, TILT: LimitReason.TILT_SPEED}[self._servo.saturated]

    @property
    def _zoom_untested(self) -> bool:
        """A false claim to be zoomed in would spoil all else, so the lens is drawn out until its reading changes."""
        estimator = self._estimator
        claimed = ZOOM in estimator.filters.reported and estimator.log.readings[ZOOM].last > WIDE
        return claimed and not estimator.readings.believed(ZOOM)

    def _zoom(self, fov_deg: float, motors: Motors) -> int:
        model, most_times = self._estimator.model, self._limits.site.max_zoom
        if most_times:
            fov_deg = max(fov_deg, model.lens.fov_at_times(most_times))
        return self._zoom_servo.steer(model, motors, fov_deg)

    def widen(self, now_s: float, homing: bool = False) -> None:
        """Push until the wide stop is certain, which also tells a camera without readings where its zoom is.

        No goal cuts it short if it is `homing`.
        """
        self._homing |= homing
        speeds = self._estimator.model.speeds[ZOOM]
        self._widening_until_s = now_s + (HOMING_TRAVEL / speeds.max() if speeds.any() else 0.0)

    def _zoom_step(self, automatic: int, manual_zoom: bool, motors: Motors, now_s: float) -> int:
        """The keys go first, then a push to the wide stop, then the goal."""
        estimator = self._estimator
        if by_hand := self._keys.zoom(estimator.model, motors.positions[ZOOM], now_s):
            self.stop_widening()
            return min(by_hand, max(0, self._zoom(0.0, motors))) if self._limits.site.max_zoom else by_hand
        wide = estimator.readings.believed(ZOOM) and motors.positions[ZOOM] <= 0.001
        if wide or (automatic > 0 and not manual_zoom and not self._homing):
            self.stop_widening()
        if now_s < self._widening_until_s:
            return -estimator.camera.speed_tables[ZOOM].top_step
        if self._homing:
            self._homing = False
            estimator.assume_wide(now_s)
        return 0 if manual_zoom or estimator.camera.fixed_lens else automatic
