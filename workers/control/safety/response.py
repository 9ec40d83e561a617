"""Proof that the picture answers the steering, and what is done while it does not."""

import math
from dataclasses import dataclass

from msgspec.structs import replace

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import PAN, STILL, TILT, ZOOM, slowest
from workers.control.estimation.readings import JITTER
from workers.control.safety.limits import LimitReason
from workers.control.safety.video_monitor import VideoMonitor
from workers.model.driver import Drive
from workers.model.messages.health import Notice, Tone

TURNING = PAN, TILT
AXIS_NAMES = ("pan", "tilt", "zoom")
JUDGE_PERIOD_S = 0.06
WINDOWS_S = (0.1, 0.2, 0.35, 0.6, 1.0, 2.0, 4.0)  # of commands: a fast turn is judged soon, and a creep at last
LEAST_TOLD_DEG, LEAST_SHARE = 0.6, 0.2  # of what it was told, the picture must show this much
LEAST_GUESSED_DEG, LEAST_GUESSED_SHARE = 2.0, 0.04  # a preset's steps may be far too fast, or in a dead zone
RESTING_DEG, MOVED_DEG, REST_S = 0.18, 0.3, 0.3
ONE_WAY_S = 1.3
GRACE_HOLD_UPS = 6  # hold-ups add up, as frames queue behind one another
PROBE_S, PROBE_DPS, LONGEST_WAIT_S = 0.25, 4.0, 10.0

UNWITNESSED = "The picture no longer stands still, so steering goes on."
_ALARMS = {
    LimitReason.FROZEN: "The picture does not change as the camera turns: it is frozen, or is another camera's.",
    LimitReason.STUCK: "Camera not responding: it takes commands but does not turn. It may be at an end stop.",
    LimitReason.UNANSWERED: "Camera not responding, or its picture is frozen: steering has stopped.",
}


@dataclass(slots=True)
class _Fault:
    reason: LimitReason
    ways: list[float]  # in which each axis was told to go in vain; 0 if it was not
    turned_s: tuple[float, float] | None  # the last turn since, until it has been judged
    due_s: float  # of the next probe
    alarm_s: float  # until then the picture may only be late. Infinite once the alarm has sounded
    probed_s: float = -math.inf
    probes: int = 0
    rested: bool = False  # the picture was, at the last check
    hurried: bool = False  # by its coming to life, which counts once


