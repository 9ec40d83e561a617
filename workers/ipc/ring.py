"""The last few frames, in shared memory. One process writes, any number read, and nobody holds a lock."""

import os
import secrets
from multiprocessing import current_process
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import numpy as np
import psutil

from workers.model.frame import MAX_PIXELS, Frame, planes_of

SLOTS = 12
SLOT_BYTES = MAX_PIXELS * 3 // 2  # address space only: pages that a smaller picture never touches cost nothing
HEADER_BYTES = 4096
PREFIX = "evader"
SHARED_MEMORY_FOLDER = Path("/dev/shm")  # absent outside Linux
_SLOT = np.dtype([("tag", "i8"), ("time_s", "f8"), ("width", "i8"), ("height", "i8"), ("bt709", "i8")])


class FrameRing:
    """A slot's tag is its frame's number plus one, and zero while it is written. Readers check it before and after."""

    def __init__(self, name: str | None = None) -> None:
        """With no name, make a new ring. Attach only from its maker's children: others would delete it on exit."""
        self._owner = name is None
        if name is None:
            _sweep()
            # Queues keep their semaphores in the same folder. Named like this, they are swept too.
            current_process()._config["semprefix"] = f"/{PREFIX}-{os.getpid()}"  # type: ignore[attr-defined]
            name = f"{PREFIX}-{os.getpid()}-{secrets.token_hex(3)}"
        self.name = name
        self._memory = SharedMemory(name, create=self._owner, size=HEADER_BYTES + SLOTS * SLOT_BYTES)
        assert self._memory.buf is not None
        self._slots = np.frombuffer(self._memory.buf, _SLOT, SLOTS)
        self._pixels = np.frombuffer(self._memory.buf, np.uint8, SLOTS * SLOT_BYTES, HEADER_BYTES).reshape(SLOTS, -1)
        self._reserved_bytes = 0

    @property
    def next_number(self) -> int:
        return int(self._slots["tag"].max(initial=0))

    def put(self, frame: Frame) -> None:
        self._reserve(frame.y.size * 3 // 2)
        index = frame.number % SLOTS
        self._slots[index] = (0, frame.time_s, *frame.size, frame.bt709)
        for out, plane in zip(planes_of(self._pixels[index], frame.size), (frame.y, frame.u, frame.v), strict=True):
            out[:] = plane
        self._slots["tag"][index] = frame.number + 1

    def get(self, number: int) -> Frame | None:
        index = number % SLOTS
        if number < 0 or not self._slots.size or self._slots["tag"][index] != number + 1:
            return None
        _, time_s, width, height, bt709 = self._slots[index].item()
        pixels = self._pixels[index, : width * height * 3 // 2].copy()
        if self._slots["tag"][index] != number + 1:
            return None
        return Frame(number, time_s, *planes_of(pixels, (width, height)), bt709=bool(bt709))

    def newest(self) -> Frame | None:
        return self.get(self.next_number - 1)

    def _reserve(self, size: int) -> None:
        """Writing to a full shared-memory folder kills the process; asking first gives an error instead."""
        if size > self._reserved_bytes and hasattr(os, "posix_fallocate") and SHARED_MEMORY_FOLDER.is_dir():
            descriptor = self._memory._fd  # type: ignore[attr-defined]
            try:
                for index in range(SLOTS):
                    os.posix_fallocate(descriptor, HEADER_BYTES + index * SLOT_BYTES, size)
            except OSError as error:
                raise OSError(f"{SHARED_MEMORY_FOLDER} needs {SLOTS * size >> 20} MB free for this video") from error
            self._reserved_bytes = size

    def close(self) -> None:
        """Afterwards the ring reads as empty."""
        self._slots, self._pixels = np.empty(0, _SLOT), np.empty((0, 0), np.uint8)
        self._memory.close()
        if self._owner:
            self._owner = False
            self._memory.unlink()


def _sweep() -> None:
    """Remove the rings of stations that were killed whole."""
    for path in SHARED_MEMORY_FOLDER.glob(f"*{PREFIX}-*-*"):
        owner = path.name.removeprefix("sem.").removeprefix(f"{PREFIX}-").split("-")[0]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            try:
                path.unlink()
            except OSError:
                continue  # another user's, or another station was quicker
