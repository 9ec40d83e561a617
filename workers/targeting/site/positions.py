"""From crossed rays, or from a matching broadcast, to a position with its errors."""

import math
from collections import deque

import numpy as np

from workers.model.geodesy import Place
from workers.model.messages.situation import Basis, Position
from workers.targeting.site.broadcasts import Sender
from workers.targeting.site.rays import COVERING, Fix

SPEED_OVER_S, SPEED_FROM_S = 1.5, 1.0
LEAST_ERROR_MPS = 0.5
_UP = np.array([0.0, 1.0, 0.0])


class Flightpath:
    """One object's last few fixes."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, ...]] = deque()

    def position(self, fix: Fix, time_s: float, origin: Place) -> Position:
        self._points.append((time_s, *fix.point_m.tolist()))
        while self._points[0][0] < time_s - SPEED_OVER_S:
            self._points.popleft()
        return _position(Basis.CAMERAS, fix, origin, *self._speed(fix))

    def _speed(self, fix: Fix) -> tuple[float, float] | tuple[()]:
        rows = np.array(self._points)
        ages_s = rows[:, 0] - rows[-1, 0]
        if len(set(ages_s)) < 5 or ages_s[0] > -SPEED_FROM_S:
            return ()
        mean, latest = (np.polyfit(ages_s, rows[:, 1:], degree)[-2] for degree in (1, 2))
        speed_mps = math.hypot(*mean)
        # A range that is out scales the speed. A turn, or noise, shows as a difference between the two fits.
        scaled_mps = COVERING * speed_mps * fix.error_m() / max(math.hypot(*fix.point_m), fix.error_m())
        return speed_mps, math.hypot(LEAST_ERROR_MPS, scaled_mps, 1.5 * math.dist(mean, latest))


def claimed_position(sender: Sender, time_s: float, origin: Place) -> Position:
    fix = Fix(sender.at(time_s), np.eye(3) * sender.error_m(time_s) ** 2)
    return _position(Basis.CUE, fix, origin, math.hypot(*sender.velocity_mps), COVERING * sender.error_mps(time_s))


def _position(basis: Basis, fix: Fix, origin: Place, *speed_mps: float) -> Position:
    range_m = math.hypot(*fix.point_m)
    outwards = fix.point_m / range_m if range_m else _UP
    place = origin.moved(fix.point_m)
    return Position(basis, place, fix.error_m(), fix.error_m(_UP), range_m, fix.error_m(outwards), *speed_mps)
