"""The part of control that exists only with a camera to steer. Its order of rank: stop, operator, limits, automatic."""

import math
from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from workers.control.camera_link import CameraLink
from workers.control.estimation.motors import STILL, TILT, ZOOM
from workers.control.estimation.observation import Observation
from workers.control.goal_planner import WIDEST_DEG, GoalPlanner, Slew
from workers.control.mode_machine import ModeMachine
from workers.control.pointing.controller import PointingController
from workers.control.pointing.framing import offset_deg
from workers.control.safety.limits import LimitReason, PointingLimits
from workers.control.safety.sun import protects_from_sun
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Carrier, Drive, Driver, DriverEvent, LinkState, Reading, Sent
from workers.model.geometry import Bearing, Pose, clamp, wrap_deg
from workers.model.messages import operator
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode
from workers.model.messages.health import Notice, Tone
from workers.model.site import Site

ANNOUNCE_AGAIN_S = 10.0
NO_TURN = "The camera cannot turn to a bearing without both video and its control link."
FIRST_READING_S = 0.5
STRAYED_DEG = 3.0
FORECAST_PERIOD_S = 0.5  # of a camera that stands still
_UNANNOUNCED = (LimitReason.NONE, LimitReason.STUCK, LimitReason.PAN_SPEED, LimitReason.TILT_SPEED)


class Calibrator(Protocol):
    """Moves the camera and measures it. It lives a layer above control, which is handed a way to make one."""

    tilt_deg: float | None  # where the camera was left, if the picture showed that

    def see(self, frame: int) -> None: ...

    def on_event(self, event: DriverEvent) -> None: ...

    def step(self, now_s: float, link_up: bool) -> tuple[Drive, CalibrationStatus | None]: ...


MakeCalibrator = Callable[[CameraCalibration, Capabilities], Calibrator]


