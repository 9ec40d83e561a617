"""For tests of real processes."""

import subprocess
import time

import psutil
import pytest

from workers.evaluation.station.launching import EVADER

PATIENCE_S = 60


def evader(*arguments, **options):
    return subprocess.run([*EVADER, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def hear(station, wanted):
    """The station's next message that is wanted."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        for message in station.receive(0.1):
            if wanted(message):
                return message
    pytest.fail("the station never said it")


def survivors(processes):
    """Those that are still there after a generous wait."""
    deadline = time.monotonic() + 20
    while (left := list(filter(_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def _running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
