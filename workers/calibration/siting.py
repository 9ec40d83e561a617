"""Where a camera stands and how its mount is turned, from its sightings of things whose places are known."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.geodesy import Place, place_of
from workers.model.geometry import Bearing, Pose
from workers.model.site import Site, SiteOptions

LEAN_DEG, LARGEST_LEAN_DEG = 3.0, 45.0
LENS_SHARE = 0.1  # how wrong the field of view that was typed for a fixed camera may be
LATE_S = 0.3
MAP_M, SIGHTED_DEG = 1.5, 0.05
UNKNOWN = 1e4
NEAREST_M = 5.0
WORST_MISS_DEG, VAGUEST_DEG, VAGUEST_M = 2.0, 3.0, 50.0
_PLACE, _TURN, _LENS, _LATE = slice(0, 3), slice(3, 6), 6, 7  # the parameters: metres, degrees, a logarithm, seconds


class Landmark(NamedTuple):
    """A fixed thing, or a drone at one moment."""

    place: Place
    bearing: Bearing  # from the mount's zero
    place_error_m: float = MAP_M  # these two are standard deviations
    bearing_error_deg: float = SIGHTED_DEG
    velocity_mps: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Siting(NamedTuple):
    site: Site
    misses_deg: list[float]  # of each landmark
    moved_m: float | None  # from the position that the camera had before

    @property
    def fields(self) -> dict[str, object]:
        names = [name for name in Site.__struct_fields__ if name not in SiteOptions.__struct_fields__]
        return {name: getattr(self.site, name) for name in names}

    @property
    def text(self) -> str:
        site, moved = self.site, "" if self.moved_m is None else f", {self.moved_m:.1f} m from where it was"
        few = len(self.misses_deg) <= 6
        misses = ", ".join(f"{each:.2f}°" for each in (self.misses_deg if few else [np.median(self.misses_deg)]))
        return (
            f"The camera stands at {site.latitude_deg:.6f}, {site.longitude_deg:.6f}, {site.height_m:.1f} m{moved}. "
            f"North {site.north_deg:.2f}°, pitch {site.mount_pitch_deg:+.2f}°, roll {site.mount_roll_deg:+.2f}°. "
            f"Its position is good to {site.place_error_m:.1f} m and its aim to {site.aim_error_deg:.2f}°. "
            f"{'The landmarks are' if few else 'The median sighting is'} {misses} out."
        )


class _Problem:
    def __init__(self, site: Site, marks: Sequence[Landmark], fixed: bool, origin: Place) -> None:
        self._points_m = np.array([origin.offset_to(mark.place) for mark in marks])
        self._velocities_mps = np.array([mark.velocity_mps for mark in marks])
        self._errors = np.array([(mark.place_error_m, math.radians(mark.bearing_error_deg)) for mark in marks])
        self._view = site.watch.axes() if fixed and site.watch else np.eye(3)
        self._seen = np.array([mark.bearing.vector for mark in marks]) @ self._view.T
        half_deg = site.watch.fov_deg / 2 if fixed and site.watch else 135.0
        tilts_deg = (-half_deg / 3, half_deg / 3) if fixed and site.watch else (5.0, 30.0)
        pans_deg = np.linspace(-half_deg, half_deg, 4)
        self._looks = np.array([Bearing(pan, tilt).vector for pan in pans_deg for tilt in tilts_deg])
        place_m = site.place_error_m if place_of(site) else UNKNOWN
        self._priors = np.array([*[place_m] * 3, UNKNOWN, LEAN_DEG, LEAN_DEG, LENS_SHARE if fixed else 1e-6, LATE_S])

    def ranges_m(self, values: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self._points_m - values[_PLACE], axis=1)

    def misses(self, values: np.ndarray) -> np.ndarray:
        """For each landmark, from the direction in which it should lie to that in which it was seen."""
        true = self._points_m - values[_LATE] * self._velocities_mps - values[_PLACE]
        return self._in_world(self._seen, values) - _unit(true)

    def aim_error_deg(self, values: np.ndarray, covariance: np.ndarray) -> float:
        """On each axis, and over all the directions in which the camera looks."""
        slopes = _jacobian(lambda at: self._in_world(self._looks, at).ravel(), values)
        return math.degrees(math.sqrt((slopes @ covariance @ slopes.T).trace() / (2 * len(self._looks))))

    def _in_world(self, seen: np.ndarray, values: np.ndarray) -> np.ndarray:
        (north_deg, pitch_deg, roll_deg), wider = values[_TURN], math.exp(values[_LENS])
        return _unit(seen * (wider, wider, 1.0)) @ self._view @ Pose(north_deg, pitch_deg, roll_deg=roll_deg).axes()

    def solve(self, values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Gauss-Newton. Gives the sum of squares, the parameters and their covariance."""
        for _ in range(40):
            ranges_m = np.maximum(self.ranges_m(values), NEAREST_M)
            sigmas = np.hypot(self._errors[:, 0] / ranges_m, self._errors[:, 1])[:, None]

            def residuals(at: np.ndarray, sigmas: np.ndarray = sigmas) -> np.ndarray:
                return np.append(self.misses(at) / sigmas, at / self._priors)

            slopes, now = _jacobian(residuals, values), residuals(values)
            step = np.linalg.lstsq(slopes, -now)[0]
            trials = (values + step / 2**halvings for halvings in range(12))
            values = next((each for each in trials if math.hypot(*residuals(each)) <= math.hypot(*now)), values)
            if np.abs(step).max() < 1e-5:
                break
        return float(now @ now), values, np.linalg.pinv(slopes) @ np.linalg.pinv(slopes).T

    def starts(self, placed: bool) -> list[np.ndarray]:
        """With no position, from places all round the landmarks."""
        reach_m = 2 * float(np.linalg.norm(self._points_m - self._points_m.mean(axis=0), axis=1).max())
        ring = [self._points_m.mean(axis=0) + reach_m * np.array(Bearing(pan).vector) for pan in range(0, 360, 45)]
        found = []
        for at_m in [np.zeros(3)] if placed else [*ring, self._points_m.mean(axis=0)]:
            seen, true = Bearing.of(*(self._seen[0] @ self._view)), Bearing.of(*(self._points_m[0] - at_m))
            found.append(np.array([*at_m, true.pan_deg - seen.pan_deg, 0, 0, 0, 0]))
        return found


