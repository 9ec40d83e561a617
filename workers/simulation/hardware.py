"""The cameras that the simulator can be: a standard one, and random ones to hide from the station."""

import math
from collections.abc import Iterable

import numpy as np

from workers.model.camera import Axis, CameraCalibration, Table
from workers.model.driver import Capabilities

# Sony's published pan speeds for the BRC-X400, in degrees a second.
_PAN_DPS = (1.1, 1.3, 1.6, 2.2, 2.9, 6.7, 11, 23, 24, 27, 41, 43, 47, 49, 54, 57, 62, 64, 69, 72, 80, 84, 91, 101)
_ZOOM_TRAVEL_PER_S = (0.04, 0.06, 0.09, 0.13, 0.18, 0.25, 0.33, 0.42)
_PAN_STOPS_DEG, _TILT_STOPS_DEG = (-170.0, 170.0), (-30.0, 90.0)

CAPABILITIES = Capabilities(24, 20, 8, command_interval_s=0.035, feedback=True, focus=True)


def _by_step(speeds: Iterable[float]) -> Table:
    return tuple((float(step), round(float(speed), 3)) for step, speed in enumerate(speeds, 1))


def _zoom_curve(wide_deg: float, tight_deg: float, bend: float) -> Table:
    """With no bend, equal travel multiplies the focal length equally. A positive bend is slow at the wide end."""
    wide, tight = (math.tan(math.radians(fov_deg) / 2) for fov_deg in (wide_deg, tight_deg))
    travel = np.linspace(0, 1, 33)
    share = travel - bend * np.sin(np.pi * travel) / np.pi
    fov_deg = np.degrees(2 * np.arctan(wide * (tight / wide) ** share))
    return tuple(zip(travel.tolist(), fov_deg.round(4).tolist(), strict=True))


STANDARD = CameraCalibration(
    pan=Axis(_by_step(_PAN_DPS), limits_deg=_PAN_STOPS_DEG),
    tilt=Axis(_by_step(_PAN_DPS[:20]), limits_deg=_TILT_STOPS_DEG),
    fov=_zoom_curve(60.0, 3.0, 0.2),
    zoom_speeds=_by_step(_ZOOM_TRAVEL_PER_S),
    delay_s=0.2,
    lag_s=0.1,
    name="Simulated camera",
    calibrated=True,
)


def random_calibration(seed: int, delay_s: float | None = None) -> CameraCalibration:
    """A VISCA camera of unknown make, with the standard number of steps. The delay is drawn too unless given."""
    rng = np.random.default_rng([seed, 1])
    # Makers count from 13 to 51 to the degree, so a driver's nominal degrees can be far out.
    reading_scale = round(math.exp(rng.uniform(math.log(0.28), math.log(1.1))), 4)
    zoom_speeds = np.array(_ZOOM_TRAVEL_PER_S) * rng.uniform(0.7, 1.3) * rng.uniform(0.92, 1.08, 8)
    drawn_delay_s = round(rng.uniform(0.1, 0.3), 3)
    return CameraCalibration(
        pan=Axis(_random_speeds(rng, CAPABILITIES.pan_steps), 1, reading_scale, _PAN_STOPS_DEG),
        tilt=Axis(_random_speeds(rng, CAPABILITIES.tilt_steps), 1, reading_scale, _TILT_STOPS_DEG),
        fov=_zoom_curve(rng.uniform(54, 66), rng.uniform(2.6, 3.4), rng.uniform(-0.3, 0.5)),
        zoom_speeds=_by_step(zoom_speeds),
        delay_s=drawn_delay_s if delay_s is None else delay_s,
        lag_s=round(rng.uniform(0.06, 0.13), 3),
        name=f"Simulated camera {seed}",
        calibrated=True,
    )


def _random_speeds(rng: np.random.Generator, steps: int) -> Table:
    slowest, fastest = rng.uniform(0.5, 2.0), rng.uniform(55, 120)
    gaps = np.arange(1, steps) ** rng.uniform(0.3, 1.0) * rng.lognormal(0, 0.5, steps - 1)
    return _by_step(slowest + (fastest - slowest) * np.append(0, gaps.cumsum()) / gaps.sum())
