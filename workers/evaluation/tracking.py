"""The tracker's trials in closed loop: losses, decoys, bad answers, a slow detector and false alarms."""

import math
import random
from collections.abc import Iterator, Sequence
from statistics import fmean

import psutil

from workers.evaluation.figure import Figure
from workers.evaluation.simulation_run import SimulationRun, SimulationStep
from workers.model.geometry import Bearing, Box, Pose, Sector, Size
from workers.model.messages.control import Mode, PoseForecast
from workers.model.messages.detection import Detection, DetectionRequest, DetectionResult
from workers.model.messages.health import Notice, Tone
from workers.model.site import Site
from workers.model.stage import Message, Role
from workers.offline.clips import sighting_of
from workers.simulation.camera import SimulatedCamera
from workers.simulation.paths import Path, place, sway, sweep
from workers.simulation.scenarios import backdrop, make_camera
from workers.simulation.scene import Flier, Scene
from workers.simulation.scenery import Backdrop

LOCKED_BY_S = 3.0
BEHIND = {  # and the tilt at which it is
    "sky": (Backdrop("lake", -70, wisps=False), 40.0),
    "cloud": (Backdrop("meadow", 150), 25.0),
    "trees": (Backdrop("meadow", -80), 8.0),
}


class _BrokenDetection:
    """Answers with empty, infinite and NaN boxes, and forecasts that no camera could meet."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        self.boxes = 0

    def _detection(self) -> Detection:
        values = [100.0, 100.0, 20.0, 20.0, 0.9]
        index = self._random.randrange(5)
        values[index] = self._random.choice((math.nan, math.inf, -math.inf, *((0.0, -5.0) if index in (2, 3) else ())))
        self.boxes += 1
        return Detection(Box(*values[:4]), values[4])

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        said: list[Message] = []
        for request in inbox:
            if isinstance(request, DetectionRequest):
                found = tuple(tuple(self._detection() for _ in range(50)) for _ in request.jobs)
                said.append(DetectionResult(request.frame, request.time_s, found, request.id))
        pose = self._random.choice((Pose(math.nan), Pose(fov_deg=0.0), Pose(fov_deg=math.inf), Pose(180.0)))
        return [*said, PoseForecast((now_s - 0.04, now_s), (Pose(), pose))]

    def close(self) -> None:
        """It holds nothing."""


def _hovering(tilt_deg: float, size: Size) -> Path:
    """At the distance that makes it some 16 px wide in the widest view."""
    range_m = 0.6 * Pose().focal_px(size[0]) / 16
    return sway(place(4, tilt_deg + 2, range_m), (0.5, 0.2, 0.2), (7, 5, 9))


def _camera(fliers: Sequence[Flier], view: Backdrop, tilt_deg: float, size: Size, seed: int) -> SimulatedCamera:
    return SimulatedCamera(Scene(tuple(fliers), Pose(tilt_deg=tilt_deg), view), size=size, seed=seed)


def followed_flier(flight: SimulationRun, step: SimulationStep) -> int | None:
    """Which of the scene's fliers the followed box was observed on."""
    track = sighting_of(step.report) if step.report else None
    for index, sight in enumerate(flight.camera.shown(step.time_s).sights):
        if track and sight.in_view and sight.box and sight.box.contains(track.box.centre, 4 + sight.box.w / 4):
            return index
    return None


def seconds_to_follow(flight: SimulationRun, most_s: float) -> float:
    start_s = flight.now_s
    for step in flight.steps(most_s):
        if followed_flier(flight, step) == 0 and step.status and step.status.mode is Mode.FOLLOWING:
            return step.time_s - start_s
    return math.inf


def recovery_from_bad_boxes_s(seed: int, size: Size, boxes: int = 1000) -> float:
    with SimulationRun(_camera([Flier(_hovering(20, size), seed=seed)], backdrop(seed), 20, size, seed)) as flight:
        flight.run(LOCKED_BY_S / 2)
        sound = flight.lockstep.swap(Role.DETECTION, broken := _BrokenDetection(seed))
        while broken.boxes < boxes:
            status = flight.step().status
            if status and status.target and not math.isfinite(status.target.pan_deg + status.target.tilt_deg):
                return math.inf
        flight.lockstep.swap(Role.DETECTION, sound)
        return seconds_to_follow(flight, 5)


def return_s(seed: int, size: Size, hidden_s: float) -> float:
    """From the first frame that shows the drone again until it is followed again."""
    drone = Flier(_hovering(20, size), seed=seed, hidden_s=((LOCKED_BY_S, LOCKED_BY_S + hidden_s),))
    with SimulationRun(_camera([drone], backdrop(seed), 20, size, seed)) as flight:
        flight.run(LOCKED_BY_S + hidden_s + flight.camera.calibration.delay_s)
        return seconds_to_follow(flight, 5)


def returns(seeds: Sequence[int], size: Size, hidden_for_s: Sequence[float]) -> Iterator[Figure]:
    for hidden_s in hidden_for_s:
        worst_s = max(return_s(seed, size, hidden_s) for seed in seeds)
        yield Figure(f"Following again after {hidden_s} s hidden, worst", worst_s, "s", most=2)


