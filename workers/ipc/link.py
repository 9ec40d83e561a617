"""One end of a pipe between two processes, either of which may stall or be killed."""

import threading
from collections import deque
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

BACKLOG = 2048  # batches; half a minute of the busiest link
READ_AT_ONCE = 256


class PipeLink:
    """Sending never waits: a thread does it, and drops the oldest when the other side has stopped reading."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.broken = False
        self._waiting: deque[Sequence[object]] = deque(maxlen=BACKLOG)
        self._wake = threading.Event()
        self._closing = False
        self._sender = threading.Thread(target=self._send_all, daemon=True)
        self._sender.start()

    def send(self, batch: Sequence[object]) -> None:
        self._waiting.append(batch)
        self._wake.set()

    def receive(self) -> list[Any]:
        """Call when the connection is readable. Sets `broken` once the other side has gone."""
        received = []
        try:
            for _ in range(READ_AT_ONCE):
                received += self.connection.recv()
                if not self.connection.poll():
                    break
        except EOFError, OSError:
            self.broken = True
        return received

    def close(self, wait_s: float = 0.0) -> None:
        """What is waiting is still sent, if the other side takes it."""
        self._closing = True
        self._wake.set()
        self._sender.join(wait_s)

    def _send_all(self) -> None:
        last_round = False
        while not last_round:
            self._wake.wait()
            self._wake.clear()
            last_round = self._closing
            while self._waiting:
                try:
                    self.connection.send(self._waiting.popleft())
                except OSError:
                    self._waiting.clear()
        self.connection.close()
