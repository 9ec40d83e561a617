"""Real-time trials of the whole station against each protocol's emulator, judged from the simulator's truth."""

import contextlib
import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from multiprocessing.connection import Connection
from typing import Self

import psutil

from workers.evaluation.figure import Figure
from workers.evaluation.serve import Served
from workers.evaluation.simulation_run import PointingScore
from workers.model.geometry import Size
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.operator import Steer
from workers.model.stage import Role
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig
from workers.simulation.camera import DEFAULT_SIZE
from workers.simulation.emulators.base import Faults, Habit
from workers.simulation.head import FAULTLESS, Quirks

LEAST_IN_VIEW = 0.95
LONGEST_STOP_S = 1.0
LONGEST_UNMASKING_S = 1.5  # a picture that looks alive gives itself away only as the camera turns
# Parts are joined by "+". A process's name kills it, and "stall" suspends control. For the video faults, see Served;
# "noisy" freezes the picture but not its noise. A signal goes to the whole job, as from a terminal.
FAULTS = (
    "control",
    "supervisor",
    "tracking",
    "capture",
    "frozen",
    "stuck",
    "control+frozen",
    "control+supervisor",
    "stall",
    "noisy",
    *(name for name in ("SIGTSTP", "SIGQUIT", "SIGHUP") if hasattr(signal, name)),
)
READINGS = {
    "true": FAULTLESS,
    "constant-zoom": Quirks(constant_zoom=0.0),
    "constant": Quirks(constant_zoom=0.0, constant_turn=(0.0, 0.0)),
}

_START_S = 60.0
_SLEW_DPS, _STILL_DPS = 3.0, 0.5
_SLEWING_S, _RESTING_S, _GIVE_UP_S = 0.3, 0.15, 4.0
_LOOK_S = 0.005


def _host(plan: StationConfig, by_hand: bool, pipe: Connection) -> None:
    if hasattr(os, "setpgrp"):
        os.setpgrp()  # a job of its own, as a shell makes it
        signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # a script that runs this in the background has it ignored
    with Station(plan) as station:
        mode = None
        while not pipe.poll():
            time.sleep(0.05)
            if by_hand:
                station.send(Steer(pan=0.5))
            mode = next((each.mode for each in station.receive()[::-1] if isinstance(each, ControlStatus)), mode)
            pipe.send((station.pids, mode))


class HostedStation:
    """The station under a supervisor process of its own, which can then be killed like any other."""

    def __init__(self, served: Served, by_hand: bool = False) -> None:
        """With `by_hand`, an operator holds the pan key down."""
        spawn = multiprocessing.get_context("spawn")
        self._pipe, far_end = spawn.Pipe()
        self._process = spawn.Process(target=_host, args=(StationConfig(served.source, served.ptz), by_hand, far_end))
        self._known: dict[int, psutil.Process] = {}
        self._pids: dict[Role, int] = {}
        self._doomed: set[Role] = set()
        self._suspended = False
        self.mode: Mode | None = None

    def __enter__(self) -> Self:
        # A supervisor killed on purpose leaves its queues to Python's resource tracker, which would list every one.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
        self._process.start()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(OSError):
            if self._suspended:
                self.signal("SIGCONT")
            self._pipe.send(None)
        self._process.join(10.0)
        self._process.kill()
        for process in self._known.values():
            with contextlib.suppress(psutil.Error):
                process.kill()

    def wait(self, seconds: float, until: Callable[[], bool] = bool) -> bool:
        end_s = time.monotonic() + seconds
        while not until():
            if time.monotonic() > end_s:
                return False
            time.sleep(_LOOK_S)
            with contextlib.suppress(EOFError, OSError, psutil.Error):
                while self._pipe.poll():
                    self._pids, self.mode = self._pipe.recv()
                    self._known |= {pid: psutil.Process(pid) for pid in self._pids.values() if pid not in self._known}
                    for role in self._doomed & self._pids.keys():
                        self._known[self._pids[role]].kill()
        return True

    def kill(self, name: str) -> None:
        """A worker stays dead: a restart could do the stopping, or steer again before the stop can be timed."""
        if name == "supervisor":
            self._process.kill()
        else:
            self._doomed.add(Role(name))
            self._known[self._pids[Role(name)]].kill()

    def signal(self, name: str) -> None:
        assert self._process.pid
        os.killpg(self._process.pid, signal.Signals[name])
        self._suspended = name == "SIGTSTP"

    def suspend(self, role: Role) -> None:
        self._known[self._pids[role]].suspend()


