"""Cameras that share one sky, somewhere on the Earth."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from workers.model.geodesy import Place
from workers.model.geometry import Pose, Sector, Size
from workers.model.site import Site
from workers.simulation.camera import DEFAULT_SIZE, SimulatedCamera
from workers.simulation.hardware import STANDARD
from workers.simulation.paths import Airspace, Path, Vector, first_leg, flown, jinks, place, straight
from workers.simulation.scenarios import backdrop
from workers.simulation.scene import Flier, Scene

ORIGIN, NORTH_DEG = Place(47.5, 8.5, 452.0), 30.0  # of the scene's zero, and the compass bearing of its "ahead"
AIM_ERROR_DEG, PLACE_ERROR_M = 0.1, 0.3
BASELINE_M = 50.0
_AXES = Pose(NORTH_DEG).axes()


class Mounted(NamedTuple):
    at_m: Vector
    watch: Pose
    steered: bool = False


def place_at(point_m: Vector) -> Place:
    return ORIGIN.moved(compass_vector(point_m))


def compass_vector(vector: Vector) -> np.ndarray:
    """From the scene's (right, up, ahead) to (east, up, north)."""
    return np.asarray(vector, float) @ _AXES


@dataclass(frozen=True)
class World:
    mounts: dict[str, Mounted]
    fliers: tuple[Flier, ...]
    seed: int = 0
    size: Size = DEFAULT_SIZE
    delay_s: float = STANDARD.delay_s

    @cached_property
    def cameras(self) -> dict[str, SimulatedCamera]:
        return {name: self._camera(mount, 4 * self.seed + n) for n, (name, mount) in enumerate(self.mounts.items())}

    def site(self, name: str) -> Site:
        """As a flawless survey would give it."""
        mount = self.mounts[name]
        at = place_at(mount.at_m)
        placed = Site(latitude_deg=at.latitude_deg, longitude_deg=at.longitude_deg, height_m=at.height_m)
        aimed = replace(placed, north_deg=NORTH_DEG, aim_error_deg=AIM_ERROR_DEG, place_error_m=PLACE_ERROR_M)
        return replace(aimed, watch=mount.watch, delay_s=None if mount.steered else self.delay_s)

    def _camera(self, mount: Mounted, seed: int) -> SimulatedCamera:
        lens = STANDARD.fov if mount.steered else ((0.0, mount.watch.fov_deg), (1.0, mount.watch.fov_deg / 2))
        scene = Scene(self.fliers, mount.watch, backdrop(self.seed), straight(mount.at_m))
        return SimulatedCamera(scene, replace(STANDARD, fov=lens, delay_s=self.delay_s), self.size, seed=seed)


def roaming(rng: np.random.Generator, airspace: Airspace, appears_s: float = 0.0) -> Flier:
    """A drone that starts anywhere in that airspace, already under way."""
    sector = airspace.sector
    bounds = (sector.left_deg, sector.bottom_deg, airspace.near_m), (sector.right_deg, sector.top_deg, airspace.far_m)
    leg = first_leg(1.5, place(*rng.uniform(*bounds)), place(rng.uniform(-180, 180), 0, rng.uniform(3, 7)))
    seed, legs = int(rng.integers(1 << 20)), jinks(leg, airspace, rng.spawn(1)[0])
    return Flier(flown(legs), seed=seed, hidden_s=((-math.inf, appears_s),))


def demonstration(seed: int, size: Size = DEFAULT_SIZE, delay_s: float = STANDARD.delay_s) -> World:
    """The PTZ looks away. A drone appears to the fixed camera, and later another where neither is looking."""
    rng = np.random.default_rng([seed, 7])
    mounts = {
        "mast": Mounted((0, 0, 0), Pose(-90.0, 12.0), steered=True),
        "wide": Mounted((-BASELINE_M, 0, 0), Pose(22.0, 14.0)),
    }
    first = roaming(rng, Airspace(Sector(-12, 12, 13, 22), 95, 130), appears_s=3.0)
    second = roaming(rng, Airspace(Sector(55, 75, 15, 25), 120, 170), appears_s=20.0)
    return World(mounts, (first, second), seed, size, delay_s)


def airliner() -> Path:
    """It passes again and again, too far off to be drawn."""
    return lambda time_s: np.array([90.0 * (time_s % 120 - 60), 1200.0, 3500.0])
