"""A square yard with a red robot in it, as the follower's camera sees it."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Pose
from workers.simulation import shapes
from workers.simulation.film import SensorNoise, lay
from workers.simulation.texture import fractal
from workers.tracking.picture import inside

SIZE, FPS, FOV_DEG = (480, 360), 6.0, 45.0
FOCAL_PX = Pose(fov_deg=FOV_DEG).focal_px(SIZE[0])
HALF_SIDE_M = 16.0
CAMERA_HEIGHT_M = 0.6
LEAST_SHOWING = 0.2  # of the target's box, for it to be in sight

_WALL_M = 8.0
_PLAN_PX = 1536
_PX_PER_M = _PLAN_PX / (2 * (HALF_SIDE_M + _WALL_M))
_RED = np.array([38.0, 34.0, 190.0])

Colour = tuple[float, float, float]  # BGR


@dataclass(frozen=True, slots=True)
class Setting:
    light: Colour
    floor: Colour
    wall: Colour
    panels: tuple[Colour, ...]  # the colours of panels on the walls and mats on the floor


_INDOORS = (120, 125, 128), (165, 172, 176), ((60, 60, 60), (150, 110, 70), (80, 130, 160), (215, 215, 215))
LIGHTINGS = {
    "standard": Setting((1, 1, 1), *_INDOORS),
    "dark": Setting((0.17, 0.15, 0.15), *_INDOORS),
    "outdoor": Setting(
        (1.1, 1.2, 1.28), (105, 135, 150), (205, 175, 140), ((90, 110, 120), (70, 120, 80), (190, 190, 190))
    ),
    "forest": Setting((0.45, 0.72, 0.55), (70, 115, 105), (70, 120, 75), ((35, 55, 80), (40, 80, 40), (90, 170, 130))),
    "snow": Setting(
        (1.3, 1.18, 1.08), (190, 200, 215), (175, 180, 190), ((70, 75, 80), (140, 135, 130), (195, 210, 230))
    ),
}
# All red, with panels in the target's own red and in the black of its tyres.
SIMILAR = Setting((1, 1, 1), (38, 36, 160), (42, 44, 170), ((38, 34, 190), (30, 28, 145), (40, 80, 200), (30, 30, 32)))
SETTINGS = LIGHTINGS | {"similar": SIMILAR}


class FloorPose(NamedTuple):
    """On the floor. Heading 0 faces along z, and grows to the right."""

    x_m: float
    z_m: float
    heading_deg: float = 0.0

    def moved(self, metres: float, turn_deg: float = 0.0) -> FloorPose:
        heading = math.radians(self.heading_deg + turn_deg / 2)
        return FloorPose(
            self.x_m + metres * math.sin(heading), self.z_m + metres * math.cos(heading), self.heading_deg + turn_deg
        )

    def sees(self, other: FloorPose) -> tuple[float, float]:
        """The other's bearing from this heading in degrees, and its range in metres."""
        dx, dz = other.x_m - self.x_m, other.z_m - self.z_m
        return math.remainder(math.degrees(math.atan2(dx, dz)) - self.heading_deg, 360), math.hypot(dx, dz)


@lru_cache(maxsize=2)
def _plan(setting: Setting) -> np.ndarray:
    """The yard from above, with its walls folded down outwards."""
    rng, wall_px = np.random.default_rng(7), round(_WALL_M * _PX_PER_M)
    plan = np.full((_PLAN_PX, _PLAN_PX, 3), setting.wall, np.uint8)
    for _ in range(4):
        for _ in range(60):
            x, w, h, raised = (rng.uniform((0, 0.4, 0.4, -2), (48, 2.2, 2.0, 4)).clip(0) * _PX_PER_M).astype(int)
            plan[max(wall_px - raised - h, 0) : wall_px - raised, x : x + w] = rng.choice(setting.panels)
        plan = np.rot90(plan).copy()
    plan[wall_px:-wall_px, wall_px:-wall_px] = setting.floor
    for _ in range(260):
        x, z, w, h = (rng.uniform(0.5, (29, 29, 2.5, 2.5)) * _PX_PER_M).astype(int)
        plan[wall_px + z : wall_px + z + h, wall_px + x : wall_px + x + w] = rng.choice(setting.panels)
    wear = 1 + 0.09 * fractal(_PLAN_PX, (1, 1, 1, 0.9, 0.8, 0.6), seed=8)
    return (plan * wear[..., None] * np.array(setting.light, np.float32)).clip(0, 255).astype(np.uint8)


