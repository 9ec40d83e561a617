"""Runs an emulator in real time."""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from workers.simulation.emulators.base import Emulator

POLL_S = 0.004


@contextmanager
def running(emulator: Emulator, started_s: float) -> Iterator[None]:
    """Poll it from a thread, and close it at the end. The head's time is 0 at `started_s` on the monotonic clock."""
    done = threading.Event()

    def obey() -> None:
        while not done.wait(POLL_S):
            emulator.poll(time.monotonic() - started_s)

    thread = threading.Thread(target=obey, name="emulator", daemon=True)
    with closing(emulator):
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