def fit_site(site: Site, marks: Sequence[Landmark], fixed: bool) -> Siting:
    """A position that the site already has is trusted as far as its `place_error_m`.

    A `fixed` camera's field of view is fitted too.
    """
    known = place_of(site)
    if len(marks) < (2 if known else 3):
        raise BadInput("Give two landmarks or more, or at least three if the camera's own position is not known.")
    problem = _Problem(site, marks, fixed, origin := known or marks[0].place)
    squares, values, covariance = min(map(problem.solve, problem.starts(bool(known))), key=lambda each: each[0])
    misses_deg = np.degrees(np.linalg.norm(problem.misses(values), axis=1)).tolist()
    covariance = covariance * max(1.0, squares / max(1, 2 * len(marks) - 3))
    aim_deg = problem.aim_error_deg(values, covariance)
    place_m = math.sqrt(np.linalg.eigvalsh(covariance[_PLACE, _PLACE])[-1])
    north_deg, pitch_deg, roll_deg = values[_TURN].tolist()
    if problem.ranges_m(values).min() < NEAREST_M:
        raise BadInput(f"A landmark must be at least {NEAREST_M:g} m from the camera.")
    if np.median(misses_deg) > WORST_MISS_DEG or max(abs(pitch_deg), abs(roll_deg)) > LARGEST_LEAN_DEG:
        worst = max(range(len(marks)), key=misses_deg.__getitem__)
        raise BadInput(f"No position fits: number {worst + 1} is {misses_deg[worst]:.1f}° out. Check each place.")
    watch = site.watch
    if fixed and watch:
        half = math.tan(math.radians(watch.fov_deg) / 2) * math.exp(values[_LENS])
        watch = replace(watch, fov_deg=round(2 * math.degrees(math.atan(half)), 3))
    if aim_deg > VAGUEST_DEG or place_m > VAGUEST_M:
        raise BadInput("These leave the camera's position or aim unsure. Choose some that are further apart.")
    at = origin.moved(values[_PLACE])
    site = replace(
        site,
        latitude_deg=round(at.latitude_deg, 8),
        longitude_deg=round(at.longitude_deg, 8),
        height_m=round(at.height_m, 2),
        north_deg=round(north_deg, 3) % 360,
        mount_pitch_deg=round(pitch_deg, 3),
        mount_roll_deg=round(roll_deg, 3),
        aim_error_deg=max(round(aim_deg, 3), 0.001),
        place_error_m=max(round(place_m, 2), 0.01),
        watch=watch,
    )
    return Siting(site, misses_deg, math.hypot(*values[_PLACE]) if known else None)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def _jacobian(function: Callable[[np.ndarray], np.ndarray], at: np.ndarray, step: float = 1e-5) -> np.ndarray:
    return np.column_stack(
        [(function(at + each) - function(at - each)) / (2 * step) for each in step * np.eye(len(at))]
    )
