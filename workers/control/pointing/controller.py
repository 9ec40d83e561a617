"""Points one camera along a course, within the fence. It knows nothing of modes or of the link."""

import math

from msgspec.structs import replace

from workers.control.estimation.delay_filter_bank import DelayFilterBank
from workers.control.estimation.lens import fov_of
from workers.control.estimation.motors import PAN, TILT, ZOOM, Commands, slowest
from workers.control.estimation.mount import Mount
from workers.control.estimation.observation import Observation
from workers.control.estimation.pointing_ekf import PointingEkf
from workers.control.estimation.process_model import CameraModel, Motors, Triple
from workers.control.estimation.target_state import TargetState
from workers.control.pointing.servo import Servo, ZoomServo, resting_place
from workers.control.safety.limits import OVERHEAD_DEG, LimitReason, PointingLimits
from workers.control.safety.motion_faults import MotionFaultMonitor, Verdict
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Reading
from workers.model.geometry import Pose, clamp
from workers.model.messages.health import Notice, Tone
from workers.model.stage import Message

JUDGE_PERIOD_S = 0.1
NEAR_SUN_DPS = 25.0
PAN_LEAP_DEG = 20.0  # what passes overhead leaps in pan, however slowly it flies
PROBE_S, PROBE_PERIOD_S = 0.25, 0.5
AXIS_NAMES = ("pan", "tilt")


