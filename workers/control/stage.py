"""Control: takes targeting's reports and the operator's commands, and alone owns the camera.

Each step moves the state on, plans a goal for it, and sends one drive through the safety gate.
"""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from workers.control import modes
from workers.control.calibrating import CalibrationRun, MakeProcedure
from workers.control.camera_link import CameraLink
from workers.control.estimation.estimator import Estimator
from workers.control.estimation.motors import STILL, TILT, ZOOM
from workers.control.estimation.observation import Observation
from workers.control.estimation.reading_memory import ReadingMemory
from workers.control.orientation import Orientation
from workers.control.planner import GoalPlanner
from workers.control.pointing.controller import PointingController
from workers.control.pointing.framing import offset_deg
from workers.control.reporting import Reporter, loss_of, status_of
from workers.control.safety.claims import ClaimCheck
from workers.control.safety.gate import Author, SafetyGate
from workers.control.safety.limits import LimitReason, PointingLimits
from workers.control.safety.response import ResponseMonitor
from workers.control.safety.sun import protects_from_sun
from workers.control.safety.video_monitor import Cadence, VideoMonitor
from workers.model.camera import CameraCalibration
from workers.model.driver import Drive, Driver, LinkState, Reading
from workers.model.frame import Frames
from workers.model.geometry import Bearing, Motion, wrap_deg
from workers.model.messages import operator
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode, ReadingsLearned
from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message

FIRST_READING_S = 0.5
MUTE_AFTER_S = 2.0
NO_TURN = "The camera cannot turn to a bearing without both video and its control link."


