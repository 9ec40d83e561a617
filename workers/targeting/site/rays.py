"""Lines of sight in the site's frame: whether two can be of one object, and where they meet."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SMALLEST_M = 0.12  # nothing that is tracked is smaller, which bounds how near a dot can be
NEAREST_M, FARTHEST_M = 5.0, 50_000.0
UNLIKE_SIZES = 3.0  # a box is often twice its object, and a drone is flatter from the side
COVERING = 2.0  # standard deviations in a stated error
VAGUEST = 0.3  # the largest stated error, as a share of the range


class Ray(NamedTuple):
    origin_m: np.ndarray
    direction: np.ndarray  # a unit vector
    rate: np.ndarray  # of that vector, per second
    error_rad: float  # these two are standard deviations
    origin_error_m: float
    size_rad: tuple[float, float]  # the least and the most that the object spans

    def at(self, range_m: float) -> np.ndarray:
        return self.origin_m + range_m * self.direction

    def spread_m(self, range_m: float) -> float:
        return math.hypot(self.error_rad * range_m, self.origin_error_m)

    def miss(self, point_m: np.ndarray, error_m: float) -> float:
        """By how many standard deviations it passes a point."""
        range_m = math.dist(point_m, self.origin_m)
        return math.dist(self.at(range_m), point_m) / math.hypot(self.spread_m(range_m), error_m)


class Fix(NamedTuple):
    point_m: np.ndarray
    covariance: np.ndarray

    def error_m(self, along: np.ndarray | None = None) -> float:
        """The error to state: in all, or along one unit vector."""
        return COVERING * math.sqrt(self.covariance.trace() if along is None else along @ self.covariance @ along)


def mismatch(one: Ray, other: Ray) -> float:
    """How many standard deviations the two are from meeting, at a range that suits the object's size."""
    nearest_m = min(max(NEAREST_M, SMALLEST_M / one.size_rad[1]), FARTHEST_M)
    between, cosine = other.origin_m - one.origin_m, float(one.direction @ other.direction)
    closest_m = float(between @ (one.direction - cosine * other.direction)) / max(1 - cosine**2, 1e-12)
    ranges_m = nearest_m, min(max(closest_m, nearest_m), FARTHEST_M), FARTHEST_M
    suitable = [range_m for range_m in ranges_m if _sizes_agree(one, range_m, other)]
    return min((other.miss(one.at(range_m), one.spread_m(range_m)) for range_m in suitable), default=math.inf)


def _sizes_agree(one: Ray, range_m: float, other: Ray) -> bool:
    ratio = math.dist(one.at(range_m), other.origin_m) / range_m
    (least, most), (others_least, others_most) = one.size_rad, other.size_rad
    return least < UNLIKE_SIZES * others_most * ratio and others_least * ratio < UNLIKE_SIZES * most


def triangulate(rays: Sequence[Ray]) -> Fix | None:
    """None where the rays are nearly parallel, or cross behind a camera."""
    across = [np.eye(3) - np.outer(ray.direction, ray.direction) for ray in rays]
    weights = [1.0] * len(rays)
    for _ in range(2):  # each ray's weight depends on the range
        information = np.tensordot(weights, across, 1)
        if np.linalg.eigvalsh(information)[0] < 1e-8 * max(weights):
            return None
        covariance = np.linalg.inv(information)
        point_m = covariance @ np.einsum("n,nij,nj->i", weights, across, [ray.origin_m for ray in rays])
        ranges_m = [float((point_m - ray.origin_m) @ ray.direction) for ray in rays]
        if min(ranges_m) < NEAREST_M:
            return None
        weights = [ray.spread_m(range_m) ** -2 for ray, range_m in zip(rays, ranges_m, strict=True)]
    fix = Fix(point_m, covariance)
    return fix if fix.error_m() < VAGUEST * max(ranges_m) else None
