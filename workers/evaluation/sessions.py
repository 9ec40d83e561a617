"""Do sessions survive a crash, and what does recording cost? Both are measured on the real station."""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import psutil

from workers.model.errors import BadInput
from workers.model.geometry import Size
from workers.model.messages.recording import RecordingStatus
from workers.model.site import Site
from workers.model.stage import Role
from workers.recording.export import export
from workers.recording.folder import LOG
from workers.recording.reader import Session
from workers.runtime.plan import Plan
from workers.runtime.station import Station
from workers.simulation.scenarios import make_camera

FPS, GROUP, LOOP_FRAMES = 30, 60, 120
BITS_PER_PIXEL = 8e6 / (1920 * 1080 * FPS)  # 8 Mbit/s at 1080p
PATIENCE_S = 90.0
EVADER = (sys.executable, "-c", "from workers.cli.app import run_command_line; run_command_line()")


def write_clip(path: Path, size: Size, seconds: float) -> Path:
    """The simulator's picture as an IP camera would send it: H.264, a keyframe every 2 s. Its first 4 s repeat."""
    camera = make_camera("hover", size=size)
    rate = str(round(BITS_PER_PIXEL * size[0] * size[1] * FPS))
    options = {"preset": "veryfast", "tune": "zerolatency", "b": rate, "maxrate": rate, "bufsize": rate}
    options["x264-params"] = f"keyint={GROUP}:scenecut=0:sliced-threads=0"
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", FPS, options, width=size[0], height=size[1])
        stream.codec_context.thread_count = 1
        loop = []
        for number in range(LOOP_FRAMES):
            picture = av.VideoFrame.from_ndarray(camera.frame(number, number / FPS).i420(), "yuv420p")
            picture.pts = number
            loop += [(bytes(packet), packet.is_keyframe) for packet in stream.encode(picture)]
        for number in range(round(seconds * FPS)):
            data, key = loop[number % len(loop)]
            packet: av.Packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = stream, key, Fraction(1, FPS)
            packet.pts, packet.dts, packet.duration = number, number, 1
            container.mux_one(packet)
    return path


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
            _await(lambda: (session / LOG).exists() and b'"picture"' in (session / LOG).read_bytes())
            time.sleep(after_s)
        finally:
            killed_utc_s = _kill_together(station)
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


def _await(condition: Callable[[], bool]) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise BadInput("The station recorded nothing.")
        time.sleep(0.05)


def _kill_together(station: psutil.Process) -> float:
    """Returns UTC. All are frozen first, so that none sees another die and closes its files in good order."""
    family = [station]
    with suppress(psutil.NoSuchProcess):
        family += station.children(recursive=True)
    killed_utc_s = time.time()
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                act(process)
    return killed_utc_s


@dataclass(frozen=True, slots=True)
class Cost:
    """Shares of one core."""

    recorder: float
    senders: float  # the threads of the other workers that pass it their messages
    megabits_per_s: float


def recording_cost(clip: Path, folder: Path, seconds: float) -> Cost:
    recorder, senders_with, rate = _shares(Plan(str(clip), site=Site(auto=True), session=folder), seconds)
    _, senders_without, _ = _shares(Plan(str(clip), site=Site(auto=True)), seconds)
    return Cost(recorder, max(0.0, senders_with - senders_without), rate * 8e-6)


def _shares(plan: Plan, seconds: float) -> tuple[float, float, float]:
    with Station(plan) as station:
        _await(lambda: station.frames.newest() is not None)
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
            recorder_s = sum(process.cpu_times()[:2])
        else:
            senders_s += sum(thread.user_time + thread.system_time for thread in process.threads()[1:])
    return recorder_s, senders_s
