"""The one gate between whatever wants to move the camera and the camera. It knows nothing of modes."""

from enum import Enum, auto

from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import PAN, STILL, TILT
from workers.control.estimation.process_model import resting_place
from workers.control.estimation.reckoning import Reckoning, known_rate_dps
from workers.control.pointing.servo import BRAKING_DPS2
from workers.control.safety.limits import SLIGHT_DEG, LimitReason, PointingLimits
from workers.control.safety.response import ResponseMonitor
from workers.control.safety.sun import CLEAR_DEG, KEPT_DEG
from workers.model.driver import Drive
from workers.model.geometry import Bearing, Pose
from workers.model.messages.operator import Command, Resume, UseSite

REACTION_S = 0.02  # on top of the wait between two commands
PAST_DEG = 1.0


class Author(Enum):
    KEYS = auto()  # held down at this moment, so the operator is watching
    OPERATOR = auto()  # asked for once: a typed bearing, or a calibration
    STATION = auto()


class SafetyGate:
    def __init__(self, estimator: Estimator, limits: PointingLimits, response: ResponseMonitor) -> None:
        self.reason = LimitReason.NONE  # why the last drive was changed, or what the operator must be warned of
        self._estimator, self._limits, self._response = estimator, limits, response
        self._held = False
        self._reckoning = Reckoning()

    def on_command(self, command: Command, now_s: float) -> None:
        self._held = command.takes_camera or (self._held and not isinstance(command, Resume))
        if isinstance(command, Resume):
            self._response.hurry(now_s)
        elif isinstance(command, UseSite) and command.site.limits != self._limits.site.limits:
            self._reckoning = Reckoning()  # they were set by the filter's angles

    def admit(self, drive: Drive, author: Author, live: bool, placed: bool, now_s: float) -> Drive:
        """`live` says that fresh pictures are coming, and `placed` that it is known where the camera points."""
        self.reason = self._response.fault or (self._trespass(now_s) if placed else LimitReason.NONE)
        self._reckoning.keep_up(self._estimator.model, now_s)
        if author is Author.KEYS and drive.moving:
            return drive
        if (
            not live
            or (self._limits.site.depends_on_mount and not placed)
            or (self._held and author is not Author.OPERATOR)
        ):
            return STILL
        drive = self._response.admit(drive, now_s)
        if not (drive.pan or drive.tilt):
            return drive
        opinions = self._resting_places(now_s)
        creep = (drive.pan > 0) - (drive.pan < 0), (drive.tilt > 0) - (drive.tilt < 0)
        trims = (drive.pan, drive.tilt), (drive.pan, 0), (0, drive.tilt), (creep[PAN], 0), (0, creep[TILT])
        for pan, tilt in filter(any, dict.fromkeys(trims)):
            objections = (self._objection(rest, pan, tilt, now_s) for rest in opinions)
            if not (objection := next(filter(None, objections), LimitReason.NONE)):
                return Drive(pan, tilt, drive.zoom)
            self.reason = self.reason or objection
        return Drive(zoom=drive.zoom)

    def _resting_places(self, now_s: float) -> list[Bearing]:
        """Of the motors, by the filter and by plain reckoning. A move must be safe from both, if anywhere is barred."""
        if not (self._limits.site.limits or self._limits.sun(now_s)):
            return []
        model = self._estimator.model
        motors = model.motors_at(now_s)
        filtered = Bearing(resting_place(motors, PAN, model.lag_s), resting_place(motors, TILT, model.lag_s))
        return [filtered, self._reckoning.resting_place(model, filtered, self._estimator.filters.newest)]

    def _objection(self, rest: Bearing, pan: int, tilt: int, now_s: float) -> LimitReason:
        """A camera that is where it should not be may leave. Leaving the sun outranks the site's limits."""
        here, there = self._place_after(rest, 0, 0, now_s), self._place_after(rest, pan, tilt, now_s)
        if sun := self._limits.sun(now_s):
            here_deg, there_deg = here.apart_deg(sun), there.apart_deg(sun)
            if there_deg < min(here_deg, CLEAR_DEG + PAST_DEG):
                return LimitReason.SUN
            if here_deg < min(there_deg, KEPT_DEG - PAST_DEG):
                return LimitReason.NONE
        overshoots = zip(self._limits.overshoot_deg(here), self._limits.overshoot_deg(there), strict=True)
        return LimitReason.SITE if any(new > max(old, SLIGHT_DEG) for old, new in overshoots) else LimitReason.NONE

    def _trespass(self, now_s: float) -> LimitReason:
        if not ((sun := self._limits.sun(now_s)) or self._limits.site.limits):
            return LimitReason.NONE
        here = self._estimator.pose(self._estimator.model.time_s).bearing
        if sun and here.apart_deg(sun) < CLEAR_DEG:
            return LimitReason.NEAR_SUN
        return LimitReason.PAST_SITE if max(self._limits.overshoot_deg(here)) > PAST_DEG else LimitReason.NONE

    def _place_after(self, rest: Bearing, pan: int, tilt: int, now_s: float) -> Bearing:
        """Where the camera would come to rest, if it were given these steps now and a stop at the next chance."""
        estimator, model = self._estimator, self._estimator.model
        angles_deg = []
        for axis, step, rest_deg in ((PAN, pan, rest.pan_deg), (TILT, tilt, rest.tilt_deg)):
            table = estimator.camera.speed_tables[axis]  # a jam teaches the filter that every step is slow
            rate_dps = max(table.signed(model.speeds[axis], step), known_rate_dps(model, axis, step), key=abs)
            running_s = estimator.capabilities.command_interval_s + REACTION_S + estimator.caution_s[axis] / 2
            running_s = max(running_s, abs(rate_dps) / (2 * BRAKING_DPS2) - model.lag_s)
            angles_deg.append(rest_deg + rate_dps * running_s)
        return estimator.mount.to_world(Pose(*angles_deg), now_s + model.lag_s).bearing