class _Lasting:
    """Whether a condition has held for some time without a break."""

    def __init__(self, condition: Callable[[], bool], seconds: float) -> None:
        self._condition, self._seconds = condition, seconds
        self.since_s = time.monotonic()

    def __call__(self) -> bool:
        if not self._condition():
            self.since_s = time.monotonic()
            return False
        return time.monotonic() - self.since_s >= self._seconds


def measure(
    schemes: Sequence[str], seconds: float, faults: Sequence[str], seed: int, quirks: Quirks = FAULTLESS
) -> Iterator[Figure]:
    """With 0 seconds, nothing is followed."""
    for scheme in schemes if seconds else ():
        score = follow(scheme, seconds, seed, quirks)
        yield Figure(f"{scheme}: in view", score.in_view or 0.0, least=LEAST_IN_VIEW)
        # A camera that never moved may have had the drone in its wide view all the same; these two would show it.
        yield Figure(f"{scheme}: median error", score.median_error_deg or math.nan, "deg")
        yield Figure(f"{scheme}: median width", score.median_width or 0.0)
    for scheme, fault in product(schemes, faults):
        most_s = LONGEST_UNMASKING_S if fault == "noisy" else LONGEST_STOP_S
        yield Figure(f"{scheme}: still after {fault}", time_to_stop(scheme, fault, seed), "s", most=most_s)


def follow(protocol: str, seconds: float, seed: int, quirks: Quirks = FAULTLESS) -> PointingScore:
    """`jink`, with no calibration. The score starts with the first frame."""
    with Served("jink", protocol, seed, quirks=quirks) as served, HostedStation(served) as station:
        station.wait(_START_S, lambda: served.score().frames > 0)
        station.wait(seconds)
        return served.score()


def time_to_stop(protocol: str, fault: str, seed: int, size: Size = DEFAULT_SIZE, by_hand: bool = False) -> float:
    """From the fault in mid-slew until the motors are truly still. Infinite if they never are; NaN with no slew."""
    faults = Faults(habits=frozenset({Habit.IGNORES_TIMEOUT}))  # no emulator may do Evader's work for it
    with (
        Served("crossing", protocol, seed, size=size, faults=faults) as served,
        HostedStation(served, by_hand) as station,
    ):
        head = served.camera.head

        def slewing() -> bool:
            return (by_hand or station.mode is Mode.FOLLOWING) and abs(head.rates(served.now_s())[0]) > _SLEW_DPS

        def still() -> bool:
            return not head.drive.moving and max(map(abs, head.rates(served.now_s())[:2])) < _STILL_DPS

        if not station.wait(_START_S, _Lasting(slewing, _SLEWING_S)):
            return math.nan
        struck_s = time.monotonic()
        for part in fault.split("+"):
            _strike(part, served, station)
        resting = _Lasting(still, _RESTING_S)
        return resting.since_s - struck_s if station.wait(_GIVE_UP_S, resting) else math.inf


def _strike(part: str, served: Served, station: HostedStation) -> None:
    match part:
        case "frozen":
            served.spoil_video(frozen=True)
        case "stuck":
            served.spoil_video(stuck=True)
        case "noisy":
            served.camera.freeze(served.now_s())
        case _ if part.startswith("SIG"):
            station.signal(part)
        case "stall":
            station.suspend(Role.CONTROL)
        case _:
            station.kill(part)
