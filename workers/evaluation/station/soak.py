"""Hours of random faults, to show that the station recovers from each and leaks nothing."""

import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from operator import methodcaller
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from workers.evaluation.figure import Figure
from workers.evaluation.serve import Served
from workers.evaluation.simulation_run import SimulationRun
from workers.evaluation.stand_in import SensorFaults
from workers.evaluation.station.launching import resident_mb
from workers.ipc.ring import PREFIX, SHARED_MEMORY_FOLDER
from workers.model.geometry import Size
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import Notice
from workers.model.messages.operator import GoHome, GoWide, HandBack, Mark, Steer, Stop
from workers.model.stage import Message
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig
from workers.simulation.camera import SimulatedCamera
from workers.simulation.emulators.base import Faults
from workers.simulation.scenarios import make_scene
from workers.simulation.scene import Truth

ROUND_S, FAULT_S = 30.0, (1.0, 6.0)
STILL_AFTER_S = 1.0
CHANCE_S = 5.0
LEAST_FOLLOWED_PERCENT = 99
_count_descriptors = methodcaller("num_handles" if psutil.WINDOWS else "num_fds")


class Trouble(NamedTuple):
    """What goes wrong at the start of one round. Any of them may come together."""

    seconds: float
    no_video: bool
    jammed: bool
    commands: list[Message]

    @classmethod
    def draw(cls, chance: random.Random) -> Trouble:
        steer = Steer(*(chance.uniform(-1, 1) for _ in range(3)))
        commands = chance.sample([steer, Stop(), GoWide(), Mark(None, "soak")], chance.randrange(3))
        return cls(chance.uniform(*FAULT_S), chance.random() < 0.4, chance.random() < 0.2, commands)

    @property
    def must_stop(self) -> bool:
        return self.no_video and not self.commands

    def hand_back(self, status: ControlStatus | None) -> list[Message]:
        """An operator who took the camera gives it back: to the target if there is one, or else to its watch."""
        if not self.commands:
            return []
        return [HandBack(status.followed) if status and status.followed is not None else GoHome()]


class _SoakTally:
    """One row for each round."""

    def __init__(self) -> None:
        self.memory_mb: list[float] = []
        self.runaways = self.chances = self.refound = 0

    def note_trouble(self, trouble: Trouble, moving: bool) -> None:
        self.runaways += trouble.must_stop and moving

    def note_calm(self, in_view_s: float, followed: bool) -> None:
        """The drone roams beyond the watched view, and what is not in the picture cannot be found."""
        self.chances += followed or in_view_s >= CHANCE_S
        self.refound += followed

    def figures(self, name: str, settled: int) -> Iterator[Figure]:
        yield Figure(f"{name}: rounds of faults", len(self.memory_mb), "rounds")
        yield Figure(f"{name}: rounds with the drone in the picture afterwards", self.chances, "rounds")
        yield Figure(f"{name}: of those, followed again", self.refound, "rounds")
        if self.chances:
            yield Figure(
                f"{name}: followed again", 100 * self.refound / self.chances, "%", least=LEAST_FOLLOWED_PERCENT
            )
        yield Figure(f"{name}: still moving 1 s after video was lost", self.runaways, "rounds", most=0)
        yield Figure(f"{name}: memory, end against start", _growth(self.memory_mb[settled:]), "times", most=1.1)


