"""How the follower turns and keeps its distance: as in the thesis, and with its proposals."""

import math
from collections import deque
from typing import NamedTuple, Protocol

import cv2

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.simulation.rover.arena import FOCAL_PX, FPS, SIZE

KEPT_RANGE_M = 6.0  # the thesis found this best
DERIVATIVE_TIME = 5.0  # in frames
DERIVATIVE_FRAMES = 3
TURN_DPS_PER_PX = 0.26  # the thesis gives no scale; this one keeps a perfectly tracked target in view longest
SEARCH_DPS = 40.0
_RED_HUE_DEG = 5
_GONE_BELOW = 0.05  # of the red pixels counted at the kept range
_CLOSING_PER_S = 1.2


class Wheels(NamedTuple):
    speed_mps: float = 0.0
    turn_dps: float = 0.0


class RoverSteering(Protocol):
    def steer(self, frame: Frame, box: Box | None, heading_deg: float) -> Wheels:
        """`box` is the tracker's, and `heading_deg` the robot's own odometry."""


def red_pixels(frame: Frame, box: Box) -> int:
    """Those with a hue from 355 to 5 degrees. Greys, whose hue means nothing, are left out."""
    hue, saturation, _ = cv2.split(cv2.cvtColor(frame.bgr(box), cv2.COLOR_BGR2HSV_FULL))
    reach = _RED_HUE_DEG / 360 * 256
    return int((((hue <= reach) | (hue >= 256 - reach)) & (saturation > 80)).sum())


class PdTurn:
    """The error in pixels, plus Td times its derivative over the last three frames."""

    def __init__(self, dps_per_px: float = TURN_DPS_PER_PX) -> None:
        self._dps_per_px = dps_per_px
        self._errors_px: deque[float] = deque(maxlen=DERIVATIVE_FRAMES)
        self._side = 1.0

    def towards(self, box: Box) -> float:
        error_px = box.centre[0] - SIZE[0] / 2
        self._errors_px.append(error_px)
        self._side = math.copysign(1, error_px)
        slope = (error_px - self._errors_px[0]) / max(len(self._errors_px) - 1, 1)
        return self._dps_per_px * (error_px + DERIVATIVE_TIME * slope)

    def search(self) -> Wheels:
        """Turn on the spot, towards the side where the target was last seen."""
        self._errors_px.clear()
        return Wheels(0.0, SEARCH_DPS * self._side)


class ThesisSteering:
    """Few red pixels mean that the target is far, and hardly any that it is gone. The robot never backs away."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._turn, self._kept_red = PdTurn(), max(red_pixels(frame, box), 1)

    def steer(self, frame: Frame, box: Box | None, heading_deg: float) -> Wheels:
        if box is None or (red := red_pixels(frame, box) / self._kept_red) < _GONE_BELOW:
            return self._turn.search()
        return Wheels(_CLOSING_PER_S * KEPT_RANGE_M * max(0.0, red**-0.5 - 1), self._turn.towards(box))


class RangeSteering:
    """Range comes from the kernel's height, which does not change as the target turns.

    The target's own rate of turn is added to the command: alone, the PD turn trails a near target out of the picture.
    With that help it needs only half the gain, and no longer swings.
    """

    def __init__(self, frame: Frame, box: Box) -> None:
        self._turn, self._kept_height_px = PdTurn(TURN_DPS_PER_PX / 2), box.h
        self._bearing_deg: float | None = None
        self._rate_dps = 0.0

    def range_m(self, box: Box) -> float:
        return KEPT_RANGE_M * self._kept_height_px / box.h

    def steer(self, frame: Frame, box: Box | None, heading_deg: float) -> Wheels:
        if box is None:
            self._bearing_deg, self._rate_dps = None, 0.0
            return self._turn.search()
        bearing_deg = heading_deg + math.degrees(math.atan2(box.centre[0] - SIZE[0] / 2, FOCAL_PX))
        if self._bearing_deg is not None:
            self._rate_dps += 0.6 * ((bearing_deg - self._bearing_deg) * FPS - self._rate_dps)
        self._bearing_deg = bearing_deg
        return Wheels(_CLOSING_PER_S * (self.range_m(box) - KEPT_RANGE_M), self._rate_dps + self._turn.towards(box))
