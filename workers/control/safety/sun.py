"""Where the sun is, and the way round it."""

import math

import numpy as np

from workers.model.geometry import Bearing, Pose, clamp, wrap_deg
from workers.model.site import Site

CLEAR_DEG = 15.0
KEPT_DEG = 17.0  # what is steered for, so that the motors' errors stay outside CLEAR_DEG
_SET_DEG = -2.0
_STRIDE_CLEARANCE_DEG = 1.5
_STRIDE_DEG = 15.0  # round the zone's edge, from one waypoint to the next
_J2000_UTC_S = 946_728_000


def protects_from_sun(site: Site) -> bool:
    return None not in (site.latitude_deg, site.longitude_deg, site.north_deg)


def sun_bearing(site: Site, utc_s: float) -> Bearing | None:
    """From the mount's zero, by the Astronomical Almanac's short formula. None at night or without the settings."""
    if site.latitude_deg is None or site.longitude_deg is None or site.north_deg is None:
        return None
    days = (utc_s - _J2000_UTC_S) / 86400
    anomaly, tilt = math.radians(357.528 + 0.9856003 * days), math.radians(23.439 - 4e-7 * days)
    along = math.radians(280.46 + 0.9856474 * days + 1.915 * math.sin(anomaly) + 0.02 * math.sin(2 * anomaly))
    ascension = math.atan2(math.cos(tilt) * math.sin(along), math.cos(along))
    declination = math.asin(math.sin(tilt) * math.sin(along))
    hour = math.radians(280.46061837 + 360.98564736629 * days + site.longitude_deg) - ascension
    latitude = math.radians(site.latitude_deg)
    poleward, outward = math.sin(declination), math.cos(declination) * math.cos(hour)
    compass = Bearing.of(
        -math.cos(declination) * math.sin(hour),
        math.sin(latitude) * poleward + math.cos(latitude) * outward,
        math.cos(latitude) * poleward - math.sin(latitude) * outward,
    )
    return (
        Bearing(wrap_deg(compass.pan_deg - site.north_deg), compass.tilt_deg) if compass.tilt_deg > _SET_DEG else None
    )


def round_the_sun(sun: Bearing, here: Bearing, goal: Bearing, floor_deg: float) -> Bearing | None:
    """Where to make for instead of a `goal` a few degrees away, or None if the way is clear."""
    axes = Pose(sun.pan_deg, sun.tilt_deg).axes()
    (here_out, here_round), (goal_out, goal_round) = _polar(axes, here), _polar(axes, goal)
    if here_out < CLEAR_DEG:
        out_deg, round_deg = KEPT_DEG, here_round
    else:
        turn_deg = wrap_deg(goal_round - here_round)
        if sun.tilt_deg - KEPT_DEG < floor_deg:  # there is no room underneath
            turn_deg = goal_round - here_round
        free_deg = _to_tangent_deg(here_out)
        if goal_out >= KEPT_DEG and abs(turn_deg) <= free_deg + _to_tangent_deg(goal_out):
            return None
        most_deg = free_deg + _STRIDE_DEG
        # A waypoint lies a little outside the edge, since the camera cuts the corner on its way there.
        out_deg = KEPT_DEG + (_STRIDE_CLEARANCE_DEG if abs(turn_deg) > most_deg else 0.0)
        round_deg = here_round + clamp(turn_deg, -most_deg, most_deg)
    lowest_deg = math.degrees(math.acos(clamp((floor_deg - sun.tilt_deg) / KEPT_DEG, -1.0, 1.0)))
    out, angle = math.radians(out_deg), math.radians(clamp(wrap_deg(round_deg), -lowest_deg, lowest_deg))
    ray = np.array([math.sin(out) * math.sin(angle), math.sin(out) * math.cos(angle), math.cos(out)])
    return Bearing.of(*(ray @ axes).tolist())


def _polar(axes: np.ndarray, bearing: Bearing) -> tuple[float, float]:
    """Degrees from the sun, and clockwise round it from straight above."""
    right, up, ahead = (axes @ bearing.vector).tolist()
    return math.degrees(math.atan2(math.hypot(right, up), ahead)), math.degrees(math.atan2(right, up))


def _to_tangent_deg(out_deg: float) -> float:
    return math.degrees(math.acos(min(1.0, KEPT_DEG / out_deg)))
