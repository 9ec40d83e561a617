"""Runs emulated devices in real time."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from workers.simulation.emulators.base import Emulator

POLL_S = 0.004


@contextmanager
def on_thread(name: str, work: Callable[[threading.Event], object]) -> Iterator[None]:
    """`work` runs on a thread, and must return once the event that it is given is set."""
    done = threading.Event()
    thread = threading.Thread(target=work, args=(done,), name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def running(emulator: Emulator, started_s: float) -> Iterator[None]:
    """Poll it from a thread, and close it at the end. The head's time is 0 at `started_s` on the monotonic clock."""

    def obey(done: threading.Event) -> None:
        while not done.wait(POLL_S):
            emulator.poll(time.monotonic() - started_s)

    with closing(emulator), on_thread("emulator", obey):
        yield
