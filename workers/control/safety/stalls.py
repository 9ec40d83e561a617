"""What is done about an axis that does not turn, or turns the wrong way."""

import math

from msgspec.structs import replace

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import PAN, TILT, slowest
from workers.control.safety.motion_faults import MotionFaultMonitor, Verdict
from workers.model.messages.health import Notice, Tone

JUDGE_PERIOD_S = 0.1
PROBE_S, PROBE_PERIOD_S = 0.25, 0.5
AXIS_NAMES = ("pan", "tilt")
NOT_RESPONDING = "Camera not responding: it takes commands but does not turn. It may be at an end stop."


class StallHandler:
    def __init__(self, estimator: Estimator) -> None:
        self._estimator, self._monitor = estimator, MotionFaultMonitor(estimator.camera)
        self._stuck_way = [0.0, 0.0]
        self._alarmed = False
        self._judged_s = -math.inf

    @property
    def monitor(self) -> MotionFaultMonitor:
        """What was witnessed under another calibration no longer counts."""
        if self._monitor.camera is not self._estimator.camera:
            self._monitor = MotionFaultMonitor(self._estimator.camera)
        return self._monitor

    def check(self, now_s: float) -> list[Notice]:
        estimator = self._estimator
        idle = estimator.commands.still_since(now_s - 3.0) and not self._alarmed
        if idle or now_s - self._judged_s < JUDGE_PERIOD_S:
            return []
        self._judged_s, fov_deg = now_s, estimator.fov_deg(now_s)
        verdicts = [self.monitor.judge(axis, now_s, estimator.model.delay_s, fov_deg) for axis in (PAN, TILT)]
        notices: list[Notice | None] = []
        for axis, verdict in enumerate(verdicts):
            if verdict is Verdict.REVERSED:
                notices.append(self._reverse(axis, now_s))
            elif verdict is Verdict.MOVING and self._stuck_way[axis]:
                notices.append(self._free(now_s))
            elif verdict is Verdict.STUCK and not estimator.camera.stuck[axis] and not self._at_known_stop(axis, now_s):
                notices.append(self._stick(axis, now_s, alone=verdicts[1 - axis] is Verdict.MOVING))
        return [notice for notice in notices if notice]

    def probing(self, axis: int, step: int, now_s: float) -> int:
        """A stuck axis gets only gentle pulses, so that it cannot leap when it comes back or run away unseen."""
        camera = self._estimator.camera
        table = camera.speed_tables[axis]
        if not camera.stuck[axis] or not step:
            return step
        if step * table.sign * self._stuck_way[axis] < 0:  # away from what may be an end stop
            camera.set_stuck(axis, False)
            return step
        rate_dps = math.copysign(max(4.0, slowest(table.nominal)), self._stuck_way[axis])
        return table.nearest(table.nominal, rate_dps) if now_s % PROBE_PERIOD_S < PROBE_S else 0

    def _at_known_stop(self, axis: int, now_s: float) -> bool:
        low, high = self._estimator.camera.stops[axis]
        return not low + 1 < self._estimator.model.motors_at(now_s).positions[axis] < high - 1

    def _stick(self, axis: int, now_s: float, alone: bool) -> Notice | None:
        self._stuck_way[axis] = self.monitor.told_deg(axis, now_s - 1.3, now_s)
        self._estimator.camera.set_stuck(axis, True)
        self._estimator.filters.unlearn_speeds(axis)
        if alone:
            return Notice(now_s, Tone.INFO, f"The {AXIS_NAMES[axis]} has stopped: it seems to be at its end.")
        return Notice(now_s, Tone.FAULT, NOT_RESPONDING) if self._set_alarm(True) else None

    def _free(self, now_s: float) -> Notice | None:
        for axis in (PAN, TILT):
            self._estimator.camera.set_stuck(axis, False)
        self._stuck_way = [0.0, 0.0]
        return Notice(now_s, Tone.INFO, "The camera is responding again.") if self._set_alarm(False) else None

    def _set_alarm(self, alarmed: bool) -> bool:
        """True if that is a change."""
        changed, self._alarmed = alarmed != self._alarmed, alarmed
        if changed:
            self._estimator.filters.start_afresh()
        return changed

    def _reverse(self, axis: int, now_s: float) -> Notice:
        name, calibration = AXIS_NAMES[axis], self._estimator.camera.calibration
        mirrored = replace(calibration, **{name: getattr(calibration, name).mirrored()})
        self._estimator.refit(mirrored, self._estimator.model.motors_at(now_s).positions, known_place=True)
        text = f"The {name} runs backwards, so its commands are now reversed. Calibrate to keep that."
        return Notice(now_s, Tone.INFO, text)