def _slab(low: shapes.Triple, high: shapes.Triple) -> np.ndarray:
    return np.tile(list(product(*zip(low, high, strict=True))), (4, 1))


def _robot(light: Colour) -> shapes.Model:
    """In metres, after the ATRV-Jr: a red body 1 m long on four black wheels."""
    black, grey = np.full(3, 32.0), np.full(3, 95.0)
    parts = [
        (_slab((-0.22, 0.16, -0.5), (0.22, 0.49, 0.5)), _RED),
        (_slab((-0.18, 0.49, -0.3), (0.18, 0.55, 0.3)), grey),
    ]
    for x, z in product((-0.27, 0.27), (-0.26, 0.26)):
        parts.append((shapes.drum((0.19, x, z), 0.19, 0.05)[:, [1, 0, 2]], black))
    return shapes.Model.of([shapes.SolidPart(points, (colour * light).clip(0, 255)) for points, colour in parts])


class Arena:
    def __init__(self, setting: Setting, seed: int = 0) -> None:
        self._plan, self._robot, self._noise = _plan(setting), _robot(setting.light), SensorNoise(SIZE, 2.0, seed)
        self._across = (np.arange(SIZE[0], dtype=np.float32) + 0.5 - SIZE[0] / 2) / FOCAL_PX
        self._down = (np.arange(SIZE[1], dtype=np.float32)[:, None] + 0.5 - SIZE[1] / 2) / FOCAL_PX

    def view(self, camera: FloorPose, target: FloorPose, number: int, time_s: float) -> tuple[Frame, Box | None]:
        """The picture, and the part of the target's true box that is in it, if the target is in sight."""
        empty = Frame.from_bgr(number, time_s, self._yard(camera))
        bearing_deg, range_m = camera.sees(target)
        showing = None
        if abs(bearing_deg) < 60 and range_m > 0.7:
            px_per_m = FOCAL_PX / (range_m * math.cos(math.radians(bearing_deg)))
            foot = (
                SIZE[0] / 2 + FOCAL_PX * math.tan(math.radians(bearing_deg)),
                SIZE[1] / 2 + CAMERA_HEIGHT_M * px_per_m,
            )
            looking = Pose(camera.heading_deg + bearing_deg, -math.degrees(math.atan2(CAMERA_HEIGHT_M / 2, range_m)))
            turn = looking.axes() @ shapes.attitude(target.heading_deg)
            sprite = shapes.draw(self._robot, turn, px_per_m, foot)
            lay((empty.y, empty.u, empty.v), sprite, (0, 0))
            box = Box(sprite.x + 3, sprite.y + 3, sprite.pixels.shape[1] - 6, sprite.pixels.shape[0] - 6)
            if (part := inside(box, SIZE)) and part.w * part.h >= LEAST_SHOWING * box.w * box.h:
                showing = part
        return Frame(number, time_s, self._noise.add(empty.y, number), empty.u, empty.v), showing

    def _yard(self, camera: FloorPose) -> np.ndarray:
        """The camera is level, so each column meets a wall at one depth, and each row the floor at one."""
        sin, cos = math.sin(math.radians(camera.heading_deg)), math.cos(math.radians(camera.heading_deg))
        rays, start = (sin + self._across * cos, cos - self._across * sin), (camera.x_m, camera.z_m)
        to_walls = [(HALF_SIDE_M - np.sign(ray) * at) / (abs(ray) + 1e-9) for ray, at in zip(rays, start, strict=True)]
        to_wall = np.minimum(*to_walls)
        depth = np.minimum(to_wall, CAMERA_HEIGHT_M / np.maximum(self._down, 1e-6))
        height = np.maximum(CAMERA_HEIGHT_M - self._down * to_wall, 0)
        x, z = (
            depth * (ray * _PX_PER_M)
            + height * (np.sign(ray) * (wall == to_wall) * _PX_PER_M)
            + (at * _PX_PER_M + _PLAN_PX / 2)
            for ray, wall, at in zip(rays, to_walls, start, strict=True)
        )
        return cv2.remap(self._plan, x, z, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
