"""The true motors behind each protocol's emulator. They are not the preset, which is only a guess at them."""

import numpy as np
from msgspec.structs import replace

from workers.control.drivers.registry import ControlAddress
from workers.model.camera import Axis, CameraCalibration


def true_calibration(target: ControlAddress, model: CameraCalibration) -> CameraCalibration:
    """The VISCA camera `model`, as it would be if it spoke the target's protocol."""
    protocol, steps, preset = target.address.scheme.partition("+")[0], target.capabilities, target.calibration
    if protocol == "visca":
        return model
    pan, tilt = _stretched(model.pan, steps.pan_steps), _stretched(model.tilt, steps.tilt_steps)
    if protocol != "onvif":  # these report true degrees
        pan, tilt = replace(pan, reading_scale=1.0), replace(tilt, reading_scale=1.0)
    if protocol in ("mavlink", "siyi"):  # and the speeds of these are known
        pan, tilt = replace(pan, speeds=preset.pan.speeds), replace(tilt, speeds=preset.tilt.speeds)
    zoom = _stretched(Axis(model.zoom_speeds), steps.zoom_steps).speeds
    # SIYI reports the zoom ratio itself, which fixes the lens's curve.
    return replace(model, pan=pan, tilt=tilt, zoom_speeds=zoom, fov=preset.fov if protocol == "siyi" else model.fov)


def _stretched(axis: Axis, steps: int) -> Axis:
    """The same speeds over another number of steps. A single step gets a middling speed."""
    known, speeds = np.array(axis.speeds, float).T
    places = np.linspace(known[0], known[-1], steps) if steps > 1 else known.mean(keepdims=True)
    return replace(axis, speeds=tuple(enumerate(np.interp(places, known, speeds).round(3).tolist(), 1)))
