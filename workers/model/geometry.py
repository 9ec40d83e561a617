"""Boxes in the picture, directions in the world, and the way from one to the other."""

import math

import numpy as np
from msgspec import Struct

Point = tuple[float, float]
Size = tuple[int, int]  # width, height


def wrap_deg(angle_deg: float) -> float:
    """The same angle between -180 and 180."""
    return math.remainder(angle_deg, 360.0)


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))


class Box(Struct, frozen=True, array_like=True):
    """Pixels, from the top-left corner."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def around(cls, centre: Point, w: float, h: float) -> Box:
        return cls(float(centre[0] - w / 2), float(centre[1] - h / 2), float(w), float(h))

    @property
    def centre(self) -> Point:
        return self.x + self.w / 2, self.y + self.h / 2

    @property
    def length(self) -> float:
        return max(self.w, self.h)

    @property
    def usable(self) -> bool:
        """False for an empty, infinite or NaN box."""
        return math.isfinite(self.x + self.y + self.w + self.h) and self.w > 0 and self.h > 0

    def contains(self, point: Point, margin: float = 0.0) -> bool:
        x, y = self.centre
        return abs(point[0] - x) <= self.w / 2 + margin and abs(point[1] - y) <= self.h / 2 + margin

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        w = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        h = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return w * h / (self.w * self.h + other.w * other.h - w * h) if w > 0 and h > 0 else 0.0


class Bearing(Struct, frozen=True):
    """A direction from the camera. Pan grows to the right of the mount's zero, tilt upwards from level."""

    pan_deg: float = 0.0
    tilt_deg: float = 0.0

    @classmethod
    def of(cls, right: float, up: float, ahead: float) -> Bearing:
        return cls(math.degrees(math.atan2(right, ahead)), math.degrees(math.atan2(up, math.hypot(right, ahead))))

    @property
    def vector(self) -> tuple[float, float, float]:
        """The unit vector (right, up, ahead)."""
        pan, tilt = math.radians(self.pan_deg), math.radians(self.tilt_deg)
        return math.cos(tilt) * math.sin(pan), math.sin(tilt), math.cos(tilt) * math.cos(pan)

    def apart_deg(self, other: Bearing) -> float:
        return math.degrees(2 * math.asin(min(1.0, math.dist(self.vector, other.vector) / 2)))


class Pose(Struct, frozen=True):
    """Where the camera looks, and how wide. Positive roll turns the camera clockwise, seen from behind."""

    pan_deg: float = 0.0
    tilt_deg: float = 0.0
    fov_deg: float = 60.0  # horizontal
    roll_deg: float = 0.0

    @property
    def bearing(self) -> Bearing:
        return Bearing(self.pan_deg, self.tilt_deg)

    def focal_px(self, width: int) -> float:
        return width / 2 / math.tan(math.radians(self.fov_deg) / 2)

    def axes(self) -> np.ndarray:
        """Rows: the picture's right, the picture's up and the line of sight, each as (right, up, ahead)."""
        pan, tilt, roll = map(math.radians, (self.pan_deg, self.tilt_deg, self.roll_deg))
        right = np.array([math.cos(pan), 0.0, -math.sin(pan)])
        up = np.array([-math.sin(tilt) * math.sin(pan), math.cos(tilt), -math.sin(tilt) * math.cos(pan)])
        cos, sin = math.cos(roll), math.sin(roll)
        return np.array([cos * right - sin * up, sin * right + cos * up, self.bearing.vector])

    def bearing_of(self, point: Point, size: Size) -> Bearing:
        ray = np.array([point[0] - size[0] / 2, size[1] / 2 - point[1], self.focal_px(size[0])])
        return Bearing.of(*(ray @ self.axes()).tolist())

    def pixel_of(self, bearing: Bearing, size: Size) -> Point | None:
        """None for a direction behind the camera. The point may lie outside the picture."""
        right, up, ahead = (self.axes() @ bearing.vector).tolist()
        if ahead < 1e-6:
            return None
        scale = self.focal_px(size[0]) / ahead
        return size[0] / 2 + right * scale, size[1] / 2 - up * scale


class Motion(Struct, frozen=True):
    """How the background moved between two frames: scaled and turned about the picture's centre, then shifted."""

    dx: float = 0.0  # pixels; turning the camera right makes it negative
    dy: float = 0.0  # pixels; turning the camera up makes it positive
    scale: float = 1.0  # over 1 while zooming in
    turn_deg: float = 0.0  # clockwise on the screen

    def carry(self, point: Point, size: Size) -> Point:
        """Where a piece of background that was at `point` is now."""
        x, y, turn = point[0] - size[0] / 2, point[1] - size[1] / 2, math.radians(self.turn_deg)
        cos, sin = self.scale * math.cos(turn), self.scale * math.sin(turn)
        return size[0] / 2 + cos * x - sin * y + self.dx, size[1] / 2 + sin * x + cos * y + self.dy


class Sector(Struct, frozen=True):
    """A patch of the world, from `left_deg` rightwards to `right_deg`. It may span the pan seam."""

    left_deg: float
    right_deg: float
    bottom_deg: float
    top_deg: float

    @property
    def width_deg(self) -> float:
        return (self.right_deg - self.left_deg) % 360 or 360.0

    def contains(self, bearing: Bearing) -> bool:
        across = (bearing.pan_deg - self.left_deg) % 360 <= self.width_deg
        return across and self.bottom_deg <= bearing.tilt_deg <= self.top_deg
