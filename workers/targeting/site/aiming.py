"""Where a PTZ should look for something that it cannot yet see, and how wide."""

import math

import numpy as np

from workers.model.geodesy import Stand
from workers.model.geometry import Bearing, Pose, clamp, wrap_deg
from workers.model.messages.tracking import CueAim
from workers.targeting.site.rays import FARTHEST_M, NEAREST_M, Ray

SPAN_M = 0.3, 2.0  # how large a drone's box is taken to be, which bounds its range along a ray
MARGIN = 2.5  # standard deviations
TIGHTEST_DEG, WIDEST_DEG = 6.0, 50.0
AHEAD_S = 0.25
SWEEP_S = 8.0


def aim_at_point(
    stand: Stand, point_m: np.ndarray, velocity_mps: np.ndarray, error_m: float, time_s: float, aspect: float
) -> CueAim:
    """`aspect` is the picture's height over its width."""
    range_m = max(math.dist(point_m, stand.at_m), NEAREST_M)
    error_rad = math.hypot(math.hypot(error_m, stand.place_error_m) / range_m, stand.aim_error_rad)
    fov_deg = 2 * math.degrees(math.atan(MARGIN * error_rad)) / aspect
    return _aim(stand.towards(point_m), stand.towards(point_m + AHEAD_S * velocity_mps), fov_deg, time_s)


def aim_along(stand: Stand, ray: Ray, time_s: float, looked_s: float, aspect: float) -> CueAim:
    """From another place a ray is an arc. One too long to take in is swept from its far end, where most of it lies."""
    near_m, far_m = (clamp(span_m / max(size, 1e-9), NEAREST_M, FARTHEST_M) for span_m, size in _spans(ray))
    ends = [np.array(stand.towards(ray.at(range_m)).vector) for range_m in (far_m, near_m)]
    middle = Bearing.of(*(ends[0] + ends[1]).tolist())
    end = Bearing.of(*(Pose(middle.pan_deg, middle.tilt_deg).axes() @ ends[1]).tolist())
    likely_m = math.sqrt(near_m * far_m)
    range_m = max(math.dist(ray.at(likely_m), stand.at_m), NEAREST_M)
    error_rad = math.hypot(ray.spread_m(likely_m) / range_m, stand.place_error_m / range_m, stand.aim_error_rad)
    margin_deg = math.degrees(MARGIN * error_rad + math.hypot(*ray.rate) * AHEAD_S)
    fov_deg = 2 * max(abs(end.pan_deg) + margin_deg, (abs(end.tilt_deg) + margin_deg) / aspect)
    share = (1 - max(0.0, 1 - WIDEST_DEG / fov_deg) * math.cos(math.tau * max(0.0, looked_s - 2) / SWEEP_S)) / 2
    point_m = ray.at(likely_m)
    now, soon = stand.towards(point_m), stand.towards(point_m + AHEAD_S * likely_m * ray.rate)
    centre = Bearing.of(*((1 - share) * ends[0] + share * ends[1]).tolist())
    ahead = Bearing(centre.pan_deg + soon.pan_deg - now.pan_deg, centre.tilt_deg + soon.tilt_deg - now.tilt_deg)
    return _aim(centre, ahead, min(fov_deg, WIDEST_DEG), time_s)


def _spans(ray: Ray) -> list[tuple[float, float]]:
    least, most = ray.size_rad
    return [(SPAN_M[0], most), (SPAN_M[1], least)]


def _aim(now: Bearing, soon: Bearing, fov_deg: float, time_s: float) -> CueAim:
    rates_dps = wrap_deg(soon.pan_deg - now.pan_deg) / AHEAD_S, (soon.tilt_deg - now.tilt_deg) / AHEAD_S
    return CueAim(time_s, now, rates_dps, max(fov_deg, TIGHTEST_DEG))
