"""Writing that notices a full or vanished disk, and survives a power cut."""

import errno
import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from workers.model.files import sync


class Sink:
    """An unbuffered file: what `write` took outlives this process.

    A failure waits for `check`, since FFmpeg calls `write` and cannot pass on more than one exception.
    """

    def __init__(self, path: Path, mode: str) -> None:
        self.path = path
        self.written_bytes = 0
        self._file = path.open(mode, buffering=0)
        self._failure: OSError | None = None
        self.seek, self.tell = self._file.seek, self._file.tell

    def write(self, data: bytes) -> int:
        rest = memoryview(data)
        try:
            while rest and not self._failure:
                count = self._file.write(rest)
                self.written_bytes += count
                rest = rest[count:]
        except OSError as error:
            self._failure = error
        return len(data)

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def check_in_place(self) -> None:
        """Writes to a file that has been deleted succeed, and go nowhere."""
        if not os.path.samestat(os.fstat(self._file.fileno()), self.path.stat()):
            raise FileNotFoundError(errno.ENOENT, "The file was replaced")

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()


def open_lines(path: Path) -> Sink:
    """For appending, on a line of its own even if a crash cut the last one short."""
    sink = Sink(path, "ab")
    if sink.tell():
        with path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            sink.write(b"" if file.read(1) == b"\n" else b"\n")
    return sink


def _sync_if_there(path: Path) -> None:
    with suppress(FileNotFoundError):  # the operator may be moving finished files away to make room
        sync(path)


class Syncer:
    """Pushes files out of the system's cache on a thread, since a slow disk takes seconds over it."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "sync")
        self._waiting: dict[Path, Future[None]] = {}

    def request(self, *paths: Path) -> None:
        """Raises what an earlier request met."""
        finished = [self._waiting.pop(path) for path, job in list(self._waiting.items()) if job.done()]
        for path in paths:
            if path not in self._waiting or self._waiting[path].running():
                self._waiting[path] = self._pool.submit(_sync_if_there, path)
        for job in finished:
            job.result()

    def forget(self) -> None:
        """After a fault, so that its echoes are not taken for another."""
        self._waiting.clear()

    def close(self) -> None:
        self._pool.shutdown()
