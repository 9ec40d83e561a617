"""Joins control to calibration. Both runners make their control stage here."""

from collections.abc import Callable
from functools import partial

from workers.calibration.calibrator import Calibrator
from workers.control.fixed import FixedCameraStage
from workers.control.stage import ControlStage
from workers.model.camera import CameraCalibration
from workers.model.driver import Driver
from workers.model.frame import Frames
from workers.model.site import Site
from workers.model.stage import Stage


def make_control(
    driver: Driver | None,
    camera: CameraCalibration | None,
    site: Site,
    frames: Frames,
    utc_offset_s: Callable[[], float],
) -> Stage:
    """UTC, in seconds, is the stage's time plus what `utc_offset_s` gives."""
    if driver is None:
        return FixedCameraStage(site, camera.delay_s if camera and site.delay_s is None else site.delay_s)
    if camera is None:
        raise ValueError("A camera cannot be steered without a calibration.")
    return ControlStage(driver, camera, site, frames, utc_offset_s, partial(Calibrator, frames))
