"""Whether a drone is found among scenery and among birds, and whether birds alone raise an alarm."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from statistics import median

import numpy as np

from workers.evaluation.figure import Figure
from workers.evaluation.pointing.flights import among_birds
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.tracking import count_alarms, seconds_to_follow
from workers.model.geometry import Size
from workers.model.messages.operator import Stop
from workers.simulation.camera import SimulatedCamera
from workers.simulation.scenarios import make_camera, make_scene

WITHIN_S = 5.0
WATCHES = 10


def low_drone_followed_s(seed: int, size: Size, cutout: np.ndarray | None = None) -> float:
    scene = make_scene("low", seed, size)
    scene = replace(scene, fliers=(replace(scene.fliers[0], cutout=cutout),))
    with SimulationRun(SimulatedCamera(scene, size=size, seed=seed)) as flight:
        return seconds_to_follow(flight, WITHIN_S)


def alarms_at_birds(seed: int, size: Size, seconds: float) -> int:
    """In MANUAL, where the camera cannot look closer."""
    with SimulationRun(make_camera("flock", seed, size=size)) as flight:
        flight.send(Stop())
        return count_alarms(flight, seconds)


def _in_time(name: str, times_s: Sequence[float]) -> Iterator[Figure]:
    in_time = sum(time_s <= WITHIN_S for time_s in times_s)
    yield Figure(f"{name}: followed within 5 s, of {len(times_s)}", in_time, least=math.ceil(0.9 * len(times_s)))
    yield Figure(f"{name}: followed after, median", median(times_s), "s")


def measure(seeds: Sequence[int], size: Size, minutes: float, cutouts: Sequence[np.ndarray]) -> Iterator[Figure]:
    chosen = [Random(seed).choice(cutouts) if cutouts else None for seed in seeds]
    times_s = [low_drone_followed_s(seed, size, cutout) for seed, cutout in zip(seeds, chosen, strict=True)]
    yield from _in_time(f"{'Photographed' if cutouts else 'Drawn'} drone before scenery", times_s)
    yield from _in_time("3 px drone among birds", [among_birds(seed, size, WITHIN_S + 3)[0] for seed in seeds])
    alarms = sum(alarms_at_birds(seeds[0] + watch, size, 60 * minutes / WATCHES) for watch in range(WATCHES))
    yield Figure(f"Alarms in {minutes:g} min of birds, in MANUAL", alarms, most=0)
