"""Runs Evader as a user would, in a process of its own, and measures what that costs."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from workers.model.errors import BadInput

EVADER = (sys.executable,) if getattr(sys, "frozen", False) else (sys.executable, "-m", "evader_gui")
SAMPLE_S = 0.2
PATIENCE_S = 90.0


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_s: float  # of the process and its children; 0 on Windows
    peak_mb: float  # resident, summed over the process and its children
    output: str

    def seconds_beyond(self, start_up: Cost) -> float:
        """NaN if the machine was too unsteady to tell."""
        return self.seconds - start_up.seconds if self.seconds > start_up.seconds else math.nan


def family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def kill_together(process: psutil.Process) -> float:
    """Returns UTC. The whole family is frozen first, so that none sees another die and closes its files in order."""
    processes, killed_utc_s = family(process), time.time()
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for each in processes:
            with suppress(psutil.NoSuchProcess):
                act(each)
    return killed_utc_s


def waited_s(holds: Callable[[], object], most_s: float = PATIENCE_S) -> float:
    """Infinity if it never does."""
    started_s = time.monotonic()
    while not holds():
        if time.monotonic() - started_s > most_s:
            return math.inf
        time.sleep(0.05)
    return time.monotonic() - started_s


def require(holds: Callable[[], object], complaint: str) -> None:
    if waited_s(holds) == math.inf:
        raise BadInput(complaint)


def resident_mb(processes: Iterable[psutil.Process]) -> float:
    """Pages that processes share count once for each, so this errs high."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def proportional_mb(processes: Iterable[psutil.Process]) -> float:
    """PSS: a page that processes share is divided among them. Only Linux tells it; elsewhere this is `resident_mb`."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total / 1e6


def cpu_s(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def measure(command: Sequence[object]) -> Cost:
    """From launch to exit."""
    words, peak_mb = list(map(str, command)), 0.0
    with tempfile.TemporaryFile("w+", errors="replace") as output, tempfile.TemporaryFile("w+") as errors:
        started_s, before_s = time.perf_counter(), sum(os.times()[2:4])
        try:
            process = subprocess.Popen(words, stdout=output, stderr=errors)
        except OSError as error:
            raise BadInput(f"{words[0]} cannot be run: {error.strerror}.") from None
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            peak_mb = max(peak_mb, resident_mb(family(watched)))
            with suppress(subprocess.TimeoutExpired):
                process.wait(SAMPLE_S)
        seconds = time.perf_counter() - started_s
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise BadInput(f"{' '.join(words)} failed: {errors.read().strip()[-500:]}")
        return Cost(seconds, sum(os.times()[2:4]) - before_s, peak_mb, output.read())
