"""Printing that cannot hold up the program, whatever the reader does."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TextIO

BACKLOG = 20_000  # lines: ten minutes of events


class Printer:
    """A thread does the writing. When the reader has stalled for long, the oldest lines are dropped."""

    def __init__(self, stream: TextIO, encoding: str | None = None) -> None:
        self.dropped = 0
        self.broken = False  # the reader has gone
        # Unbuffered, since Python would wait for a stuck buffer's lock when it exits.
        self._file, self._encoding = getattr(stream.buffer, "raw", stream.buffer), encoding or stream.encoding
        self._waiting: deque[str] = deque(maxlen=BACKLOG)
        self._wake = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._write_all, name="printer", daemon=True)
        self._thread.start()

    def print(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.dropped += len(self._waiting) == BACKLOG
            self._waiting.append(line)
            self._wake.set()

    def close(self, give_up: Callable[[], bool], least_s: float) -> None:
        """Wait for the reader to take the rest, and at least this long."""
        self._closing = True
        self._wake.set()
        self._thread.join(least_s)
        while self._thread.is_alive() and not give_up():
            self._thread.join(0.05)
        self.dropped += len(self._waiting)

    def _write_all(self) -> None:
        last_round = False
        while not (last_round or self.broken):
            self._wake.wait()
            self._wake.clear()
            last_round = self._closing
            try:
                while self._waiting:
                    self._write(f"{self._waiting.popleft()}\n".encode(self._encoding, "replace"))
            except OSError, ValueError:
                self.broken = True

    def _write(self, data: bytes) -> None:
        while data:
            if (written := self._file.write(data)) is None:  # another program has made the pipe non-blocking
                time.sleep(0.01)
            data = data[written or 0 :]
