"""What the trials share."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from workers.control.estimation.lens import Lens, fov_of, spread_of
from workers.evaluation.simulation_run import SimulationRun, SimulationStep
from workers.evaluation.stand_in import SensorFaults
from workers.model.camera import CameraCalibration
from workers.model.geometry import Bearing, Pose, Size
from workers.model.messages.health import Notice
from workers.model.site import Site
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import CAPABILITIES, STANDARD
from workers.simulation.scenarios import backdrop
from workers.simulation.scene import Flier, Scene

TILT_DEG = 20.0
FIXED_ZOOM = replace(CAPABILITIES, zoom_steps=0)
BY_HAND = Site(auto=False)


@dataclass(frozen=True, slots=True)
class Trial:
    """In full, the real detector and tracker see drawn pixels. The short form has fewer cases and a stand-in sensor."""

    full: bool
    seeds: Sequence[int] = (0,)
    size: Size = (1920, 1080)

    def either[Choice](self, short: Choice, full: Choice) -> Choice:
        return full if self.full else short

    def camera(
        self,
        seed: int,
        fliers: Iterable[Flier],
        start: Pose,
        calibration: CameraCalibration = STANDARD,
        sun: Bearing | None = None,
        **options: Any,
    ) -> SimulatedCamera:
        scene = Scene(tuple(fliers), start, dataclasses.replace(backdrop(seed), sun=sun))
        return SimulatedCamera(scene, calibration, self.size, seed=seed, **options)

    def flight(self, camera: SimulatedCamera, site: Site = BY_HAND, **options: Any) -> SimulationRun:
        return SimulationRun(camera, site, sensor=None if self.full else SensorFaults(), **options)


def fov_at(times: float) -> float:
    """Of the standard camera."""
    return max(Lens(STANDARD.fov).fov_deg(1.0), fov_of(spread_of(STANDARD.fov[0][1]) - math.log(times)))


def off_centre(step: SimulationStep) -> float:
    """The target's true distance from the centre, in picture widths."""
    assert step.truth.target
    return step.truth.target.error_deg / step.truth.pose.fov_deg


def told(step: SimulationStep, words: str) -> bool:
    return any(isinstance(message, Notice) and words in message.text for message in step.messages)


def seconds_until(flight: SimulationRun, condition: Callable[[SimulationStep], object], most_s: float) -> float:
    start_s = flight.now_s
    return next((step.time_s - start_s for step in flight.steps(most_s) if condition(step)), math.inf)


def flown_steps(flight: SimulationRun, seconds: float) -> list[SimulationStep]:
    """Without their pictures, which would fill the memory."""
    return [dataclasses.replace(step, frame=None) for step in flight.steps(seconds)]
