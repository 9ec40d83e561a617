"""The part of control that exists only with a camera to steer. Its order of rank: stop, operator, limits, automatic."""

import math
from collections.abc import Callable
from typing import Protocol

from msgspec.structs import replace

from workers.control.fence import Fence, Hindrance
from workers.control.framing import offset_deg
from workers.control.mission import Mission
from workers.control.motors import STILL, TILT, ZOOM
from workers.control.navigator import WIDEST_DEG, Navigator, Trip
from workers.control.pilot import Pilot
from workers.control.sight import Sight
from workers.control.sun import protects_from_sun
from workers.control.wire import Wire
from workers.model.camera import CameraProfile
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
_UNANNOUNCED = (Hindrance.NONE, Hindrance.STUCK, Hindrance.PAN_SPEED, Hindrance.TILT_SPEED)


class Calibrator(Protocol):
    """Moves the camera and measures it. It lives a layer above control, which is handed a way to make one."""

    tilt_deg: float | None  # where the camera was left, if the picture showed that

    def see(self, frame: int) -> None: ...

    def hear(self, event: DriverEvent) -> None: ...

    def step(self, now_s: float, link_up: bool) -> tuple[Drive, CalibrationStatus | None]: ...


MakeCalibrator = Callable[[CameraProfile, Capabilities], Calibrator]


