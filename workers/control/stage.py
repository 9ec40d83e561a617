"""Control: takes tracking's reports and the operator's commands, and alone owns the camera."""

import math
from collections.abc import Sequence

from workers.control.estimation.observation import Observation
from workers.control.helm import Helm, MakeCalibrator
from workers.control.mode_machine import ModeMachine, find
from workers.control.safety.video_monitor import Cadence, VideoMonitor
from workers.model.camera import CameraCalibration
from workers.model.driver import Driver
from workers.model.frame import Frames
from workers.model.geometry import Box, Motion, Size
from workers.model.messages import operator
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message

STATUS_PERIOD_S = 0.09
NO_CAMERA = "There is no camera to calibrate: give its control address first."
FROZEN = "Camera not responding: the picture does not change while the camera is told to turn."


class ControlStage:
    """With no driver, as for a file or a fixed camera, it only reports the mode."""

    def __init__(
        self,
        driver: Driver | None,
        camera: CameraCalibration | None,
        site: Site,
        frames: Frames | None = None,
        utc_offset_s: float = 0.0,
        make_calibrator: MakeCalibrator | None = None,
    ) -> None:
        if driver and camera is None:
            raise ValueError("A camera cannot be steered without a calibration.")
        self._driver, self._mission, self._picture = driver, ModeMachine(), VideoMonitor(frames)
        self._helm = (
            Helm(driver, camera, site, self._mission, utc_offset_s, make_calibrator) if driver and camera else None
        )
        self._cadence = Cadence()
        self._status = ControlStatus(-math.inf, Mode.WATCHING)

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        try:
            return self._step(now_s, inbox)
        except BaseException:
            if self._driver:
                self._driver.stop(now_s)
                self._driver.poll(now_s)
            raise

    def close(self) -> None:
        if self._driver:
            self._driver.close()

    def _step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        mission, helm = self._mission, self._helm
        if self._status.time_s == -math.inf:
            # What a restarted process is handed comes in no set order, and its last pose needs its last calibration.
            inbox = sorted(inbox, key=lambda message: not isinstance(message, operator.UseCamera | operator.UseSite))
        reports = [message for message in inbox if self._take(message, now_s) and isinstance(message, TrackingReport)]
        blind = self._is_blind(now_s)
        mission.tick(now_s, blind or (helm is not None and not helm.wire.up))
        if helm:
            helm.steer(now_s, blind)
            if reports:
                helm.forecast(reports[-1].time_s)
        if reports or mission.mode is not self._status.mode or now_s - self._status.time_s >= STATUS_PERIOD_S:
            for report in reports or (None,):
                self._status = self._describe(now_s, report)
                mission.outbox.append(self._status)
        outbox = mission.outbox.copy()
        mission.outbox.clear()
        return outbox

    def _is_blind(self, now_s: float) -> bool:
        return self._picture.stale(now_s) or (self._helm is not None and self._helm.is_settling(now_s))

    def _take(self, message: Message, now_s: float) -> bool:
        """False for a report that is too old to act on."""
        match message:
            case TrackingReport():
                if message.time_s < self._picture.newest_s or min(message.size) <= 0:
                    return False
                self._see(message, now_s)
            case FrameReady() if self._helm and self._helm.calibrator:
                self._helm.calibrator.see(message.frame)
            case operator.Command():
                self._on_command(message, now_s)
            case ControlStatus():
                self._mission.resume(message, now_s)
                if self._helm:
                    self._helm.resume(message, now_s)
        return True

    def _see(self, report: TrackingReport, now_s: float) -> None:
        mission, helm, picture = self._mission, self._helm, self._picture
        was_frozen = picture.frozen
        picture.see(report.frame, report.time_s, helm is not None and helm.turned_for(report.time_s))
        if picture.frozen and not was_frozen:
            mission.outbox.append(Notice(now_s, Tone.FAULT, FROZEN))
        if self._is_blind(now_s):
            return
        if helm is None or helm.wire.up:
            mission.see(report, now_s, helm is not None and helm.may_look)
        if helm:
            track = find(report, mission.attended)
            box = track.box if track and track.observed and _in_picture(track.box, report.size) else None
            motion = report.motion if report.motion and _possible(report.motion, report.size) else None
            helm.see(Observation(self._cadence.due_s(report.frame, report.time_s), report.size, motion, box))

    def _on_command(self, command: operator.Command, now_s: float) -> None:
        mission = self._mission
        if self._helm:
            self._helm.on_command(command, now_s)
        elif isinstance(command, operator.Calibrate):
            mission.outbox.append(CalibrationStatus(now_s, 0.0, NO_CAMERA, finished=True))
        match command:
            case operator.Stop():
                mission.hold(Mode.MANUAL)
            case operator.HandBack(track):
                mission.hand_back(track, now_s)
            case operator.Pick():
                # Until tracking names the pick, a live follow goes on, but nothing may turn back to an old one.
                mission.hand_back(mission.followed if mission.mode is Mode.FOLLOWING else None, now_s)
            case operator.GoHome():
                mission.watch(now_s, go_back=True)
            case operator.Reject(track, undo=False):
                mission.reject(track, now_s)

    def _describe(self, now_s: float, report: TrackingReport | None) -> ControlStatus:
        mission = self._mission
        status = ControlStatus(
            now_s,
            mission.mode,
            report.frame if report else None,
            report.time_s if report else None,
            target_seen_s=mission.seen_s,
            manual_zoom=mission.manual_zoom,
            followed=mission.followed,
        )
        return self._helm.describe(status) if self._helm else status


def _in_picture(box: Box, size: Size) -> bool:
    return box.usable and box.length <= 2 * max(size) and Box(0, 0, *size).contains(box.centre, box.length / 2)


def _possible(motion: Motion, size: Size) -> bool:
    """False for NaN too."""
    return abs(motion.dx) < size[0] and abs(motion.dy) < size[1] and 0.3 < motion.scale < 3