class Helm:
    def __init__(
        self,
        driver: Driver,
        camera: CameraCalibration,
        site: Site,
        mission: ModeMachine,
        utc_offset_s: float,
        make_calibrator: MakeCalibrator | None,
    ) -> None:
        self.outbox = mission.outbox
        self.wire = CameraLink(driver, self.outbox)
        self.pilot = PointingController(camera, driver.capabilities, PointingLimits(site, utc_offset_s), self.outbox)
        self.planner = GoalPlanner(self.pilot, mission, site)
        self.calibrator: Calibrator | None = None
        self._mission, self._utc_offset_s, self._make_calibrator = mission, utc_offset_s, make_calibrator
        self._mode_before = Mode.WATCHING
        self._pose_before: Pose | None = None
        self._cut_off = True
        self._died_moving = False
        self._announced_s: dict[LimitReason, float] = {}
        self._forecast_s = -math.inf
        self._forecast_poses: tuple[Pose, ...] = ()
        self._sight: Observation | None = None

    @property
    def may_look(self) -> bool:
        site = self.planner.site
        return site.auto and site.profile != "paper" and self.pilot.rig.speed_tables[ZOOM].top_step > 0

    def is_settling(self, now_s: float) -> bool:
        """After a restart in mid-move, the video still shows a turn that this process knows nothing of."""
        model, up_s = self.pilot.model, self.wire.first_up_s
        return self._died_moving and (up_s is None or now_s - up_s < model.delay_s + 4 * model.lag_s)

    def resume(self, last: ControlStatus, now_s: float) -> None:
        self._died_moving = last.drive is not None and last.drive.moving
        if last.pose:
            zoom = self.pilot.model.lens.position(self.pilot.tightest_deg(last.zoom or 1.0))
            self.pilot.refit(
                self.pilot.rig.calibration, (last.pose.pan_deg, last.pose.tilt_deg, zoom), known_place=True
            )
        self.planner.start = last.watch
        if last.watch and last.watch != self.planner.watch_pose(now_s):
            self.planner.post = last.watch
        if last.mode is Mode.CALIBRATING:
            self.outbox.append(CalibrationStatus(now_s, 0.0, "Calibration was cut short. Try again.", finished=True))

    def on_command(self, command: operator.Command, now_s: float) -> None:
        planner, mission = self.planner, self._mission
        match command:
            case operator.Stop():
                self._take_over(now_s)
                self.wire.stop(now_s)
            case operator.Steer(pan, tilt, zoom):
                if (pan or tilt or (zoom and self.calibrator)) and (mission.mode is not Mode.MANUAL or planner.slew):
                    self._take_over(now_s)
                if zoom:
                    planner.give_up_zoom()
                planner.hand.take(command, now_s)
            case operator.GoTo(bearing) if math.isfinite(bearing.pan_deg + bearing.tilt_deg):
                self._take_over(now_s)
                goal = Bearing(bearing.pan_deg, clamp(bearing.tilt_deg, -90.0, 90.0))
                planner.slew = Slew(goal, None, now_s, automatic=False)
                self._announced_s.clear()
                if self._cut_off:
                    self.outbox.append(Notice(now_s, Tone.INFO, NO_TURN))
            case operator.GoWide():
                self._end_calibration(now_s)
                planner.give_up_zoom()
                planner.go_wide(now_s)
            case operator.HandBack() | operator.Pick() | operator.GoHome():
                self._hand_back(command, now_s)
            case operator.LockFocus(locked):
                self.wire.driver.lock_focus(locked)
            case operator.Calibrate() if self._make_calibrator and not self.calibrator:
                planner.let_go()
                self._mode_before = Mode.MANUAL if mission.mode is Mode.MANUAL else Mode.WATCHING
                self._pose_before = None
                mission.hold(Mode.CALIBRATING)
                self.calibrator = self._make_calibrator(self.pilot.rig.calibration, self.wire.driver.capabilities)
            case operator.UseCamera(calibration) if calibration != self.pilot.rig.calibration:
                self.pilot.refit(calibration, self.pilot.model.motors_at(now_s).positions)
            case operator.UseSite(site):
                if (site.watch, site.patrol) != (planner.site.watch, planner.site.patrol):
                    planner.post = None
                planner.site, self.pilot.fence = site, PointingLimits(site, self._utc_offset_s)

    def see(self, sight: Observation) -> None:
        self._sight = sight
        self.planner.see(sight)

    def turned_for(self, frame_time_s: float) -> bool:
        """Whether the camera was told to turn for a good part of the moments before this frame's exposure."""
        exposed_s = frame_time_s - self.pilot.model.delay_s
        spans = self.pilot.commands.spans(exposed_s - 0.4, exposed_s)
        return not self.calibrator and sum(length_s for length_s, (pan, tilt, _) in spans if pan or tilt) > 0.12

    def steer(self, now_s: float, blind: bool) -> None:
        pilot, cut_off = self.pilot, blind or not self.wire.up
        if cut_off and not self._cut_off:
            self.planner.stop_widening()
            self.wire.stop(now_s)
        self._cut_off = cut_off
        pilot.filters.keep_up(now_s)
        if self.calibrator:
            drive = self._calibrate(self.calibrator, now_s)
        else:
            pilot.check_motion(now_s)
            unplaced = self._awaits_readings(now_s)
            drive = self.planner.drive(now_s, cut_off)
            if unplaced:  # a pose that is not known yet must not become the watch position
                self.planner.start = None
        self._announce(pilot.limit_reason, now_s)
        by_hand = self._mission.mode is Mode.MANUAL and not self.planner.slew
        for event in self.wire.send(drive if self.wire.up else STILL, now_s, urgent=by_hand):
            self._on_event(event, now_s)
        self.wire.reassure_guard(drive.moving or any(pilot.commands.in_force), now_s)

    def forecast(self, frame_time_s: float) -> None:
        forecast = self.pilot.filters.forecast(frame_time_s)
        if forecast.poses != self._forecast_poses or frame_time_s - self._forecast_s > FORECAST_PERIOD_S:
            self._forecast_poses, self._forecast_s = forecast.poses, frame_time_s
            self.outbox.append(replace(forecast, looks_closer=self.may_look and self._mission.mode is not Mode.MANUAL))

    def describe(self, status: ControlStatus) -> ControlStatus:
        model, planner, sight = self.pilot.model, self.planner, self._sight
        confirmed, protected = not self.wire.state or self.wire.state.confirmed, protects_from_sun(planner.site)
        status = replace(status, link_up=self.wire.up, link_confirmed=confirmed, sun_protection=protected)
        if self._awaits_readings(status.time_s):
            return status
        exposed_s = status.time_s - model.delay_s if self._cut_off and not status.frame else model.time_s
        pose, course, error_deg = planner.pose(exposed_s), planner.course, None
        target = Bearing(wrap_deg(course.angles_deg[0]), course.angles_deg[1]) if course else None
        if sight and sight.box and not self._cut_off:
            seen = pose.bearing_of(sight.box.centre, sight.size)
            target, error_deg = target if self._mission.look else seen, offset_deg(pose, seen)
        return replace(
            status,
            pose=pose,
            zoom=model.lens.times(pose.fov_deg),
            target=target,
            error_deg=error_deg,
            drive=Drive(*self.pilot.commands.in_force),
            limited=str(self.pilot.limit_reason),
            watch=planner.post or planner.site.watch or planner.start or pose,
            delay_s=model.delay_s,
        )

    def _awaits_readings(self, now_s: float) -> bool:
        """Until a camera that may report its pose has had the time to, the pose is unknown rather than zero."""
        waiting = self.wire.first_up_s is None or now_s - self.wire.first_up_s < FIRST_READING_S
        return (
            waiting
            and self.wire.driver.capabilities.feedback
            and TILT not in self.pilot.filters.reported
            and not self.planner.start
        )

    def _on_event(self, event: DriverEvent, now_s: float) -> None:
        match event:
            case Sent(time_s, drive):
                self.pilot.commands.add(time_s, drive)
            case Reading():
                self.pilot.on_reading(event)
            case Carrier():
                self.pilot.mount.add(event)
            case LinkState(up=False):
                self.pilot.commands.add(now_s, STILL)
                self.planner.let_go()
        if self.calibrator:
            self.calibrator.on_event(event)

    def _take_over(self, now_s: float) -> None:
        self._end_calibration(now_s)
        self.planner.let_go()
        self._mission.hold(Mode.MANUAL)
        self._mission.manual_zoom = False

    def _hand_back(self, command: operator.Command, now_s: float) -> None:
        self._end_calibration(now_s)
        self.planner.let_go()
        if isinstance(command, operator.GoHome):
            self.planner.post = None
        elif isinstance(command, operator.HandBack) and command.track is None:
            self.planner.post = self.planner.pose(now_s + 3 * self.pilot.model.lag_s)

    def _calibrate(self, calibrator: Calibrator, now_s: float) -> Drive:
        drive, status = calibrator.step(now_s, self.wire.up)
        if self._pose_before is None and (drive.pan or drive.tilt):
            self._pose_before = self.planner.pose(now_s)
        before = self._pose_before or self.planner.pose(now_s)
        if status and status.finished:
            self.calibrator = None
            self._mission.hold(self._mode_before)
            self.wire.stop(now_s)
            if status.calibration is None and self.planner.pose(now_s).bearing.apart_deg(before.bearing) > STRAYED_DEG:
                self.planner.slew = Slew(before.bearing, WIDEST_DEG, now_s, automatic=False)
        if status and status.calibration:
            tilt_deg = before.tilt_deg if calibrator.tilt_deg is None else calibrator.tilt_deg
            self.pilot.refit(status.calibration, (before.pan_deg, tilt_deg, 0.0))
            # Their angles were in the old calibration's degrees.
            self.planner.start = self.planner.post = self.planner.course = None
            self.outbox.append(operator.UseCamera(status.calibration))
        if status:
            self.outbox.append(status)
        return drive

    def _end_calibration(self, now_s: float) -> None:
        if self.calibrator:
            self.calibrator = None
            self._mission.hold(self._mode_before)
            self.wire.stop(now_s)
            self.outbox.append(CalibrationStatus(now_s, 0.0, "Calibration was stopped.", finished=True))

    def _announce(self, limit_reason: LimitReason, now_s: float) -> None:
        if limit_reason in _UNANNOUNCED:
            return
        if now_s - self._announced_s.get(limit_reason, -math.inf) > ANNOUNCE_AGAIN_S:
            self.outbox.append(Notice(now_s, Tone.INFO, f"The camera is {limit_reason}."))
        self._announced_s[limit_reason] = now_s