class Helm:
    def __init__(
        self,
        driver: Driver,
        camera: CameraProfile,
        site: Site,
        mission: Mission,
        utc_offset_s: float,
        make_calibrator: MakeCalibrator | None,
    ) -> None:
        self.said = mission.said
        self.wire = Wire(driver, self.said)
        self.pilot = Pilot(camera, driver.capabilities, Fence(site, utc_offset_s), self.said)
        self.navigator = Navigator(self.pilot, mission, site)
        self.calibrator: Calibrator | None = None
        self._mission, self._utc_offset_s, self._make_calibrator = mission, utc_offset_s, make_calibrator
        self._mode_before = Mode.WATCHING
        self._pose_before: Pose | None = None
        self._cut_off = True
        self._died_moving = False
        self._announced_s: dict[Hindrance, float] = {}
        self._forecast_s = -math.inf
        self._forecast_poses: tuple[Pose, ...] = ()
        self._sight: Sight | None = None

    @property
    def may_look(self) -> bool:
        site = self.navigator.site
        return site.auto and site.profile != "paper" and self.pilot.rig.ladders[ZOOM].top_step > 0

    def is_settling(self, now_s: float) -> bool:
        """After a restart in mid-move, the video still shows a turn that this process knows nothing of."""
        model, up_s = self.pilot.model, self.wire.first_up_s
        return self._died_moving and (up_s is None or now_s - up_s < model.delay_s + 4 * model.lag_s)

    def resume(self, last: ControlStatus, now_s: float) -> None:
        self._died_moving = last.drive is not None and last.drive.moving
        if last.pose:
            zoom = self.pilot.model.lens.position(self.pilot.tightest_deg(last.zoom or 1.0))
            self.pilot.refit(self.pilot.rig.profile, (last.pose.pan_deg, last.pose.tilt_deg, zoom), known_place=True)
        self.navigator.start = last.watch
        if last.watch and last.watch != self.navigator.watch_pose(now_s):
            self.navigator.post = last.watch
        if last.mode is Mode.CALIBRATING:
            self.said.append(CalibrationStatus(now_s, 0.0, "Calibration was cut short. Try again.", finished=True))

    def obey(self, command: operator.Command, now_s: float) -> None:
        navigator, mission = self.navigator, self._mission
        match command:
            case operator.Stop():
                self._take_over(now_s)
                self.wire.stop(now_s)
            case operator.Steer(pan, tilt, zoom):
                if (pan or tilt or (zoom and self.calibrator)) and (mission.mode is not Mode.MANUAL or navigator.trip):
                    self._take_over(now_s)
                if zoom:
                    navigator.give_up_zoom()
                navigator.hand.take(command, now_s)
            case operator.GoTo(bearing) if math.isfinite(bearing.pan_deg + bearing.tilt_deg):
                self._take_over(now_s)
                goal = Bearing(bearing.pan_deg, clamp(bearing.tilt_deg, -90.0, 90.0))
                navigator.trip = Trip(goal, None, now_s, automatic=False)
                self._announced_s.clear()
                if self._cut_off:
                    self.said.append(Notice(now_s, Tone.INFO, NO_TURN))
            case operator.GoWide():
                self._end_calibration(now_s)
                navigator.give_up_zoom()
                navigator.go_wide(now_s)
            case operator.HandBack() | operator.Pick() | operator.GoHome():
                self._hand_back(command, now_s)
            case operator.LockFocus(locked):
                self.wire.driver.lock_focus(locked)
            case operator.Calibrate() if self._make_calibrator and not self.calibrator:
                navigator.let_go()
                self._mode_before = Mode.MANUAL if mission.mode is Mode.MANUAL else Mode.WATCHING
                self._pose_before = None
                mission.hold(Mode.CALIBRATING)
                self.calibrator = self._make_calibrator(self.pilot.rig.profile, self.wire.driver.capabilities)
            case operator.UseCamera(profile) if profile != self.pilot.rig.profile:
                self.pilot.refit(profile, self.pilot.model.motors_at(now_s).positions)
            case operator.UseSite(site):
                if (site.watch, site.patrol) != (navigator.site.watch, navigator.site.patrol):
                    navigator.post = None
                navigator.site, self.pilot.fence = site, Fence(site, self._utc_offset_s)

    def see(self, sight: Sight) -> None:
        self._sight = sight
        self.navigator.see(sight)

    def turned_for(self, frame_time_s: float) -> bool:
        """Whether the camera was told to turn for a good part of the moments before this frame's exposure."""
        exposed_s = frame_time_s - self.pilot.model.delay_s
        spans = self.pilot.commands.spans(exposed_s - 0.4, exposed_s)
        return not self.calibrator and sum(length_s for length_s, (pan, tilt, _) in spans if pan or tilt) > 0.12

    def steer(self, now_s: float, blind: bool) -> None:
        pilot, cut_off = self.pilot, blind or not self.wire.up
        if cut_off and not self._cut_off:
            self.navigator.stop_widening()
            self.wire.stop(now_s)
        self._cut_off = cut_off
        pilot.belief.keep_up(now_s)
        if self.calibrator:
            drive = self._calibrate(self.calibrator, now_s)
        else:
            pilot.check_obedience(now_s)
            unplaced = self._awaits_readings(now_s)
            drive = self.navigator.drive(now_s, cut_off)
            if unplaced:  # a pose that is not known yet must not become the watch position
                self.navigator.start = None
        self._announce(pilot.hindrance, now_s)
        by_hand = self._mission.mode is Mode.MANUAL and not self.navigator.trip
        for event in self.wire.send(drive if self.wire.up else STILL, now_s, urgent=by_hand):
            self._hear(event, now_s)
        self.wire.reassure_guard(drive.moving or any(pilot.commands.in_force), now_s)

    def forecast(self, frame_time_s: float) -> None:
        forecast = self.pilot.belief.forecast(frame_time_s)
        if forecast.poses != self._forecast_poses or frame_time_s - self._forecast_s > FORECAST_PERIOD_S:
            self._forecast_poses, self._forecast_s = forecast.poses, frame_time_s
            self.said.append(replace(forecast, looks_closer=self.may_look and self._mission.mode is not Mode.MANUAL))

    def describe(self, status: ControlStatus) -> ControlStatus:
        model, navigator, sight = self.pilot.model, self.navigator, self._sight
        confirmed, protected = not self.wire.state or self.wire.state.confirmed, protects_from_sun(navigator.site)
        status = replace(status, link_up=self.wire.up, link_confirmed=confirmed, sun_protection=protected)
        if self._awaits_readings(status.time_s):
            return status
        exposed_s = status.time_s - model.delay_s if self._cut_off and not status.frame else model.time_s
        pose, course, error_deg = navigator.pose(exposed_s), navigator.course, None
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
            limited=str(self.pilot.hindrance),
            watch=navigator.post or navigator.site.watch or navigator.start or pose,
            delay_s=model.delay_s,
        )

    def _awaits_readings(self, now_s: float) -> bool:
        """Until a camera that may report its pose has had the time to, the pose is unknown rather than zero."""
        waiting = self.wire.first_up_s is None or now_s - self.wire.first_up_s < FIRST_READING_S
        return (
            waiting
            and self.wire.driver.capabilities.feedback
            and TILT not in self.pilot.belief.reported
            and not self.navigator.start
        )

    def _hear(self, event: DriverEvent, now_s: float) -> None:
        match event:
            case Sent(time_s, drive):
                self.pilot.commands.add(time_s, drive)
            case Reading():
                self.pilot.hear(event)
            case Carrier():
                self.pilot.mount.add(event)
            case LinkState(up=False):
                self.pilot.commands.add(now_s, STILL)
                self.navigator.let_go()
        if self.calibrator:
            self.calibrator.hear(event)

    def _take_over(self, now_s: float) -> None:
        self._end_calibration(now_s)
        self.navigator.let_go()
        self._mission.hold(Mode.MANUAL)
        self._mission.manual_zoom = False

    def _hand_back(self, command: operator.Command, now_s: float) -> None:
        self._end_calibration(now_s)
        self.navigator.let_go()
        if isinstance(command, operator.GoHome):
            self.navigator.post = None
        elif isinstance(command, operator.HandBack) and command.track is None:
            self.navigator.post = self.navigator.pose(now_s + 3 * self.pilot.model.lag_s)

    def _calibrate(self, calibrator: Calibrator, now_s: float) -> Drive:
        drive, status = calibrator.step(now_s, self.wire.up)
        if self._pose_before is None and (drive.pan or drive.tilt):
            self._pose_before = self.navigator.pose(now_s)
        before = self._pose_before or self.navigator.pose(now_s)
        if status and status.finished:
            self.calibrator = None
            self._mission.hold(self._mode_before)
            self.wire.stop(now_s)
            if status.profile is None and self.navigator.pose(now_s).bearing.apart_deg(before.bearing) > STRAYED_DEG:
                self.navigator.trip = Trip(before.bearing, WIDEST_DEG, now_s, automatic=False)
        if status and status.profile:
            tilt_deg = before.tilt_deg if calibrator.tilt_deg is None else calibrator.tilt_deg
            self.pilot.refit(status.profile, (before.pan_deg, tilt_deg, 0.0))
            # Their angles were in the old profile's degrees.
            self.navigator.start = self.navigator.post = self.navigator.course = None
            self.said.append(operator.UseCamera(status.profile))
        if status:
            self.said.append(status)
        return drive

    def _end_calibration(self, now_s: float) -> None:
        if self.calibrator:
            self.calibrator = None
            self._mission.hold(self._mode_before)
            self.wire.stop(now_s)
            self.said.append(CalibrationStatus(now_s, 0.0, "Calibration was stopped.", finished=True))

    def _announce(self, hindrance: Hindrance, now_s: float) -> None:
        if hindrance in _UNANNOUNCED:
            return
        if now_s - self._announced_s.get(hindrance, -math.inf) > ANNOUNCE_AGAIN_S:
            self.said.append(Notice(now_s, Tone.INFO, f"The camera is {hindrance}."))
        self._announced_s[hindrance] = now_s