class ResponseMonitor:
    """The picture is the witness. Readings speak only where it has no hold, and say whose fault it is."""

    def __init__(self, estimator: Estimator, video: VideoMonitor) -> None:
        self.answered = False  # the picture has been seen to move with a command
        self._estimator, self._video = estimator, video
        self._fault: _Fault | None = None
        self._stuck_way = [0.0, 0.0]  # of an axis that stands at its end while the other turns
        self._reversed: set[int] = set()
        self._judged_s = self._trusted_s = -math.inf

    @property
    def fault(self) -> LimitReason:
        return self._fault.reason if self._fault else LimitReason.NONE

    def check(self, now_s: float) -> list[Notice]:
        if now_s - self._judged_s < JUDGE_PERIOD_S:
            return []
        self._judged_s = now_s
        if self._fault:
            return self._recover(self._fault, now_s) + self._sound_alarm(now_s)
        idle = self._estimator.commands.still_since(now_s - 2.0)
        return [] if idle else self._judge(now_s) + self._sound_alarm(now_s)

    def on_freeze(self, frozen: bool, now_s: float) -> list[Notice]:
        """The picture stopped dead in mid-move, or has come back to life. Nothing was learned from it meanwhile."""
        if frozen == bool(self._fault):
            return []
        if not frozen:
            return self._end_fault(now_s)
        due_s = now_s + LONGEST_WAIT_S
        self._fault = _Fault(LimitReason.FROZEN, [0.0, 0.0], None, due_s, now_s + self._grace_s, hurried=True)
        return self._sound_alarm(now_s)

    def hurry(self, now_s: float) -> None:
        """Something may have been put right, so try again at once."""
        if self._fault:
            self._fault.due_s = min(self._fault.due_s, now_s)

    def admit(self, drive: Drive, now_s: float) -> Drive:
        """In a fault only a probe gets through: a short pulse, each the other way."""
        if (fault := self._fault) is None:
            return Drive(self._gently(PAN, drive.pan, now_s), self._gently(TILT, drive.tilt, now_s), drive.zoom)
        wanted = drive.moving or fault.reason is not LimitReason.STUCK
        if wanted and fault.turned_s is None and now_s >= fault.due_s:
            fault.probed_s, fault.probes, fault.due_s = now_s, fault.probes + 1, math.inf
            fault.turned_s = now_s, now_s + PROBE_S
        zoom = drive.zoom if fault.reason is LimitReason.STUCK else 0
        if now_s - fault.probed_s >= PROBE_S:
            return replace(STILL, zoom=zoom)
        rate_dps = PROBE_DPS * min(1.0, self._estimator.fov_deg(now_s) / 20) * (1 if fault.probes % 2 else -1)
        if not self._estimator.camera.calibration.calibrated and fault.reason is not LimitReason.STUCK:
            rate_dps *= 2 ** min(3, (fault.probes - 1) // 2)
        pan, tilt = (self._step(axis, math.copysign(1, fault.ways[axis]) * rate_dps) for axis in TURNING)
        return Drive(pan, tilt, zoom)

    def _step(self, axis: int, rate_dps: float) -> int:
        table = self._estimator.camera.speed_tables[axis]
        return table.nearest(table.nominal, math.copysign(max(abs(rate_dps), slowest(table.nominal)), rate_dps))

    def _gently(self, axis: int, step: int, now_s: float) -> int:
        """An axis at its end gets only pulses towards it, so that it cannot leap if it comes free."""
        camera = self._estimator.camera
        if not camera.stuck[axis] or not step:
            return step
        if step * camera.speed_tables[axis].sign * self._stuck_way[axis] < 0:
            camera.set_stuck(axis, False)
            return step
        return self._step(axis, math.copysign(PROBE_DPS, self._stuck_way[axis])) if now_s % 0.5 < PROBE_S else 0

    def _judge(self, now_s: float) -> list[Notice]:
        camera, latest_s = self._estimator.camera, self._estimator.latest_answer_s
        ways = [self._unanswered_deg(axis, now_s) for axis in TURNING]
        answering = [not ways[axis] and self._moved(axis, now_s - latest_s + 0.1, now_s) for axis in TURNING]
        for axis in TURNING:
            if camera.stuck[axis] and self._moved(axis, now_s - REST_S, now_s):
                camera.set_stuck(axis, False)
        if backwards := [axis for axis in TURNING if self._went_backwards(axis, now_s)]:
            if camera.calibration.calibrated or self._reversed.intersection(backwards):
                self._begin_fault(LimitReason.FROZEN, ways, now_s)
                return []
            return [self._reverse(axis, now_s) for axis in backwards]
        self.answered |= any(answering)
        for axis in TURNING:
            if ways[axis] and not camera.stuck[axis] and not self._at_known_stop(axis, now_s):
                if answering[1 - axis] and self._estimator.log.told(1 - axis, now_s - 2 * latest_s, now_s):
                    return [self._stick(axis, ways[axis], now_s)]
                self._begin_fault(self._cause(axis, now_s), ways, now_s)
                break
        return []

    def _unanswered_deg(self, axis: int, now_s: float) -> float:
        """A turn that should have shown by now and has not, or 0."""
        estimator, log = self._estimator, self._estimator.log
        calibrated = estimator.camera.calibration.calibrated
        least_deg = LEAST_TOLD_DEG if calibrated else LEAST_GUESSED_DEG
        end_s = min(now_s, log.newest_s) - estimator.latest_answer_s
        for start_s in (end_s - length_s for length_s in WINDOWS_S):
            if start_s < self._trusted_s or abs(told_deg := log.told(axis, start_s, end_s)) < least_deg:
                continue
            if (seen_deg := log.seen(axis, start_s, now_s)) is not None:
                share = LEAST_SHARE if calibrated or self._kept_pace(axis, start_s) else LEAST_GUESSED_SHARE
                if seen_deg < max(RESTING_DEG, share * abs(told_deg)):
                    return told_deg
            elif now_s - start_s > ONE_WAY_S and self._read_as_moving(axis, start_s, now_s) is False:
                return told_deg
        return 0.0

    def _kept_pace(self, axis: int, end_s: float) -> bool:
        """Until then the picture went about as far as it was told, so a preset's speeds are near enough."""
        log, start_s = self._estimator.log, end_s - ONE_WAY_S
        told_deg = abs(log.told(axis, start_s, end_s))
        return told_deg > LEAST_GUESSED_DEG and (log.seen(axis, start_s, end_s) or 0.0) > 2 * LEAST_SHARE * told_deg

    def _read_as_moving(self, axis: int, start_s: float, end_s: float) -> bool | None:
        swing = self._estimator.log.readings[axis].swing(start_s, end_s)
        return swing > JITTER[axis] if swing is not None and self._estimator.readings.believed(axis) else None

    def _moved(self, axis: int, start_s: float, end_s: float) -> bool:
        seen_deg = self._estimator.log.seen(axis, start_s, end_s)
        return bool(self._read_as_moving(axis, start_s, end_s)) if seen_deg is None else seen_deg > MOVED_DEG

    def _cause(self, axis: int, now_s: float) -> LimitReason:
        moving = self._read_as_moving(axis, now_s - self._estimator.latest_answer_s + 0.1, now_s)
        return {True: LimitReason.FROZEN, False: LimitReason.STUCK, None: LimitReason.UNANSWERED}[moving]

    def _went_backwards(self, axis: int, now_s: float) -> bool:
        """Told to go one way only, for as long as could show, the picture went the other."""
        estimator, start_s = self._estimator, now_s - ONE_WAY_S
        fov_deg, widest_deg = estimator.fov_deg(now_s), estimator.camera.calibration.fov[0][1]
        went_deg = (estimator.log.pictures[axis].change(start_s, now_s) or 0.0) * fov_deg / widest_deg
        if abs(went_deg) < max(0.05 * fov_deg, 0.5):
            return False
        table = estimator.camera.speed_tables[axis]
        spans = estimator.commands.spans(start_s - max(1.0, 2 * estimator.model.delay_s), now_s)
        told = [length_s * table.signed(table.nominal, steps[axis]) * went_deg for length_s, steps in spans]
        against, along = -sum(part for part in told if part < 0), sum(part for part in told if part > 0)
        return against > 0.25 * went_deg**2 and along < 0.03 * went_deg**2

    def _at_known_stop(self, axis: int, now_s: float) -> bool:
        low, high = self._estimator.camera.stops[axis]
        return not low + 1 < self._estimator.model.motors_at(now_s).positions[axis] < high - 1

    def _stick(self, axis: int, way: float, now_s: float) -> Notice:
        self._stuck_way[axis] = way
        self._estimator.camera.set_stuck(axis, True)
        self._estimator.filters.unlearn_speeds(axis)
        return Notice(now_s, Tone.INFO, f"The {AXIS_NAMES[axis]} has stopped: it seems to be at its end.")

    def _reverse(self, axis: int, now_s: float) -> Notice:
        name, calibration = AXIS_NAMES[axis], self._estimator.camera.calibration
        mirrored = replace(calibration, **{name: getattr(calibration, name).mirrored()})
        self._estimator.refit(mirrored, self._estimator.model.motors_at(now_s).positions, known_place=True)
        self._reversed.add(axis)
        text = f"The {name} runs backwards, so its commands are now reversed. Calibrate to keep that."
        return Notice(now_s, Tone.INFO, text)

    def _begin_fault(self, reason: LimitReason, ways: list[float], now_s: float) -> None:
        self._fault = _Fault(reason, ways, (now_s, now_s), math.inf, now_s + self._grace_s)
        self._set_stuck(reason is not LimitReason.FROZEN)

    @property
    def _grace_s(self) -> float:
        return GRACE_HOLD_UPS * self._video.hold_up_s

    def _sound_alarm(self, now_s: float) -> list[Notice]:
        """Steering stops at once. The blame waits for as long as unsteady video might take to catch up."""
        if self._fault is None or now_s < self._fault.alarm_s:
            return []
        self._fault.alarm_s = math.inf
        return [Notice(now_s, Tone.FAULT, _ALARMS[self._fault.reason])]

    def _end_fault(self, now_s: float, proven: bool = True) -> list[Notice]:
        sounded, self._fault = self._fault and self._fault.alarm_s == math.inf, None
        if any(self._estimator.camera.stuck):
            self._set_stuck(False)
        self._trusted_s = now_s
        text = "The camera is responding again." if proven else UNWITNESSED
        return [Notice(now_s, Tone.INFO, text)] if sounded else []

    def _set_stuck(self, stuck: bool) -> None:
        for axis in TURNING:
            self._estimator.camera.set_stuck(axis, stuck)
        self._estimator.filters.start_afresh()

    def _recover(self, fault: _Fault, now_s: float) -> list[Notice]:
        """The fault ends when a picture at rest moves with a turn: a probe's, or the operator's own."""
        estimator = self._estimator
        if any(estimator.commands.in_force[:ZOOM]):
            fault.turned_s = fault.turned_s[0] if fault.turned_s else now_s - JUDGE_PERIOD_S, now_s
        if fault.turned_s is None:
            was_rested, fault.rested = fault.rested, self._rested(now_s)
            if was_rested and not fault.rested and not fault.hurried:
                fault.hurried, fault.due_s = True, now_s + REST_S + JUDGE_PERIOD_S
            return []
        start_s, end_s = max(fault.turned_s[0], now_s - 3.0), fault.turned_s[1]
        blank = estimator.log.seen(PAN, start_s, now_s) is None
        stirring = any((estimator.log.seen(axis, start_s - REST_S, start_s) or 0.0) > MOVED_DEG for axis in TURNING)
        moved = [not stirring and self._moved(axis, start_s, now_s) for axis in TURNING]
        left = [axis for axis in TURNING if fault.ways[axis] and not moved[axis]]
        if (left or not any(moved)) and now_s < end_s + estimator.latest_answer_s + self._grace_s * (not stirring):
            return []
        read = [self._read_as_moving(axis, start_s, now_s) for axis in TURNING]
        unwitnessed = blank and False not in read and now_s - estimator.log.newest_s < REST_S
        if any(moved) or unwitnessed:
            ended = self._end_fault(now_s, proven=any(moved))
            ends = [self._stick(axis, fault.ways[axis], now_s) for axis in left if any(moved) and fault.probes == 1]
            return ended + ends
        if fault.probes and any(read):
            fault.reason = LimitReason.FROZEN
        # A probe costs nothing while the readings vouch that the camera stands still.
        waits_s = {LimitReason.STUCK: 0.0, LimitReason.UNANSWERED: 2.0 ** min(fault.probes, 5)}
        wait_s = min(waits_s.get(fault.reason, math.inf), LONGEST_WAIT_S) if fault.alarm_s == math.inf else 0.0
        fault.turned_s, fault.due_s = None, now_s + wait_s
        return []

    def _rested(self, time_s: float) -> bool:
        swings = (self._estimator.log.seen(axis, time_s - REST_S, time_s) for axis in TURNING)
        return all(swing is not None and swing < MOVED_DEG for swing in swings)