class ControlStage:
    def __init__(
        self,
        driver: Driver,
        calibration: CameraCalibration,
        site: Site,
        frames: Frames,
        utc_offset_s: Callable[[], float],
        make_procedure: MakeProcedure,
    ) -> None:
        self._state: modes.State = modes.Watching()
        self._link, self._video, self._cadence = CameraLink(driver), VideoMonitor(frames), Cadence()
        self._estimator, self._limits = Estimator(calibration, driver.capabilities), PointingLimits(site, utc_offset_s)
        self._response, self._claims = ResponseMonitor(self._estimator, self._video), ClaimCheck(self._estimator)
        self._gate, self._orientation = SafetyGate(self._estimator, self._limits, self._response), Orientation(site)
        self._planner = GoalPlanner(self._estimator, self._limits)
        self._controller = PointingController(self._estimator, self._limits)
        self._make_procedure = make_procedure
        self._calibration: CalibrationRun | None = None
        self._reporter, self._memory = Reporter(), ReadingMemory(self._estimator)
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
                    self._video.note_frame(message.time_s)
                case operator.Command():
                    self._on_command(message, now_s)
                case ControlStatus():
                    self._resume(message, now_s)
                case ReadingsLearned():
                    self._memory.recall(message)
        self._check(now_s)
        self._tick(now_s)
        drive, author = self._calibrate(self._calibration, now_s) if self._calibration else self._steer(now_s)
        self._send(drive, author, now_s)
        self._outbox += self._memory.news(now_s)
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
        estimator, video, was_frozen = self._estimator, self._video, self._video.frozen
        due_s = self._cadence.due_s(report.frame, report.time_s)
        box = Observation.of(report, modes.attended_track(self._state), due_s).box
        steered = not (self._calibration or estimator.log.idle_since(report.time_s - estimator.latest_answer_s))
        same = video.see(report, box, steered, steered and estimator.turned_for(report.time_s))
        if video.frozen != was_frozen:
            self._outbox += self._response.on_freeze(video.frozen, now_s)
        if video.repeating or self._is_blind(now_s):
            return
        believable = self._response.fault is not LimitReason.FROZEN
        if self._link.up and believable:
            self._apply(report, now_s)
        observation = Observation.of(report, modes.attended_track(self._state), due_s)
        witnessed = observation._replace(motion=Motion()) if same else observation
        estimator.log.see(witnessed)
        if believable and not estimator.readings_deny(witnessed):
            self._planner.pursuit.see(self._state, observation, self._limit)

    def _on_command(self, command: operator.Command, now_s: float) -> None:
        key_held = self._by_hand and isinstance(command, operator.Steer)
        self._apply(command, now_s)
        self._gate.on_command(command, now_s)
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
                self._orientation.note_new_site()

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

    def _check(self, now_s: float) -> None:
        """Hold what the camera does and says against the picture."""
        if not self._video.repeating:
            self._outbox += self._response.check(now_s)
            if not self._response.fault:
                self._outbox += self._claims.check(now_s)
                if self._claims.zoom_lost and not isinstance(self._state, modes.Manual):
                    self._controller.widen(now_s, homing=True)
        link = self._link
        present = link.age_s(now_s) > MUTE_AFTER_S and link.up and (link.confirmed or self._response.answered)
        mute = present or not self._estimator.capabilities.feedback
        self._reorient(self._orientation.check(self._estimator, mute, now_s), now_s)

    def _reorient(self, messages: list[Message], now_s: float) -> None:
        self._outbox += messages
        for message in messages:
            if isinstance(message, operator.UseSite):
                self._planner.on_command(message, now_s)
                self._limits.use_site(message.site)

    def _tick(self, now_s: float) -> None:
        was_cut_off, self._cut_off = self._cut_off, self._is_blind(now_s) or not self._link.up
        self._cut_off |= self._response.fault is LimitReason.FROZEN
        before = self._state
        self._apply(modes.Tick(self._cut_off), now_s)
        self._outbox += loss_of(before, self._state, self._planner.pursuit.limit, now_s)
        if self._cut_off and not was_cut_off:
            self._controller.stop_widening()
            self._link.stop(now_s)
        self._estimator.filters.keep_up(now_s)

    def _steer(self, now_s: float) -> tuple[Drive, Author]:
        goal = self._planner.goal(self._state, self._cut_off, now_s)
        # A pose that is not known yet must not become the watch position.
        if (goal or self._controller.is_busy(now_s)) and not self._awaits_readings(now_s):
            self._planner.note_start(now_s)
        drive = self._controller.drive(goal, modes.zoom_is_manual(self._state), now_s)
        self._planner.note_progress(self._controller.progress, now_s)
        operators = goal is not None and isinstance(self._state, modes.Manual)
        return drive, Author.OPERATOR if operators else Author.STATION if goal else Author.KEYS

    def _calibrate(self, run: CalibrationRun, now_s: float) -> tuple[Drive, Author]:
        before = self._estimator.camera.calibration
        drive, status = run.step(now_s, self._link.up)
        if status:
            self._apply(status, now_s)
            if found := status.calibration:
                self._reorient(self._orientation.after_calibration(self._limits.site, before, found, now_s), now_s)
                self._outbox.append(operator.UseCamera(found))
            self._outbox.append(status)
        return drive, Author.OPERATOR

    def _send(self, drive: Drive, author: Author, now_s: float) -> None:
        """Every drive leaves through here, whoever made it."""
        placed = not self._awaits_readings(now_s)
        drive = self._gate.admit(drive, author, not self._is_blind(now_s), placed, now_s)
        self._outbox += self._reporter.announce(self._limit, now_s)
        for event in self._link.send(drive if self._link.up else STILL, now_s, urgent=self._by_hand):
            if isinstance(event, Reading):
                self._memory.place(event, now_s)
            self._estimator.on_event(event, now_s)
            if isinstance(event, LinkState) and not event.up:
                self._let_go()
            if self._calibration:
                self._calibration.procedure.on_event(event)
        self._outbox += self._link.news(drive.moving or any(self._estimator.commands.in_force), now_s)

    def _let_go(self) -> None:
        self._planner.let_go()
        self._controller.let_go()

    @property
    def _limit(self) -> LimitReason:
        return self._gate.reason or self._controller.progress.limit

    @property
    def _by_hand(self) -> bool:
        return isinstance(self._state, modes.Manual) and not self._planner.slew

    @property
    def _can_inspect(self) -> bool:
        site, camera = self._limits.site, self._estimator.camera
        zooms = camera.speed_tables[ZOOM].top_step > 0 and not camera.fixed_lens
        return site.auto and site.profile != "paper" and zooms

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
            link_confirmed=link.confirmed,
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
            limited=str(self._limit),
            watch=self._planner.watch or pose,
            delay_s=model.delay_s,
        )