class PointingController:
    def __init__(
        self, calibration: CameraCalibration, capabilities: Capabilities, fence: PointingLimits, outbox: list[Message]
    ) -> None:
        self.fence = fence
        self.commands, self.mount = Commands(), Mount()
        self.limit_reason = LimitReason.NONE
        self.remaining_deg = 0.0  # to the goal that the fence allows
        self.outbox = outbox
        self._capabilities = capabilities
        self._servo, self._zoom = Servo(capabilities.command_interval_s), ZoomServo(capabilities.command_interval_s)
        self._caution_s = 0.0, 0.0
        self._stuck_way = [0.0, 0.0]
        self._alarmed = False
        self._judged_s = -math.inf
        self.refit(calibration, (0.0, 0.0, 0.0))

    @property
    def model(self) -> PointingEkf:
        return self.filters.best

    def refit(self, calibration: CameraCalibration, positions: Triple, known_place: bool = False) -> None:
        """Start afresh from this calibration, forgetting all that was learned."""
        self.rig = CameraModel(calibration, self._capabilities, self.commands, self.mount)
        self.filters = DelayFilterBank(self.rig, positions, known_place)
        self._fault_monitor = MotionFaultMonitor(self.rig)
        self._weigh_priors()

    def on_reading(self, reading: Reading) -> None:
        self.filters.on_reading(reading)
        self._fault_monitor.on_reading(reading)

    def see(self, sight: Observation) -> None:
        self.filters.see(sight)
        fov_deg = self.model.lens.fov_deg(self.model.motors_at(self.model.time_s).positions[ZOOM])
        self._fault_monitor.see(sight.time_s, sight.motion, fov_deg / sight.size[0])
        if sight.box or not self.model.resting:
            self._weigh_priors()

    def turn(
        self, course: TargetState, motors: Motors, now_s: float, top_dps: float, automatic: bool, steady_s: float
    ) -> tuple[int, int]:
        model, mount = self.model, self.mount
        pan_deg, tilt_deg = (resting_place(motors, axis, model.lag_s) for axis in (PAN, TILT))
        here = mount.to_world(Pose(pan_deg, tilt_deg), now_s + model.lag_s).bearing
        (left, right), (bottom, top), _ = self.rig.stops
        across, up = here.pan_deg - pan_deg, here.tilt_deg - tilt_deg
        stops = (left + across, right + across), (bottom + up, top + up)
        goals, limit_reasons = [], []
        for time_s in (now_s + model.lag_s, now_s + model.lag_s + self._servo.response_s):
            goal, limit_reason = self.fence.allow(here, course.at(time_s, steady_s), stops, now_s, automatic)
            turned = mount.from_world(goal, time_s)
            goals.append((turned.pan_deg, turned.tilt_deg))
            limit_reasons.append(limit_reason)
        if (
            limit_reasons[0] is not limit_reasons[1]
        ):  # the goal leaps between the two, and that is no speed to feed forward
            goals[0] = goals[1]
        if limit_reasons[1] is LimitReason.SUN:
            top_dps = min(top_dps, NEAR_SUN_DPS)
        pan, tilt = self._servo.steer(model, motors, (goals[0], goals[1]), now_s, self._caution_s, top_dps)
        self.remaining_deg = max(abs(goals[1][PAN] - pan_deg), abs(goals[1][TILT] - tilt_deg))
        self.limit_reason = limit_reasons[1] or self._speed_limit_reason(min(abs(tilt_deg), abs(goals[1][TILT])))
        return self._probing(PAN, pan, now_s), self._probing(TILT, tilt, now_s)

    def zoom(self, fov_deg: float, motors: Motors, most_times: float | None) -> int:
        if most_times:
            fov_deg = max(fov_deg, self.tightest_deg(most_times))
        return self._zoom.steer(self.model, motors, fov_deg)

    def tightest_deg(self, most_times: float) -> float:
        return fov_of(self.model.lens.spread(0.0) - math.log(max(1.0, most_times)))

    def finest_deg(self) -> float:
        """The least error that the motors can be sure of improving on."""
        return max(slowest(self.model.speeds[axis]) for axis in (PAN, TILT)) * self._servo.response_s * 0.7

    def check_motion(self, now_s: float) -> None:
        idle = self.commands.still_since(now_s - 3.0) and not self._alarmed
        if idle or now_s - self._judged_s < JUDGE_PERIOD_S:
            return
        self._judged_s = now_s
        fov_deg = self.model.lens.fov_deg(self.model.motors_at(now_s).positions[ZOOM])
        verdicts = [self._fault_monitor.judge(axis, now_s, self.model.delay_s, fov_deg) for axis in (PAN, TILT)]
        for axis, verdict in enumerate(verdicts):
            if verdict is Verdict.REVERSED:
                self._reverse(axis, now_s)
            elif verdict is Verdict.MOVING and self._stuck_way[axis]:
                self._free(now_s)
            elif verdict is Verdict.STUCK and not self.rig.stuck[axis] and not self._at_known_stop(axis, now_s):
                self._stick(axis, now_s, alone=verdicts[1 - axis] is Verdict.MOVING)

    def _weigh_priors(self) -> None:
        """An unsure model is trusted to close an error only as fast as the late picture can put it right."""
        model = self.model
        loop_s, late = model.delay_s + model.lag_s, self.filters.delay_doubt_s / 0.2
        pan_s, tilt_s = (
            loop_s * clamp(2.5 * (math.hypot(model.speed_doubt(axis, self.commands.in_force[axis]), late) - 0.15), 0, 2)
            for axis in (PAN, TILT)
        )
        self._caution_s = pan_s, tilt_s

    def _speed_limit_reason(self, tilt_deg: float) -> LimitReason:
        if any(self.rig.stuck):
            return LimitReason.STUCK
        if tilt_deg > OVERHEAD_DEG and (self._servo.saturated == PAN or self.remaining_deg > PAN_LEAP_DEG):
            return LimitReason.OVERHEAD
        return {None: LimitReason.NONE, PAN: LimitReason.PAN_SPEED, TILT: LimitReason.TILT_SPEED}[self._servo.saturated]

    def _probing(self, axis: int, step: int, now_s: float) -> int:
        """A stuck axis gets only gentle pulses, so that it cannot leap when it comes back or run away unseen."""
        speed_table = self.rig.speed_tables[axis]
        if not self.rig.stuck[axis] or not step:
            return step
        if step * speed_table.sign * self._stuck_way[axis] < 0:  # away from what may be an end stop
            self.rig.stuck[axis] = False
            return step
        rate_dps = math.copysign(max(4.0, slowest(speed_table.nominal)), self._stuck_way[axis])
        return speed_table.nearest(speed_table.nominal, rate_dps) if now_s % PROBE_PERIOD_S < PROBE_S else 0

    def _at_known_stop(self, axis: int, now_s: float) -> bool:
        position, (low, high) = self.model.motors_at(now_s).positions[axis], self.rig.stops[axis]
        return not low + 1 < position < high - 1

    def _stick(self, axis: int, now_s: float, alone: bool) -> None:
        self._stuck_way[axis] = self._fault_monitor.told_deg(axis, now_s - 1.3, now_s)
        self.rig.stuck[axis] = True
        self.filters.unlearn_speeds(axis)
        if alone:
            self.outbox.append(
                Notice(now_s, Tone.INFO, f"The {AXIS_NAMES[axis]} has stopped: it seems to be at its end.")
            )
        elif not self._alarmed:
            text = "Camera not responding: it takes commands but does not turn. It may be at an end stop."
            self.outbox.append(Notice(now_s, Tone.FAULT, text))
            self.filters.start_afresh()
            self._alarmed = True

    def _free(self, now_s: float) -> None:
        for axis in (PAN, TILT):
            self.rig.stuck[axis], self._stuck_way[axis] = False, 0.0
        if self._alarmed:
            self.outbox.append(Notice(now_s, Tone.INFO, "The camera is responding again."))
            self.filters.start_afresh()
        self._alarmed = False

    def _reverse(self, axis: int, now_s: float) -> None:
        name, calibration = AXIS_NAMES[axis], self.rig.calibration
        positions = self.model.motors_at(now_s).positions
        self.refit(replace(calibration, **{name: getattr(calibration, name).mirrored()}), positions, known_place=True)
        text = f"The {name} runs backwards, so its commands are now reversed. Calibrate to keep that."
        self.outbox.append(Notice(now_s, Tone.INFO, text))
