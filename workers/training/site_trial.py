"""Measures what an operator gains by training on a session: two simulated days at a site with drone-like kites."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from workers.detection.network import load_networks
from workers.detection.stage import DetectionStage
from workers.evaluation.figure import Figure
from workers.evaluation.footage.trials import is_on
from workers.model.frame import RecentFrames
from workers.model.geometry import Pose
from workers.model.messages.operator import Reject
from workers.model.messages.tracking import TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message, Role, Stage
from workers.recording.stage import RecordingStage
from workers.runtime.lockstep import Lockstep
from workers.simulation import shapes
from workers.simulation.camera import SimulatedCamera
from workers.simulation.paths import Path as FlightPath
from workers.simulation.paths import place, sway
from workers.simulation.scene import Flier, Scene
from workers.simulation.scenery import Backdrop
from workers.targeting.stage import TargetingStage
from workers.tracking.profiles import make_tracker
from workers.training.config import TrainingConfig, TrainingReporter
from workers.training.job import run_job

SIZE = (960, 540)
WATCH_S = 40
REACTION_FRAMES = 30  # the operator rejects a false alarm after a second


class _Kite(Flier):
    """A bird-scarer: a spar with a drum at each end and one below. It hangs nearly level on a line too thin to see."""

    @cached_property
    def _models(self) -> list[shapes.Model]:
        hulls = [shapes.strut((-0.42, 0, 0), (0.42, 0, 0), 0.03, 0.03), shapes.ellipsoid((0, -0.05, 0), 0.11)]
        hulls += [shapes.drum((side, 0.02, 0), 0.09, 0.085) for side in (-0.42, 0.42)]
        return [shapes.Model.of([shapes.SolidPart(hull, np.array([50.0, 50, 60])) for hull in hulls])]

    def attitude(self, time_s: float) -> np.ndarray:
        return shapes.attitude(25 * math.sin(0.7 * time_s + self.seed), 0, 10 * math.sin(1.3 * time_s + self.seed))


def _camera(day: int, watch: int) -> SimulatedCamera:
    """Each day has other drones, flights and kite positions, and the tripod never stands quite as before."""
    generator = np.random.default_rng([day, watch])

    def about(pan_deg: float, tilt_deg: float, reach_m: tuple[float, float, float]) -> FlightPath:
        centre_m = place(pan_deg + generator.uniform(-3, 3), tilt_deg + generator.uniform(-3, 3), 40)
        return sway(centre_m, reach_m, generator.uniform(6, 14, 3), generator.uniform(0, math.tau, 3))

    drone = Flier(about(0, 20, (8, 3, 8)), width_m=generator.uniform(0.7, 1.2), seed=100 * day + watch)
    kites = [
        _Kite(about(pan_deg, 15, (1.5, 1, 1)), "bird", generator.uniform(0.8, 1.3), int(generator.integers(99)))
        for pan_deg in (-20, 20)
    ]
    backdrop = Backdrop("meadow", 150 + generator.uniform(-8, 8))
    return SimulatedCamera(Scene((drone, *kites), Pose(tilt_deg=14), backdrop), size=SIZE, seed=day)


@dataclass
class _Tally:
    frames: int = 0
    held: int = 0
    false: int = 0  # frames times confirmed tracks that are not the drone


def _watch(camera: SimulatedCamera, model: Path | None, tally: _Tally, session: Path | None = None) -> None:
    """Only while a session is recorded is there an operator to reject false alarms."""
    frames, site = RecentFrames(), Site()
    stages: dict[Role, Stage] = {
        Role.DETECTION: DetectionStage(frames, load_networks(model)),
        Role.TRACKING: make_tracker(site, frames),
        Role.TARGETING: TargetingStage(site),
    }
    if session:
        stages[Role.RECORDING] = RecordingStage(session, frames, site, source="sim://kites", utc_offset_s=lambda: 0)
    wrong: Counter[int] = Counter()
    rejections: list[Message] = []
    with closing(Lockstep(stages)) as lockstep:
        for number in range(round(WATCH_S * camera.fps)):
            now_s = number / camera.fps
            frames.put(camera.frame(number, now_s))
            outbox = lockstep.advance(now_s, [*rejections, FrameReady(number, now_s, *SIZE)])
            tracks = [track for report in outbox if isinstance(report, TrackingReport) for track in report.tracks]
            alarms = [track for track in tracks if track.observed and track.status is TrackStatus.CONFIRMED]
            truth = camera.shown(now_s).sights[0].box
            false = [track.number for track in alarms if not (truth and is_on(track.box, truth))]
            wrong.update(false)
            rejections = [Reject(track) for track in false if session and wrong[track] == REACTION_FRAMES]
            tally.frames += 1
            tally.held += len(alarms) > len(false)
            tally.false += len(false)


def _second_day(model: Path | None) -> _Tally:
    tally = _Tally()
    for watch in range(3):
        _watch(_camera(2, watch), model, tally)
    return tally


def measure(folder: Path, minutes: float, threads: int | None, reporter: TrainingReporter) -> Iterator[Figure]:
    before = _second_day(None)
    yield Figure("false tracks a frame, shipped weights", before.false / before.frames)
    yield Figure("held, shipped weights", before.held / before.frames)
    _watch(_camera(1, 0), None, _Tally(), folder / "session")
    config = TrainingConfig(folder / "model", minutes=minutes, threads=threads)
    run_job([folder / "session"], [], config, reporter)
    after = _second_day(config.out if any(config.out.glob("*.onnx")) else None)
    yield Figure(
        "false tracks a frame, after training", after.false / after.frames, most=before.false / before.frames / 2
    )
    yield Figure("held, after training", after.held / after.frames, least=before.held / before.frames)
