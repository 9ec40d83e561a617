"""`evader run` on RTSP from mediamtx, through all its processes."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass

import psutil

from workers.evaluation.bench.studio import LOOP_S, Studio, Take
from workers.evaluation.figure import Figure
from workers.evaluation.station.launching import EVADER, cpu_s, family, resident_mb
from workers.evaluation.station.streaming import streamed

SETTLING_S = 5.0  # start-up counts in the frame rate and latency, but not in the steady use of the CPU


@dataclass(frozen=True, slots=True)
class LiveRun:
    summary: dict[str, float]
    percent_of_core: float
    memory_mb: float


def live(studio: Studio) -> Iterator[Figure]:
    for fps in (30, 60):
        name, run = f"1080p{fps} locked", _run(studio, Take(fps=fps, seconds=LOOP_S))
        summary = run.summary
        yield Figure(f"{name}: frame rate", summary["fps"], "fps", least=fps * 29 / 30)
        yield Figure(f"{name}: following", summary["followed_frames"] / max(1, summary["frames"]), "of frames")
        yield Figure(f"{name}: latency, 95th percentile", summary["latency_p95_ms"] or float("inf"), "ms", most=20)
        yield Figure(f"{name}: CPU", run.percent_of_core, "% of a core")
        yield Figure(f"{name}: memory", run.memory_mb, "MB", most=1000)
    run = _run(studio, Take(drones=0, seconds=LOOP_S))
    yield Figure("1080p30 empty sky: frame rate", run.summary["fps"], "fps", least=29)
    yield Figure("1080p30 empty sky: CPU", run.percent_of_core, "% of a core", most=60)


def _run(studio: Studio, take: Take) -> LiveRun:
    """With recording on."""
    with streamed(studio.clip(take)) as source, tempfile.TemporaryDirectory(dir=studio.folder) as session:
        seconds = SETTLING_S + studio.seconds + 1
        command = [*EVADER, "run", "--source", source, "--auto", "--record", session, f"--seconds={seconds}", "--json"]
        with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as station:
            time.sleep(SETTLING_S)
            processes = family(station)
            before_s = sum(map(cpu_s, processes))
            time.sleep(studio.seconds)
            spent_s, memory_mb = sum(map(cpu_s, processes)) - before_s, resident_mb(processes)
            return LiveRun(json.loads(station.communicate()[0]), 100 * spent_s / studio.seconds, memory_mb)