def _growth(values: Sequence[float]) -> float:
    """The last fifth against the first."""
    fifth = max(1, len(values) // 5)
    return median(values[-fifth:]) / median(values[:fifth])


def _in_view(truth: Truth) -> bool:
    return truth.target is not None and truth.target.in_view


def _follows(status: ControlStatus | None) -> bool:
    """Handing back a lost target gives the mode for a moment, with nothing seen."""
    return status is not None and status.mode is Mode.FOLLOWING and status.error_deg is not None


def simulated(
    hours: float, size: Size, fps: float, seed: int, stand_in: bool, done: Callable[[float], None]
) -> Iterator[Figure]:
    chance, record, rounds = random.Random(seed), _SoakTally(), max(1, round(hours * 3600 / ROUND_S))
    camera = SimulatedCamera(make_scene("jink", seed, size), size=size, seed=seed, fps=fps)
    with SimulationRun(camera, sensor=SensorFaults() if stand_in else None) as flight:
        for number in range(rounds):
            trouble = Trouble.draw(chance)
            flight.send(*trouble.commands)
            camera.head.jam(trouble.jammed, flight.now_s)
            for _ in range(round(trouble.seconds * fps)):
                flight.step(video=not trouble.no_video)
            record.note_trouble(trouble, camera.head.drive.moving)
            camera.head.jam(False, flight.now_s)
            flight.send(*trouble.hand_back(flight.status))
            calm = [(_in_view(step.truth), step.status) for step in flight.steps(ROUND_S - trouble.seconds)]
            record.note_calm(sum(seen for seen, _ in calm) / fps, any(_follows(status) for _, status in calm))
            flight.restart_score()
            record.memory_mb.append(resident_mb([psutil.Process()]))
            done((number + 1) / rounds)
    yield from record.figures("simulated", rounds // 10)


def real(minutes: float, size: Size, seed: int, done: Callable[[float], None]) -> Iterator[Figure]:
    """Workers are killed in the first third only, since a restart would hide a leak."""
    chance, record, rounds = random.Random(seed), _SoakTally(), max(3, round(minutes * 60 / ROUND_S))
    ages_s, descriptors, restarts, kills = [], [], 0, 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Served("jink", "visca", seed, size=size, faults=Faults(loss=0.02, repeat=0.01, garble=0.01)) as served,
        Station(StationConfig(served.source, served.ptz, served.camera.calibration, session=Path(folder))) as station,
    ):
        _listen(station, 3.0)
        for number in range(rounds):
            trouble = Trouble.draw(chance)
            if number < rounds // 3:
                psutil.Process(chance.choice(list(station.pids.values()))).kill()
                kills += 1
            received = _suffer(trouble, served, station, record)
            calm, in_view_s = [], 0
            for _ in range(round(ROUND_S - trouble.seconds)):
                calm += _listen(station, 1.0)
                in_view_s += _in_view(served.camera.truth(served.now_s()))
            restarts += sum(isinstance(item, Notice) and "is restarting" in item.text for item in received + calm)
            statuses = [item for item in calm if isinstance(item, ControlStatus)]
            record.note_calm(in_view_s, any(map(_follows, statuses)))
            ages_s.append(median([s.time_s - s.frame_time_s for s in statuses if s.frame_time_s] or [ROUND_S]))
            processes = [psutil.Process(), *map(psutil.Process, station.pids.values())]
            record.memory_mb.append(resident_mb(processes))
            descriptors.append(sum(map(_count_descriptors, processes)))
            done((number + 1) / rounds)
    settled = min(rounds // 3 + 4, rounds - 1)
    yield from record.figures("real", settled)
    yield Figure("real: restarts that no kill explains", restarts - kills, "restarts", least=0, most=0)
    yield Figure("real: descriptors, end against start", _growth(descriptors[settled:]), "times", most=1.05)
    yield Figure("real: picture age, end against start", _growth(ages_s[settled:]), "times")
    yield Figure("real: picture age at the end", 1000 * median(ages_s[-5:]), "ms", most=100)
    left = list(SHARED_MEMORY_FOLDER.glob(f"{PREFIX}-{psutil.Process().pid}-*"))
    yield Figure("real: shared memory left behind", len(left), "segments", most=0)


def _suffer(trouble: Trouble, served: Served, station: Station, record: _SoakTally) -> list[Message]:
    served.spoil_video(frozen=trouble.no_video)
    served.camera.head.jam(trouble.jammed, served.now_s())
    for command in trouble.commands:
        station.send(command)
    received = _listen(station, STILL_AFTER_S)
    record.note_trouble(trouble, served.camera.head.drive.moving)
    received += _listen(station, trouble.seconds - STILL_AFTER_S)
    served.spoil_video()
    served.camera.head.jam(False, served.now_s())
    for command in trouble.hand_back(
        next((item for item in reversed(received) if isinstance(item, ControlStatus)), None)
    ):
        station.send(command)
    return received


def _listen(station: Station, seconds: float) -> list[Message]:
    received, end_s = [], time.monotonic() + seconds
    while (left_s := end_s - time.monotonic()) > 0:
        received += station.receive(left_s)
    return received