def lock_on_nothing_s(seed: int, size: Size, behind: str, seconds: float) -> float:
    """For how long a drone that has gone is still reported as seen. The operator boxes it, if it was not found."""
    view, tilt_deg = BEHIND[behind]
    drone = Flier(_hovering(tilt_deg, size), seed=seed, hidden_s=((LOCKED_BY_S, math.inf),))
    with SimulationRun(_camera([drone], view, tilt_deg, size, seed)) as flight:
        if seconds_to_follow(flight, LOCKED_BY_S / 2) == math.inf:
            flight.pick_target()
        gone_s = LOCKED_BY_S + flight.camera.calibration.delay_s
        flight.run(gone_s - flight.now_s)
        width, height = size
        last_s = gone_s
        for step in flight.steps(seconds):
            if step.report and any(track.box.w > width or track.box.h > height for track in step.report.tracks):
                return math.inf
            if (step.report and sighting_of(step.report)) or (step.status and step.status.mode is Mode.FOLLOWING):
                last_s = step.time_s
        return last_s - gone_s


def is_swapped(seed: int, size: Size) -> bool:
    """Whether a larger drone that flies through the followed one takes its track."""
    ours, way = _hovering(20, size), 1 if seed % 2 else -1
    meeting_s = LOCKED_BY_S + 1
    velocity_mps = way * place(90, 25 * math.sin(seed), 2 + seed % 4)
    decoy = Flier(
        lambda time_s: 0.9 * ours(meeting_s) + velocity_mps * (time_s - meeting_s),
        width_m=1.0,
        seed=seed + 1000,
        hidden_s=((-math.inf, LOCKED_BY_S / 2),),
    )
    with SimulationRun(_camera([Flier(ours, seed=seed), decoy], backdrop(seed), 20, size, seed)) as flight:
        if seconds_to_follow(flight, LOCKED_BY_S / 2) == math.inf:  # or the decoy would rightly be the first choice
            flight.pick_target()
        flight.run(meeting_s + 1.5 - flight.now_s)
        return not any(followed_flier(flight, step) == 0 for step in flight.steps(0.5))


def alarms_in_ignored_area(seed: int, size: Size) -> int:
    range_m = 0.6 * Pose().focal_px(size[0]) / 20
    drone = Flier(sweep(Bearing(-12, 20), range_m, 6), seed=seed)
    site = Site(ignored=(Sector(-20, 20, 12, 28),))
    with SimulationRun(_camera([drone], backdrop(seed), 20, size, seed), site) as flight:
        return count_alarms(flight, 3)


def with_slow_detection(seed: int, size: Size, seconds: float) -> tuple[float, float]:
    """At 3 answers a second: the share of the later half's frames on the drone, and the oldest frame given out."""
    with SimulationRun(_camera([Flier(_hovering(20, size), seed=seed)], backdrop(seed), 20, size, seed)) as flight:
        flight.lockstep.slow(Role.DETECTION, takes_s := 1 / 3)
        hits, free_s, oldest_s = [], 0.0, 0.0
        for step in flight.steps(seconds):
            hits.append(followed_flier(flight, step) == 0)
            for request in (message for message in step.messages if isinstance(message, DetectionRequest)):
                begins_s = max(step.time_s, free_s)
                free_s, oldest_s = begins_s + takes_s, max(oldest_s, begins_s - request.time_s)
        return fmean(hits[len(hits) // 2 :]), oldest_s


def false_alarms(scenario: str, seed: int, size: Size, seconds: float) -> int:
    """Even seeds are at the lake, and odd ones in the meadow."""
    with SimulationRun(make_camera(scenario, seed, size=size)) as flight:
        return count_alarms(flight, seconds)


def count_alarms(flight: SimulationRun, seconds: float) -> int:
    said = (message for step in flight.steps(seconds) for message in step.messages)
    return sum(isinstance(message, Notice) and message.tone is Tone.SIGHTING for message in said)


def measure(seeds: Sequence[int], size: Size, minutes: float) -> Iterator[Figure]:
    """`minutes` is the length of the watch for false alarms; the other long trials are in proportion."""
    worst_s = max(recovery_from_bad_boxes_s(seed, size) for seed in seeds)
    yield Figure("Following after 1,000 bad boxes, worst", worst_s, "s", most=1)
    yield from returns(seeds[: math.ceil(len(seeds) / 2)], size, (1, 5, 60))
    for behind in BEHIND:
        worst_s = max(lock_on_nothing_s(seed, size, behind, 3) for seed in seeds)
        yield Figure(f"Lock on nothing over {behind}, worst", worst_s, "s", most=0.5)
    crossings = range(seeds[0], seeds[0] + math.ceil(2.5 * len(seeds)))
    yield Figure(f"Swaps in {len(crossings)} crossings", sum(is_swapped(seed, size) for seed in crossings), most=1)
    yield Figure("Alarms in an ignored area", sum(alarms_in_ignored_area(seed, size) for seed in seeds), most=0)
    held, oldest_s = with_slow_detection(seeds[0], size, max(10, 5 * minutes))
    yield Figure("Held with detection at 3 fps", held, least=0.95)
    yield Figure("Oldest frame given to that detector", 1000 * oldest_s, "ms", most=100)
    before = psutil.Process().memory_info().rss
    yield Figure(
        f"Lock on nothing in {minutes / 2:g} min",
        lock_on_nothing_s(seeds[0], size, "cloud", 30 * minutes),
        "s",
        most=0.5,
    )
    yield Figure("Memory gained meanwhile", (psutil.Process().memory_info().rss - before) / 2**20, "MB", most=50)
    watches = [(scenario, seeds[0] + offset) for scenario in ("flock", "empty") for offset in range(4)]
    alarms = sum(false_alarms(*watch, size, 60 * minutes / len(watches)) for watch in watches)
    yield Figure(f"Alarms in {minutes:g} min of birds and empty sky", alarms, most=minutes // 60)
