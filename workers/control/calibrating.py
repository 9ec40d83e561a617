"""Control's side of a calibration: the routine moves the camera, and control takes up what it finds."""

from collections.abc import Callable
from typing import Protocol

from workers.control.estimation.estimator import Estimator
from workers.control.planner import GoalPlanner
from workers.control.pointing.goal import WIDEST_DEG
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Drive, DriverEvent
from workers.model.geometry import Pose
from workers.model.messages.control import CalibrationStatus

STRAYED_DEG = 3.0


class CalibrationProcedure(Protocol):
    """Moves the camera and measures it. It lives a layer above control, which is handed a way to make one."""

    tilt_deg: float | None  # where the camera was left, if the picture showed that

    def see(self, frame: int) -> None: ...

    def on_event(self, event: DriverEvent) -> None: ...

    def step(self, now_s: float, link_up: bool) -> tuple[Drive, CalibrationStatus | None]: ...


MakeProcedure = Callable[[CameraCalibration, Capabilities], CalibrationProcedure]


class CalibrationRun:
    def __init__(self, make_procedure: MakeProcedure, estimator: Estimator, planner: GoalPlanner) -> None:
        self.procedure = make_procedure(estimator.camera.calibration, estimator.capabilities)
        self._estimator, self._planner = estimator, planner
        self._pose_before: Pose | None = None

    def step(self, now_s: float, link_up: bool) -> tuple[Drive, CalibrationStatus | None]:
        drive, status = self.procedure.step(now_s, link_up)
        if self._pose_before is None and (drive.pan or drive.tilt):
            self._pose_before = self._estimator.pose(now_s)
        if status and status.finished:
            self._finish(status.calibration, now_s)
        return drive, status

    def _finish(self, found: CameraCalibration | None, now_s: float) -> None:
        here = self._estimator.pose(now_s)
        before = self._pose_before or here
        if found:
            tilt_deg = before.tilt_deg if self.procedure.tilt_deg is None else self.procedure.tilt_deg
            self._estimator.refit(found, (before.pan_deg, tilt_deg, 0.0))
            self._planner.reset_watch(None)  # its angles were in the old calibration's degrees
        elif here.bearing.apart_deg(before.bearing) > STRAYED_DEG:
            self._planner.go_to(before.bearing, WIDEST_DEG, now_s)
