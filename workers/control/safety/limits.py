"""Where the camera may not go: its own end stops, the site's limits and the sun."""

import math
from collections.abc import Callable
from enum import StrEnum

from workers.control.estimation.mount import near
from workers.control.safety.sun import KEPT_DEG, round_the_sun, sun_bearing
from workers.model.geometry import Bearing, clamp, wrap_deg
from workers.model.site import Site

OVERHEAD_DEG = 80.0
LOOK_AHEAD_DEG = 12.0
SUN_PERIOD_S = 10.0
SLIGHT_DEG = 0.3  # a goal held back by less than this is not worth a word

Stops = tuple[float, float]


class LimitReason(StrEnum):
    NONE = ""
    SUN = "keeping 15° clear of the sun"
    SITE = "at the site's pointing limit"
    PAN_STOP = "at the pan end stop"
    LONG_WAY = "going the long way round: the pan end stop is in the way"
    TILT_STOP = "at the tilt end stop"
    OVERHEAD = "in the overhead blind spot"
    PAN_SPEED = "pan at its speed limit"
    TILT_SPEED = "tilt at its speed limit"
    STUCK = "camera not responding"
    FROZEN = "stopped: the picture does not follow the camera"
    UNANSWERED = "stopped: the picture does not move"
    PAST_SITE = "past the site's pointing limit"
    NEAR_SUN = "within 15° of the sun"


class PointingLimits:
    """Bearings here are the world's, and their pans are not wrapped."""

    def __init__(self, site: Site, utc_offset_s: Callable[[], float]) -> None:
        self._utc_offset_s = utc_offset_s
        self._sun: Bearing | None = None
        self.use_site(site)

    def use_site(self, site: Site) -> None:
        self.site, self._sun_s = site, -math.inf

    def sun(self, now_s: float) -> Bearing | None:
        """UTC is read each time, since it leaps when the laptop wakes or its clock is corrected."""
        if abs((utc_s := now_s + self._utc_offset_s()) - self._sun_s) > SUN_PERIOD_S:
            self._sun, self._sun_s = sun_bearing(self.site, utc_s), utc_s
        return self._sun

    def overshoot_deg(self, bearing: Bearing) -> tuple[float, float]:
        """How far outside the site's limits it lies, in pan and in tilt."""
        inside = self._inside_limits(bearing, bearing)[0] if self.site.limits else bearing
        return abs(inside.pan_deg - bearing.pan_deg), abs(inside.tilt_deg - bearing.tilt_deg)

    def allow(
        self, here: Bearing, goal: Bearing, stops: tuple[Stops, Stops], now_s: float
    ) -> tuple[Bearing, LimitReason]:
        """The nearest thing to `goal` that may be steered for."""
        goal, limit_reason = Bearing(near(goal.pan_deg, here.pan_deg), goal.tilt_deg), LimitReason.NONE
        if self.site.limits:
            goal, limit_reason = self._inside_limits(here, goal)
        goal, stopped = _inside_stops(goal, stops)
        if detour := self._detour(here, goal, stops[1][0], now_s):
            return detour, LimitReason.SUN
        return goal, stopped or limit_reason

    def _inside_limits(self, here: Bearing, goal: Bearing) -> tuple[Bearing, LimitReason]:
        limits = self.site.limits
        assert limits
        pan_deg, half_deg = goal.pan_deg, limits.width_deg / 2
        if half_deg < 180:
            # Measured from the sector's middle, the way to any goal leads through the sector and never round behind it.
            middle_deg = near(limits.left_deg + half_deg, here.pan_deg)
            pan_deg = middle_deg + clamp(wrap_deg(pan_deg - middle_deg), -half_deg, half_deg)
        allowed = Bearing(pan_deg, clamp(goal.tilt_deg, limits.bottom_deg, limits.top_deg))
        return allowed, LimitReason.SITE if allowed.apart_deg(goal) > SLIGHT_DEG else LimitReason.NONE

    def _detour(self, here: Bearing, goal: Bearing, floor_deg: float, now_s: float) -> Bearing | None:
        sun = self.sun(now_s)
        if sun is None or here.apart_deg(sun) > KEPT_DEG + 2 * LOOK_AHEAD_DEG:
            return None
        across_deg, up_deg = goal.pan_deg - here.pan_deg, goal.tilt_deg - here.tilt_deg
        # A far goal is reached along a line in pan and tilt, which is no great circle: judge only its next piece.
        share = min(1.0, (KEPT_DEG + LOOK_AHEAD_DEG) / max(1e-9, math.hypot(across_deg, up_deg)))
        ahead = Bearing(here.pan_deg + share * across_deg, here.tilt_deg + share * up_deg)
        floor_deg = max(floor_deg, self.site.limits.bottom_deg if self.site.limits else -90.0)
        detour = round_the_sun(sun, here, ahead, floor_deg)
        if detour is None:
            return None
        detour = Bearing(near(detour.pan_deg, here.pan_deg), detour.tilt_deg)
        if self.site.limits and self._inside_limits(here, detour)[1] and here.apart_deg(sun) > KEPT_DEG - 1:
            return here  # the way round lies outside the site's limits, so wait
        return detour


def _inside_stops(goal: Bearing, stops: tuple[Stops, Stops]) -> tuple[Bearing, LimitReason]:
    (left_deg, right_deg), (bottom_deg, top_deg) = stops
    pan_deg, limit_reason = goal.pan_deg, LimitReason.NONE
    other_way_deg = pan_deg + (360 if pan_deg < left_deg else -360)
    if not left_deg <= pan_deg <= right_deg and left_deg <= other_way_deg <= right_deg:
        pan_deg, limit_reason = other_way_deg, LimitReason.LONG_WAY
    allowed = Bearing(clamp(pan_deg, left_deg, right_deg), clamp(goal.tilt_deg, bottom_deg, top_deg))
    if abs(allowed.pan_deg - pan_deg) > SLIGHT_DEG:
        limit_reason = LimitReason.PAN_STOP
    elif abs(allowed.tilt_deg - goal.tilt_deg) > SLIGHT_DEG:
        limit_reason = LimitReason.TILT_STOP
    return allowed, limit_reason
