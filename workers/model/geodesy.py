"""Places on the Earth, and the flat frame in which a site's geometry is worked out.

A local vector is (east, up, north) in metres, so `Bearing.of` gives its compass bearing and elevation.
"""

import math
from functools import cache

import numpy as np
import pymap3d
from msgspec import Struct

import resources
from workers.model.geometry import Bearing, Pose
from workers.model.site import Site

_GEOID_STEPS_PER_DEG, _GEOID_STEP_M, _GEOID_FLOOR_M = 4, 0.1, -110.0
HIGHEST_M = 100_000.0


class Place(Struct, frozen=True):
    latitude_deg: float
    longitude_deg: float
    height_m: float  # above sea level

    @property
    def usable(self) -> bool:
        """False for NaN too."""
        return abs(self.latitude_deg) <= 90 and abs(self.longitude_deg) <= 180 and abs(self.height_m) < HIGHEST_M

    def offset_to(self, other: Place) -> np.ndarray:
        east, north, up = pymap3d.geodetic2enu(*other._numbers, *self._numbers)
        return np.array([east, up, north])

    def moved(self, offset_m: np.ndarray) -> Place:
        east, up, north = offset_m.tolist()
        return Place(*map(float, pymap3d.enu2geodetic(east, north, up, *self._numbers)))

    @property
    def _numbers(self) -> tuple[float, float, float]:
        """Across one site the geoid is level with the ellipsoid, so either height gives the same offsets."""
        return self.latitude_deg, self.longitude_deg, self.height_m


def geoid_m(latitude_deg: float, longitude_deg: float) -> float:
    """How far sea level lies above the WGS84 ellipsoid, by EGM96."""
    grid = _geoid()
    row, column = (latitude_deg + 90) * _GEOID_STEPS_PER_DEG, (longitude_deg + 180) * _GEOID_STEPS_PER_DEG
    south, west = min(int(row), len(grid) - 2), int(column)
    corners = grid[south : south + 2].take((west, west + 1), axis=1, mode="wrap")
    steps = np.array([south + 1 - row, row - south]) @ corners @ np.array([west + 1 - column, column - west])
    return float(steps * _GEOID_STEP_M + _GEOID_FLOOR_M)


@cache
def _geoid() -> np.ndarray:
    import cv2

    return np.asarray(cv2.imdecode(np.fromfile(resources.path("geoid/egm96.png"), np.uint8), cv2.IMREAD_UNCHANGED))


def place_of(site: Site) -> Place | None:
    if site.latitude_deg is None or site.longitude_deg is None or site.height_m is None:
        return None
    return Place(site.latitude_deg, site.longitude_deg, site.height_m)


class Stand:
    """Where a camera stands in a site's frame, and how its mount is turned."""

    def __init__(self, site: Site, place: Place, north_deg: float, origin: Place) -> None:
        self.place, self.at_m = place, origin.offset_to(place)
        self.aim_error_rad, self.place_error_m = math.radians(site.aim_error_deg), site.place_error_m
        self._axes = Pose(north_deg, site.mount_pitch_deg, roll_deg=site.mount_roll_deg).axes()

    @classmethod
    def of(cls, site: Site, origin: Place | None = None) -> Stand | None:
        """None unless the camera's position, height and north are all set."""
        if (place := place_of(site)) is None or site.north_deg is None:
            return None
        return cls(site, place, site.north_deg, origin or place)

    def to_world(self, bearing: Bearing) -> np.ndarray:
        return bearing.vector @ self._axes

    def compass(self, bearing: Bearing) -> Bearing:
        return Bearing.of(*self.to_world(bearing).tolist())

    def towards(self, point_m: np.ndarray) -> Bearing:
        """From the mount's zero."""
        return Bearing.of(*(self._axes @ (point_m - self.at_m)).tolist())
