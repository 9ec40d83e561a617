"""Do sessions survive a crash, and what does recording cost? Both are measured on the real station."""

import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from workers.evaluation.station.filming import film, repeat
from workers.evaluation.station.launching import EVADER, cpu_s, kill_together, require
from workers.model.geometry import Size
from workers.model.messages.recording import RecordingStatus
from workers.model.site import Site
from workers.model.stage import Role
from workers.recording.export.evidence import export
from workers.recording.format.folder import LOG
from workers.recording.reader import Session
from workers.runtime.station import Station
from workers.runtime.station_config import StationConfig
from workers.simulation.scenarios import make_camera

SILENT = "The station recorded nothing."


def write_clip(path: Path, size: Size, seconds: float) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        return repeat(film(Path(folder, "loop.mp4"), make_camera("hover", size=size), min(4, seconds)), path, seconds)


@dataclass(frozen=True, slots=True)
class Crash:
    frames: int  # that played
    exported: int
    missing_s: float  # from the last frame that plays to the kill, and every gap since the first frame came


def crash(source: str, folder: Path, after_s: float) -> Crash:
    """Kill every process of `evader run` at once, this long after its first frame, then replay and export."""
    session = folder / "session"
    command = [*EVADER, "run", "--source", source, "--auto", "--record", str(session)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as station:
        try:
            require(lambda: (session / LOG).exists() and b'"picture"' in (session / LOG).read_bytes(), SILENT)
            time.sleep(after_s)
        finally:
            killed_utc_s = kill_together(station)
    opened = Session(session)
    times_s = [moment.time_s for moment in opened.moments()]
    first_s = next(opened.history.frame_times_ms(0, round(1000 * opened.duration_s))) / 1000
    played_s = sum(stretch.length_s for stretch in opened.timeline.video)
    missing_s = max(0.0, killed_utc_s - opened.timeline.utc_s(first_s) - played_s)
    return Crash(len(times_s), export(opened, folder / "export").frame_count, missing_s)


def crashes(count: int, seed: int, done: Callable[[], None]) -> list[Crash]:
    """By turns, a camera's own packets and the simulator's raw frames."""
    chance, found = random.Random(seed), []
    with tempfile.TemporaryDirectory() as scratch:
        sources = str(write_clip(Path(scratch) / "camera.mp4", (1280, 720), 30)), "sim://jink"
        for number in range(count):
            with tempfile.TemporaryDirectory() as folder:
                found.append(crash(sources[number % 2], Path(folder), chance.uniform(0.3, 5.0)))
            done()
    return found


@dataclass(frozen=True, slots=True)
class RecordingCost:
    """Shares of one core."""

    recorder: float
    senders: float  # the threads of the other workers that pass it their messages
    megabits_per_s: float


def recording_cost(clip: Path, folder: Path, seconds: float) -> RecordingCost:
    recorder, senders_with, rate = _shares(StationConfig(str(clip), site=Site(auto=True), session=folder), seconds)
    _, senders_without, _ = _shares(StationConfig(str(clip), site=Site(auto=True)), seconds)
    return RecordingCost(recorder, max(0.0, senders_with - senders_without), rate * 8e-6)


def _shares(plan: StationConfig, seconds: float) -> tuple[float, float, float]:
    with Station(plan) as station:
        require(lambda: station.frames.newest() is not None, SILENT)
        time.sleep(2.0)
        workers = {role: psutil.Process(pid) for role, pid in station.pids.items()}
        start_s, before = time.monotonic(), _spent_s(workers)
        time.sleep(seconds)
        after, elapsed_s = _spent_s(workers), time.monotonic() - start_s
        rates = [message.bytes_per_s for message in station.receive() if isinstance(message, RecordingStatus)]
    return (after[0] - before[0]) / elapsed_s, (after[1] - before[1]) / elapsed_s, rates[-1] if rates else 0.0


def _spent_s(workers: dict[Role, psutil.Process]) -> tuple[float, float]:
    """By the recorder, and by the other workers' side threads. Their main threads' own work would drown the rest."""
    recorder_s = senders_s = 0.0
    for role, process in workers.items():
        if role is Role.RECORDING:
            recorder_s = cpu_s(process)
        else:
            senders_s += sum(thread.user_time + thread.system_time for thread in process.threads()[1:])
    return recorder_s, senders_s
