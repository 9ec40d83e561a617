"""What there is to see, and the truth about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from workers.model.driver import Carrier
from workers.model.geometry import Bearing, Box, Pose
from workers.simulation import shapes
from workers.simulation.paths import Path, straight
from workers.simulation.scenery import Backdrop

_GRAVITY_MPS2 = 9.81
_DRAG_PER_S = 0.25
_LEAN_SPAN_S = 0.25  # an airframe takes about this long to lean into a new acceleration


@dataclass(frozen=True)
class Flier:
    path: Path
    kind: Literal["drone", "bird"] = "drone"
    width_m: float = 0.6
    seed: int = 0  # of its build and colour
    hidden_s: tuple[tuple[float, float], ...] = ()  # (from, until)
    grey: float | None = None  # a drone's paint from 0 to 255, if not left to the seed
    cutout: np.ndarray | None = field(default=None, compare=False)  # a photograph to show instead: premultiplied BGRA
    clock: Callable[[float], float] = float  # from the scene's time to that of `hidden_s`

    def timed_by(self, clock: Callable[[float], float]) -> Flier:
        return replace(self, path=lambda time_s: self.path(clock(time_s)), clock=clock)

    def hidden(self, time_s: float) -> bool:
        return any(start_s <= self.clock(time_s) < end_s for start_s, end_s in self.hidden_s)

    @cached_property
    def _models(self) -> list[shapes.Model]:
        rng = np.random.default_rng([self.seed, 2])
        return [shapes.drone(rng, self.grey)] if self.kind == "drone" else shapes.bird(rng)

    def model(self, time_s: float) -> shapes.Model:
        """Birds flap for a few seconds and then glide. Small ones beat faster."""
        gliding = math.sin(0.9 * time_s + self.seed) > 0.6
        beats = 0.0 if gliding else time_s * 3.6 / self.width_m**0.7
        return self._models[int(beats % 1 * len(self._models))]

    def attitude(self, time_s: float) -> np.ndarray:
        """Turns body axes into the world's. Lift leans into the acceleration, and a bird faces the way it flies."""
        before, now, after = (self.path(time_s + step * _LEAN_SPAN_S) for step in (-1, 0, 1))
        velocity = (after - before) / (2 * _LEAN_SPAN_S)
        push = (before - 2 * now + after) / _LEAN_SPAN_S**2
        if self.kind == "bird":
            heading = math.atan2(velocity[0], velocity[2])
        else:
            heading, push = self.seed + 0.8 * math.sin(0.21 * time_s), push + _DRAG_PER_S * velocity
        lean_right, lean_ahead = (math.atan2(push[axis], _GRAVITY_MPS2) for axis in (0, 2))
        lean = shapes.attitude(0, -math.degrees(lean_ahead), math.degrees(lean_right))
        return lean @ shapes.attitude(math.degrees(heading))


@dataclass(frozen=True, slots=True)
class Scene:
    """The first flier, if it is a drone, is the target. Any others are decoys."""

    fliers: tuple[Flier, ...] = ()
    start: Pose = field(default_factory=lambda: Pose(tilt_deg=12.0))
    backdrop: Backdrop = field(default_factory=Backdrop)
    camera_path: Path = field(default_factory=lambda: straight((0, 0, 0)))
    mount: Callable[[float], Carrier] | None = None  # the attitude of what carries the camera


@dataclass(frozen=True, slots=True)
class Sight:
    """One flier as the camera has it."""

    flier: Flier
    bearing: Bearing
    range_m: float
    error_deg: float  # from the line of sight
    box: Box | None  # None behind the camera; it may lie outside the picture
    width: float  # as a share of the picture's
    hidden: bool
    in_view: bool  # its centre is in the picture, and it is not hidden


@dataclass(frozen=True, slots=True)
class Truth:
    time_s: float
    pose: Pose
    sights: tuple[Sight, ...]  # in the order of the scene's fliers

    @property
    def target(self) -> Sight | None:
        return self.sights[0] if self.sights and self.sights[0].flier.kind == "drone" else None
