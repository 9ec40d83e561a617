"""Control: takes targeting's reports and the operator's commands, and alone owns the camera.

Each step moves the state on, plans a goal for it, and sends one drive. The order of rank is stop, operator, limits,
automatic.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from workers.control import modes
from workers.control.calibrating import CalibrationRun, MakeProcedure
from workers.control.camera_link import CameraLink
from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import STILL, TILT, ZOOM
from workers.control.estimation.observation import Observation
from workers.control.planner import GoalPlanner
from workers.control.pointing.controller import PointingController
from workers.control.pointing.framing import offset_deg
from workers.control.reporting import Reporter, loss_of, status_of
from workers.control.safety.limits import PointingLimits
from workers.control.safety.stalls import StallHandler
from workers.control.safety.sun import protects_from_sun
from workers.control.safety.video_monitor import Cadence, VideoMonitor
from workers.model.camera import CameraCalibration
from workers.model.driver import Drive, Driver, LinkState, Reading
from workers.model.frame import Frames
from workers.model.geometry import Bearing, wrap_deg
from workers.model.messages import operator
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message

FIRST_READING_S = 0.5
FROZEN = "Camera not responding: the picture does not change while the camera is told to turn."
NO_TURN = "The camera cannot turn to a bearing without both video and its control link."


class ControlStage:
    def __init__(
        self,
        driver: Driver,
        calibration: CameraCalibration,
        site: Site,
        frames: Frames,
        utc_offset_s: float,
        make_procedure: MakeProcedure,
    ) -> None:
        self._state: modes.State = modes.Watching()
        self._link, self._video, self._cadence = CameraLink(driver), VideoMonitor(frames), Cadence()
        self._estimator, self._limits = Estimator(calibration, driver.capabilities), PointingLimits(site, utc_offset_s)
        self._stalls = StallHandler(self._estimator)
        self._planner = GoalPlanner(self._estimator, self._limits)
        self._controller = PointingController(self._estimator, self._limits, self._stalls)
        self._make_procedure = make_procedure
        self._calibration: CalibrationRun | None = None
        self._reporter = Reporter()
        self._cut_off = True
        self._died_moving = False
        self._outbox: list[Message] = []

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        try:
            self._step(now_s, inbox)
        except BaseException:
            self._link.stop(now_s)
            self._link.driver.poll(now_s)
            raise
        outbox, self._outbox = self._outbox, []
        return outbox

    def close(self) -> None:
        self._link.driver.close()

    def _step(self, now_s: float, inbox: Sequence[Message]) -> None:
        reports = []
        for message in inbox:
            match message:
                case TrackingReport() if self._video.accepts(message):
                    reports.append(message)
                    self._see(message, now_s)
                case FrameReady() if self._calibration:
                    self._calibration.procedure.see(message.frame)
                case operator.Command():
                    self._on_command(message, now_s)
                case ControlStatus():
                    self._resume(message, now_s)
        self._tick(now_s)
        self._send(self._calibrate(self._calibration, now_s) if self._calibration else self._steer(now_s), now_s)
        if reports:
            looks_closer = self._can_inspect and not isinstance(self._state, modes.Manual)
            forecast = replace(self._estimator.filters.forecast(reports[-1].time_s), looks_closer=looks_closer)
            self._outbox += self._reporter.forecast(forecast, reports[-1].time_s)
        for report in self._reporter.statuses_due(self._state, reports, now_s):
            self._outbox.append(self._describe(report, now_s))

    def _apply(self, event: modes.Event, now_s: float) -> None:
        """The only place where the state changes."""
        self._state = modes.transition(self._state, event, now_s)
        calibrating = isinstance(self._state, modes.Calibrating)
        if calibrating and not self._calibration:
            self._let_go()
            self._calibration = CalibrationRun(self._make_procedure, self._estimator, self._planner)
        elif self._calibration and not calibrating:
            self._calibration = None
            self._link.stop(now_s)
            if not isinstance(event, CalibrationStatus):
                self._outbox.append(CalibrationStatus(now_s, 0.0, "Calibration was stopped.", finished=True))

    def _see(self, report: TrackingReport, now_s: float) -> None:
        estimator, was_frozen = self._estimator, self._video.frozen
        self._video.see(report.frame, report.time_s, not self._calibration and estimator.turned_for(report.time_s))
        if self._video.frozen and not was_frozen:
            self._outbox.append(Notice(now_s, Tone.FAULT, FROZEN))
        if self._is_blind(now_s):
            return
        if self._link.up:
            self._apply(report, now_s)
        due_s = self._cadence.due_s(report.frame, report.time_s)
        observation = Observation.of(report, modes.attended_track(self._state), due_s)
        self._planner.pursuit.see(self._state, observation, self._controller.progress.limit)
        self._stalls.monitor.see(due_s, observation.motion, estimator.fov_deg(estimator.model.time_s) / report.size[0])

    def _on_command(self, command: operator.Command, now_s: float) -> None:
        key_held = self._by_hand and isinstance(command, operator.Steer)
        self._apply(command, now_s)
        if isinstance(command, operator.Resume) or (command.takes_camera and not key_held):
            self._let_go()
        self._planner.on_command(command, now_s)
        self._controller.on_command(command, now_s)
        match command:
            case operator.Stop():
                self._link.stop(now_s)
            case operator.GoTo() if command.takes_camera:
                self._reporter.forget_limits()
                if self._cut_off:
                    self._outbox.append(Notice(now_s, Tone.INFO, NO_TURN))
            case operator.LockFocus(locked):
                self._link.driver.lock_focus(locked)
            case operator.UseCamera(calibration) if calibration != self._estimator.camera.calibration:
                self._estimator.refit(calibration, self._estimator.model.motors_at(now_s).positions)
            case operator.UseSite(site):
                self._limits.use_site(site)

    def _resume(self, last: ControlStatus, now_s: float) -> None:
        """Carry on from a control process that died."""
        self._apply(last, now_s)
        self._died_moving = last.drive is not None and last.drive.moving
        if last.pose:
            lens = self._estimator.model.lens
            positions = last.pose.pan_deg, last.pose.tilt_deg, lens.position(lens.fov_at_times(last.zoom or 1.0))
            self._estimator.refit(self._estimator.camera.calibration, positions, known_place=True)
        self._planner.reset_watch(last.watch)
        if last.mode is Mode.CALIBRATING:
            self._outbox.append(CalibrationStatus(now_s, 0.0, "Calibration was cut short. Try again.", finished=True))

    def _tick(self, now_s: float) -> None:
        was_cut_off, self._cut_off = self._cut_off, self._is_blind(now_s) or not self._link.up
        before = self._state
        self._apply(modes.Tick(self._cut_off), now_s)
        self._outbox += loss_of(before, self._state, self._planner.pursuit.limit, now_s)
        if self._cut_off and not was_cut_off:
            self._controller.stop_widening()
            self._link.stop(now_s)
        self._estimator.filters.keep_up(now_s)

    def _steer(self, now_s: float) -> Drive:
        self._outbox += self._stalls.check(now_s)
        goal = self._planner.goal(self._state, self._cut_off, now_s)
        # A pose that is not known yet must not become the watch position.
        if (goal or self._controller.is_busy(now_s)) and not self._awaits_readings(now_s):
            self._planner.note_start(now_s)
        drive = self._controller.drive(goal, modes.zoom_is_manual(self._state), now_s)
        self._planner.note_progress(self._controller.progress, now_s)
        self._outbox += self._reporter.announce(self._controller.progress.limit, now_s)
        return drive

    def _calibrate(self, run: CalibrationRun, now_s: float) -> Drive:
        drive, status = run.step(now_s, self._link.up)
        if status:
            self._apply(status, now_s)
            self._outbox += [operator.UseCamera(status.calibration), status] if status.calibration else [status]
        return drive

    def _send(self, drive: Drive, now_s: float) -> None:
        """Every drive leaves through here, whoever made it."""
        for event in self._link.send(drive if self._link.up else STILL, now_s, urgent=self._by_hand):
            self._estimator.on_event(event, now_s)
            if isinstance(event, Reading):
                self._stalls.monitor.on_reading(event)
            elif isinstance(event, LinkState) and not event.up:
                self._let_go()
            if self._calibration:
                self._calibration.procedure.on_event(event)
        self._outbox += self._link.news(drive.moving or any(self._estimator.commands.in_force), now_s)

    def _let_go(self) -> None:
        self._planner.let_go()
        self._controller.let_go()

    @property
    def _by_hand(self) -> bool:
        return isinstance(self._state, modes.Manual) and not self._planner.slew

    @property
    def _can_inspect(self) -> bool:
        site = self._limits.site
        return site.auto and site.profile != "paper" and self._estimator.camera.speed_tables[ZOOM].top_step > 0

    def _is_blind(self, now_s: float) -> bool:
        # After a restart in mid-move, the video still shows a turn that this process knows nothing of.
        model = self._estimator.model
        return self._video.stale(now_s) or (
            self._died_moving and self._link.age_s(now_s) < model.delay_s + 4 * model.lag_s
        )

    def _awaits_readings(self, now_s: float) -> bool:
        """Until a camera that may report its pose has had the time to, the pose is unknown rather than zero."""
        expected = self._estimator.capabilities.feedback and TILT not in self._estimator.filters.reported
        return expected and self._link.age_s(now_s) < FIRST_READING_S and not self._planner.start

    def _describe(self, report: TrackingReport | None, now_s: float) -> ControlStatus:
        model, link, pursuit = self._estimator.model, self._link, self._planner.pursuit
        status = replace(
            status_of(self._state, report, now_s),
            link_up=link.up,
            link_confirmed=not link.state or link.state.confirmed,
            sun_protection=protects_from_sun(self._limits.site),
            may_inspect=self._can_inspect and not self._cut_off and modes.allows_inspection(self._state),
        )
        if self._awaits_readings(now_s):
            return status
        pose = self._estimator.pose(now_s - model.delay_s if self._cut_off and not report else model.time_s)
        last, error_deg = pursuit.target, None
        target = Bearing(wrap_deg(last.angles_deg[0]), last.angles_deg[1]) if last else None
        if (box := pursuit.observation.box) and not self._cut_off:
            seen = pose.bearing_of(box.centre, pursuit.observation.size)
            target, error_deg = target if isinstance(self._state, modes.Inspecting) else seen, offset_deg(pose, seen)
        return replace(
            status,
            pose=pose,
            zoom=model.lens.times(pose.fov_deg),
            target=target,
            error_deg=error_deg,
            drive=Drive(*self._estimator.commands.in_force),
            limited=str(self._controller.progress.limit),
            watch=self._planner.watch or pose,
            delay_s=model.delay_s,
        )
