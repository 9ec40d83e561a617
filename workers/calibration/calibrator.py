"""Runs a calibration inside control: feeds it frames, watches the links, and tells the operator how it goes."""

import math

from workers.calibration.routine import Routine
from workers.calibration.survey import CalibrationLog, CannotCalibrate, summary
from workers.control.estimation.motors import STILL
from workers.control.safety.video_monitor import Cadence
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Drive, DriverEvent, Reading, Sent
from workers.model.frame import Frames
from workers.model.messages.control import CalibrationStatus

START_WAIT_S = 10.0
VIDEO_GAP_S = 0.6
STATUS_PERIOD_S = 0.5
NO_PERSPECTIVE = " The view shows too little perspective to measure its width, so angles may be out of scale."
ROUGH = " The timing was uneven, so this calibration is rough: close other programs, and calibrate again."


class Calibrator:
    def __init__(self, frames: Frames, guess: CameraCalibration, capabilities: Capabilities) -> None:
        self.tilt_deg: float | None = None
        self._frames, self._record = frames, CalibrationLog()
        self._routine = Routine(guess, capabilities, self._record)
        self._moves = self._routine.run()
        self._cadence = Cadence()
        self._newest: int | None = None
        self._asked_s: float | None = None
        self._seen_s = self._told_s = -math.inf
        self._begun = False

    def see(self, frame: int) -> None:
        self._newest = frame

    def on_event(self, event: DriverEvent) -> None:
        if isinstance(event, Sent):
            self._record.sent.append(event)
        elif isinstance(event, Reading):
            for log, value in zip(self._record.readings, (event.pan_deg, event.tilt_deg, event.zoom), strict=True):
                if value is not None and math.isfinite(value):
                    log.append((event.time_s, value))

    def step(self, now_s: float, link_up: bool) -> tuple[Drive, CalibrationStatus | None]:
        routine = self._routine
        routine.set_time(now_s)
        if self._newest is not None and (frame := self._frames.get(self._newest)):
            self._record.footage.add(frame, self._cadence.due_s(frame.number, frame.time_s))
            self._seen_s = frame.time_s
        self._newest = None
        try:
            drive = next(self._moves, None) if self._linked(now_s, link_up) else STILL
        except CannotCalibrate as problem:
            return STILL, CalibrationStatus(now_s, routine.progress, str(problem), finished=True)
        if drive is None:
            assert routine.calibration and routine.turning
            self.tilt_deg = routine.turning.tilt_deg
            text = summary(routine.calibration) + ("" if routine.turning.perspective else NO_PERSPECTIVE)
            text += ROUGH if routine.turning.rough else ""
            return STILL, CalibrationStatus(now_s, 1.0, text, finished=True, calibration=routine.calibration)
        if now_s - self._told_s < STATUS_PERIOD_S:
            return drive, None
        self._told_s = now_s
        return drive, CalibrationStatus(now_s, routine.progress, routine.doing)

    def _linked(self, now_s: float, link_up: bool) -> bool:
        """False while it is still waiting to begin."""
        self._asked_s = now_s if self._asked_s is None else self._asked_s
        video = now_s - self._seen_s < VIDEO_GAP_S
        if video and link_up:
            self._begun = True
        elif self._begun:
            raise CannotCalibrate(
                f"The {'control link' if video else 'video'} dropped out during calibration. Try again."
            )
        elif now_s - self._asked_s > START_WAIT_S:
            raise CannotCalibrate(
                "Video is arriving but the camera does not answer: check the control address and port."
                if video
                else "No video is arriving: check the camera's power, its cable and the video address."
            )
        return self._begun
