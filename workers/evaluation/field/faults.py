"""Bad measurements, a lost target and a camera that stops obeying."""

import math
import random
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from workers.evaluation import tracking
from workers.evaluation.field.trial import TILT_DEG, Trial, off_centre, seconds_until, told
from workers.evaluation.figure import Figure
from workers.evaluation.simulation_run import SimulationStep
from workers.model.geometry import Bearing, Box, Motion, Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.tracking import TrackUpdate
from workers.model.site import Site
from workers.model.stage import Message, Role, Stage
from workers.simulation.paths import place, straight, sweep
from workers.simulation.scene import Flier

BAD_BOXES = Box(5, 5, 0, 0), Box(5, 5, -9, 9), Box(math.inf, 5, 9, 9), Box(5, math.nan, 9, 9), Box(5, 5, 1e300, 1e300)
BAD_MOTIONS = Motion(scale=0.0), Motion(math.nan), Motion(dy=math.inf), Motion(scale=math.nan), Motion(scale=-1.0)


class _Spoiled:
    """Tracking, with nonsense in place of most of its boxes and motions."""

    def __init__(self, stage: Stage, seed: int) -> None:
        self._stage, self._random = stage, random.Random(seed)
        self.count = 0

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        outbox = self._stage.step(now_s, inbox)
        return [self._spoil(each) if isinstance(each, TrackUpdate) else each for each in outbox]

    def close(self) -> None:
        self._stage.close()

    def _spoil(self, report: TrackUpdate) -> TrackUpdate:
        if self._random.random() < 0.2:
            return report
        tracks = tuple(replace(track, box=self._random.choice(BAD_BOXES)) for track in report.tracks)
        self.count += len(tracks) + 1
        return replace(report, tracks=tracks, motion=self._random.choice(BAD_MOTIONS))


def _following(step: SimulationStep) -> bool:
    return step.status is not None and step.status.mode is Mode.FOLLOWING and step.truth.sights[0].in_view


def _finite(status: ControlStatus) -> bool:
    pose, target = status.pose or Pose(), status.target or Bearing()
    return math.isfinite(pose.pan_deg + pose.tilt_deg + pose.fov_deg + target.pan_deg + sum(status.error_deg or ()))


def shrugs_off_nonsense(trial: Trial) -> Iterator[Figure]:
    seed = trial.seeds[0]
    drone = Flier(straight(place(3, TILT_DEG + 2, 45)), seed=seed)
    with trial.flight(trial.camera(seed, [drone], Pose(0, TILT_DEG)), Site()) as flight:
        flight.run(2)
        sound, broken = flight.lockstep.stage(Role.TRACKING), 0
        flight.lockstep.swap(Role.TRACKING, spoiled := _Spoiled(sound, seed))
        while spoiled.count < trial.either(300, 1000):
            broken += not _finite(flight.step().status or ControlStatus(0, Mode.WATCHING))
        flight.lockstep.swap(Role.TRACKING, sound)
        resumed_s = seconds_until(flight, lambda step: _following(step) and off_centre(step) < 0.1, 5)
    yield Figure("Statuses with NaN or infinity, given bad tracks", broken, most=0)
    yield Figure("Following after bad tracks", resumed_s, "s", most=1)
    worst_s = max(tracking.recovery_from_bad_boxes_s(seed, _size(trial)) for seed in trial.seeds)
    yield Figure("Following after bad detections, worst", worst_s, "s", most=1)


def _size(trial: Trial) -> tuple[int, int]:
    """For trials that need the real tracker even in their short form."""
    return trial.either((640, 360), trial.size)


def finds_it_again(trial: Trial) -> Iterator[Figure]:
    return tracking.returns(trial.seeds[:10], _size(trial), trial.either((1, 5), (1, 5, 60)))


def admits_a_loss(trial: Trial) -> Iterator[Figure]:
    for behind in tracking.BEHIND:
        worst_s = max(
            tracking.lock_on_nothing_s(seed, _size(trial), behind, trial.either(1, 4)) for seed in trial.seeds
        )
        yield Figure(f"FOLLOWING after the drone has gone, over {behind}", worst_s, "s", most=0.5)


def notices_a_jam(trial: Trial) -> Iterator[Figure]:
    alarms_s, resumes_s = [], []
    for seed in trial.either((0, 4), trial.seeds):
        camera = trial.camera(seed, [Flier(sweep(Bearing(-8, TILT_DEG), 40, 3), seed=seed)], Pose(0, TILT_DEG))
        with trial.flight(camera, Site()) as flight:
            flight.run(5)
            camera.head.jam(True, flight.now_s)
            alarms_s.append(seconds_until(flight, lambda step: told(step, "Camera not responding"), 4))
            flight.run(2)
            camera.head.jam(False, flight.now_s)
            resumes_s.append(seconds_until(flight, lambda step: _following(step) and off_centre(step) < 0.1, 8))
    yield Figure("From a jam to 'Camera not responding', worst", max(alarms_s), "s", most=2)
    yield Figure("From its end to following, worst", max(resumes_s), "s", most=3)
