"""The standard scenes, flown with pixels, the real detector and the real tracker."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from msgspec.structs import replace

from workers.control.drivers.registry import preset_for
from workers.evaluation.figure import Figure
from workers.evaluation.pointing.calibration import ANY_VISCA
from workers.evaluation.simulation_run import PointingScore, SimulationRun
from workers.evaluation.tracking import followed_flier
from workers.model.camera import CameraCalibration
from workers.model.geometry import Size
from workers.model.messages.control import Mode
from workers.model.site import Site
from workers.model.stage import Role
from workers.simulation.camera import SimulatedCamera
from workers.simulation.hardware import CAPABILITIES, random_calibration
from workers.simulation.scenarios import make_camera, make_scene
from workers.tracking.profiles import make_tracker

JINK_GOALS = {0.2: (99, 15), 0.4: (97, 7.5)}  # by delay: per cent in view, and per cent of the width
BIRDS_S = 14.0


class Summary(NamedTuple):
    in_view_pc: float  # the mean over the flights
    error_deg: float  # the median of their medians
    width_pc: float
    worst_in_view_pc: float

    @classmethod
    def of(cls, scores: Sequence[PointingScore]) -> Summary:
        views = [100 * (score.in_view or 0.0) for score in scores]
        error_deg = median(score.median_error_deg or math.inf for score in scores)
        return cls(fmean(views), error_deg, 100 * median(score.median_width or 0.0 for score in scores), min(views))


def take_off(camera: SimulatedCamera, paper: bool = False, assumed: CameraCalibration | None = None) -> SimulationRun:
    """The paper's controller is given the default tracker too, so that only the controllers differ."""
    flight = SimulationRun(camera, Site(profile="paper" if paper else "default"), assumed=assumed or "true")
    flight.lockstep.swap(Role.TRACKING, make_tracker(Site(), flight.frames))
    return flight


def _fly(
    scenario: str, seeds: Sequence[int], size: Size, seconds: float, delay_s: float, paper: bool = False
) -> Summary:
    scores = []
    for seed in seeds:
        with take_off(make_camera(scenario, seed, delay_s, size), paper) as flight:
            scores.append(flight.run(seconds))
    return Summary.of(scores)


def compare(name: str, ours: Summary, paper: Summary, goals: tuple[float, float]) -> Iterator[Figure]:
    yield Figure(f"{name}: in view", ours.in_view_pc, "%", least=goals[0])
    yield Figure(f"{name}: in view, worst flight", ours.worst_in_view_pc, "%")
    yield Figure(f"{name}: median error", ours.error_deg, "°", most=paper.error_deg / 4)
    yield Figure(f"{name}: median width", ours.width_pc, "%", least=goals[1])
    yield Figure(f"{name}, paper: in view", paper.in_view_pc, "%")
    yield Figure(f"{name}, paper: median error", paper.error_deg, "°")
    yield Figure(f"{name}, paper: median width", paper.width_pc, "%")


def jink(seeds: Sequence[int], size: Size, seconds: float) -> Iterator[Figure]:
    for delay_s, goals in JINK_GOALS.items():
        ours, paper = (_fly("jink", seeds, size, seconds, delay_s, paper) for paper in (False, True))
        yield from compare(f"Jink at {1000 * delay_s:.0f} ms", ours, paper, goals)


def describe(name: str, summary: Summary, least_in_view_pc: float) -> Iterator[Figure]:
    yield Figure(f"{name}: in view", summary.in_view_pc, "%", least=least_in_view_pc)
    yield Figure(f"{name}: in view, worst flight", summary.worst_in_view_pc, "%")
    yield Figure(f"{name}: median error", summary.error_deg, "°")
    yield Figure(f"{name}: median width", summary.width_pc, "%")


def airborne(seeds: Sequence[int], size: Size, seconds: float) -> Iterator[Figure]:
    yield from describe("Airborne at 200 ms", _fly("airborne", seeds, size, seconds, 0.2), 97)


def uncalibrated(seeds: Sequence[int], size: Size, seconds: float) -> Iterator[Figure]:
    """Random cameras, known only by the VISCA preset. Every other pair of them gives no readings."""
    scores = []
    for seed in seeds:
        capabilities = replace(CAPABILITIES, feedback=seed % 4 < 2)
        camera = SimulatedCamera(
            make_scene("jink", seed, size), random_calibration(seed), size, seed=seed, capabilities=capabilities
        )
        with take_off(camera, assumed=preset_for(ANY_VISCA)) as flight:
            scores.append(flight.run(seconds))
    yield from describe("Jink, uncalibrated", Summary.of(scores), 90)


def among_birds(seed: int, size: Size, seconds: float = BIRDS_S) -> tuple[float, float]:
    """From the drone's entering the watched view until it is followed; and the longest that a bird held the camera."""
    camera = make_camera("birds", seed, size=size)
    watched = make_camera("birds", seed, size=size)  # never steered
    entered_s = next(tenth / 10 for tenth in range(100) if watched.shown(tenth / 10).sights[0].in_view)
    confirmed_s, held_s, since_s = math.inf, 0.0, 0.0
    with take_off(camera) as flight:
        for step in flight.steps(seconds):
            mode = step.status.mode if step.status else Mode.WATCHING
            if followed_flier(flight, step) == 0:
                confirmed_s = min(confirmed_s, step.time_s - entered_s)
            nearest = min(step.truth.sights, key=lambda sight: sight.error_deg)
            if mode not in (Mode.LOOKING, Mode.FOLLOWING, Mode.COASTING) or nearest.flier.kind != "bird":
                since_s = step.time_s
            held_s = max(held_s, step.time_s - since_s)
    return confirmed_s, held_s


def birds(seeds: Sequence[int], size: Size) -> Iterator[Figure]:
    confirmed_s, held_s = zip(*(among_birds(seed, size) for seed in seeds), strict=True)
    yield Figure("Birds: 3 px drone confirmed after, median", median(confirmed_s), "s")
    yield Figure("Birds: 3 px drone confirmed after, worst", max(confirmed_s), "s", most=5)
    yield Figure("Birds: flights in which that took over 5 s", sum(each > 5 for each in confirmed_s), most=0)
    yield Figure("Birds: longest on one bird", max(held_s), "s", most=5)
