"""The experiments of the mean-shift thesis, for its own tracker and for `colour`."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import count, product

from msgspec import Struct

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.simulation.rover.arena import FPS, LIGHTINGS, SETTINGS, Arena, FloorPose
from workers.simulation.rover.chase import METRES_PER_RADIAN, WHEEL_SPEEDS, Chase, ChaseScore, on_target, score_chase
from workers.simulation.rover.steering import KEPT_RANGE_M
from workers.tracking.colour.adaptive import AdaptiveMeanShift
from workers.tracking.colour.interface import ColourTracker
from workers.tracking.colour.thesis import MOST_SHIFTS, MeanShift

DISTANCES_M = (2, 4, 6, 8, 10)
# Table 1 of the thesis. It prints 5/4 at 4 m and 1.25 rad/s, which cannot be; that is read as 4/5.
PUBLISHED = (
    (1, 1, 4 / 7, 2 / 5, 2 / 3, 2 / 4, 1 / 3),
    (1, 1, 1, 4 / 5, 3 / 6, 3 / 6, 1 / 4),
    (1, 1, 1, 1, 4 / 7, 4 / 4, 1 / 3),
    (1, 1, 1, 5 / 10, 5 / 8, 5 / 8, 1 / 5),
    (1, 1, 1, 9 / 12, 8 / 12, 8 / 12, 5 / 12),
)
LIGHTING_WHEEL_SPEED = 1.0
THESIS, COLOUR, UNRELIT = "meanshift", "colour", "meanshift, histogram from standard light"
ONE_SHIFT = "meanshift, one shift a frame"
# (tracker, steering): the middle one shows how much each improvement gives.
CHASERS = {THESIS: (THESIS, THESIS), "colour, thesis's steering": (COLOUR, THESIS), COLOUR: (COLOUR, COLOUR)}

Shares = dict[str, float]  # of frames held, by tracker


class Results(Struct, frozen=True):
    speeds: list[list[Shares]]  # a row for each distance, and in it a cell for each wheel speed
    similar: list[list[Shares]]  # the same against similar colours
    lightings: dict[str, Shares]
    chases: dict[str, list[ChaseScore]]  # one for each seed


def _crossing(arena: Arena, seed: int, distance_m: float, speed_mps: float) -> Iterator[tuple[Frame, Box]]:
    """From the middle of the picture until out of sight. Each seed faces another wall, and odd ones drive left."""
    camera = FloorPose(0, 0, 137.5 * seed).moved(-5)
    start = camera.moved(distance_m).moved(0, -90 if seed % 2 else 90)
    for number in count():
        frame, box = arena.view(camera, start.moved(speed_mps * number / FPS), number, number / FPS)
        if box is None:
            return
        yield frame, box


@lru_cache(maxsize=32)
def _portrait(setting: str, seed: int) -> tuple[Frame, Box]:
    return next(_crossing(Arena(SETTINGS[setting], seed + 1), seed, KEPT_RANGE_M, 0.0))


def _thesis_tracker(setting: str, seed: int, start: Box, shifts: int = MOST_SHIFTS) -> MeanShift:
    """Its histogram and kernel are made beforehand, at the range at which the thesis says that the kernel fits."""
    tracker = MeanShift(*_portrait(setting, seed), search=False, shifts=shifts)
    tracker.place(start.centre)
    return tracker


def held_crossing(setting: str, distance_m: float, wheel_speed: float, seeds: Sequence[int]) -> Shares:
    """The follower stands still. The first frame, in which the trackers are placed, does not count."""
    hits: dict[str, list[bool]] = {}
    for seed in seeds:
        crossing = _crossing(Arena(SETTINGS[setting], seed), seed, distance_m, wheel_speed * METRES_PER_RADIAN)
        frame, box = next(crossing)
        trackers: dict[str, ColourTracker] = {THESIS: _thesis_tracker(setting, seed, box)}
        trackers[ONE_SHIFT] = _thesis_tracker(setting, seed, box, shifts=1)
        if setting in LIGHTINGS and (distance_m, wheel_speed) == (KEPT_RANGE_M, LIGHTING_WHEEL_SPEED):
            trackers[UNRELIT] = _thesis_tracker("standard", seed, box)
        trackers[COLOUR] = AdaptiveMeanShift(frame, box)
        for frame, box in crossing:
            for name, tracker in trackers.items():
                sighting = tracker.update(frame)
                hits.setdefault(name, []).append(on_target(sighting.box if sighting else None, box))
    return {name: sum(held) / len(held) for name, held in hits.items()}


def chase(chaser: str, seed: int, seconds: float) -> ChaseScore:
    """The seeds take the five lightings in turn."""
    profile, steering = CHASERS[chaser]
    run = Chase(profile, seed, list(LIGHTINGS)[seed % len(LIGHTINGS)], steering)
    return score_chase(run.step() for _ in range(math.ceil(seconds * FPS)))


def run_experiments(
    crossing_seeds: Sequence[int], chase_seeds: Sequence[int], chase_s: float, progress: Callable[[float], object]
) -> Results:
    """`progress` is given the share of the work that each piece was."""
    frames_each = 15 * len(crossing_seeds), chase_s * FPS
    cells, chases = 2 * len(DISTANCES_M) * len(WHEEL_SPEEDS) + len(LIGHTINGS), len(CHASERS) * len(chase_seeds)
    total = cells * frames_each[0] + chases * frames_each[1]

    def cell(setting: str, distance_m: float, wheel_speed: float) -> Shares:
        progress(frames_each[0] / total)
        return held_crossing(setting, distance_m, wheel_speed, crossing_seeds)

    def table(setting: str) -> list[list[Shares]]:
        return [list(map(partial(cell, setting, distance_m), WHEEL_SPEEDS)) for distance_m in DISTANCES_M]

    speeds, similar = table("standard"), table("similar")
    lightings = {name: cell(name, KEPT_RANGE_M, LIGHTING_WHEEL_SPEED) for name in LIGHTINGS}
    scores: dict[str, list[ChaseScore]] = {chaser: [] for chaser in CHASERS}
    for seed, chaser in product(chase_seeds, CHASERS):
        scores[chaser].append(chase(chaser, seed, chase_s))
        progress(frames_each[1] / total)
    return Results(speeds, similar, lightings, scores)
