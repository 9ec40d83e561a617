"""Everything that the recorder puts on the disk, and the truth about whether it gets there."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from workers.recording.format.chain import digest_of
from workers.recording.format.disk import Syncer
from workers.recording.format.folder import MANIFEST, manifest_bytes, part_path, write_manifest
from workers.recording.format.journal import JournalWriter
from workers.recording.format.packets import Packet
from workers.recording.format.records import Announced, Closed, Interrupted, Manifest, Stored
from workers.recording.format.segments import SegmentWriter
from workers.recording.write.encode import jpeg

RESERVE_BYTES = 10**9  # left for the log, and for the rest of the laptop
RESUME_BYTES = RESERVE_BYTES + 10**8
LOG_RESERVE_BYTES = 10**8  # left for the laptop alone
RETRY_MS, SYNC_MS = 3000, 2000
FULL = "The disk is full."
NEARLY_FULL = "The disk has under 1 GB free, so video is not recorded; the event log goes on."


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def _explain(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return FULL
    if error.errno in (errno.ENOENT, errno.ENODEV):
        return "The session's folder has gone: the disk may have been removed."
    return f"The disk refuses to be written: {error.strerror}."


class Store:
    """No method raises for the disk's faults. It says what is wrong in `trouble`, and tries again by itself."""

    def __init__(self, folder: Path, free: Callable[[Path], int]) -> None:
        self._folder, self._free = folder, free
        self.journal, self._segments, self._syncer = JournalWriter(folder), SegmentWriter(folder), Syncer()
        self._fault, self._nearly_full = "", False
        self._now_ms = self._retry_ms = self._sync_ms = 0
        self._device = folder.stat().st_dev
        self._manifest = (folder / MANIFEST).read_bytes() if (folder / MANIFEST).exists() else b""
        self._unwritten = False
        self._removed = False  # the session has gone from a disk that is still there
        self.free_bytes: int | None = None
        self.last_write_ms: int | None = None

    @property
    def trouble(self) -> str:
        return self._fault or (NEARLY_FULL if self._nearly_full else "")

    @property
    def rolling(self) -> bool:
        """Whether a video file is open, so that the next packet need not be a keyframe."""
        return self._segments.sink is not None

    def take_removal(self) -> bool:
        """Whether the session has been found removed since the last call. While it stays so, each try finds it."""
        removed, self._removed = self._removed, False
        return removed

    def begin(self, manifest: Manifest) -> None:
        self._manifest, self._unwritten = manifest_bytes(manifest), True
        self.journal.add(Stored(0, MANIFEST, digest_of(self._manifest)))

    def write(self, packet: Packet, now_ms: int) -> None:
        self._now_ms, before = now_ms, self._segments.written_bytes
        with self._guarded():
            if not self.trouble:
                self._segments.write(packet)
            if self._segments.written_bytes > before:
                self.last_write_ms = now_ms

    def save_picture(self, path: Path, picture: np.ndarray, t_ms: int) -> None:
        if self._fault:
            return
        with self._guarded(), suppress(FileExistsError):
            path.parent.mkdir(exist_ok=True)
            with path.open("xb") as file:
                name = path.relative_to(self._folder).as_posix()
                self.journal.add(Stored(t_ms, name, digest_of(data := jpeg(picture))))
                file.write(data)
            self._syncer.request(path)

    def stop_video(self) -> None:
        self._segments.close()
        self.last_write_ms = None

    def sync_soon(self) -> None:
        self._sync_ms = 0

    def tend(self, now_ms: int) -> None:
        """Write the log and look the disk over. Call it about ten times a second."""
        self._now_ms = now_ms
        if self._fault and now_ms < self._retry_ms:
            self.journal.shed()
            return
        with self._guarded():
            if self._unwritten:
                write_manifest(self._folder, self._manifest)
                self._unwritten = False
            self._check_in_place()
            self._watch_space()
            if sink := self._segments.sink:
                sink.check_in_place()
            self._flush(end_block=False)
            self._fault = ""

    def close(self, now_ms: int) -> None:
        self.stop_video()
        self.sync_soon()
        self.journal.add(Closed(now_ms))
        with suppress(OSError):
            self._check_in_place()
            self._flush(end_block=True)
        self.journal.close()
        self._syncer.close()

    def _check_in_place(self) -> None:
        """What lies here now may be another disk, or another station's session."""
        with suppress(FileNotFoundError):
            if (self._folder / MANIFEST).read_bytes() == self._manifest:
                return
        nearest = next(folder for folder in (self._folder, *self._folder.absolute().parents) if os.path.lexists(folder))
        self._removed = nearest.stat().st_dev == self._device
        raise FileNotFoundError(errno.ENOENT, "The session has gone")

    def _flush(self, end_block: bool) -> None:
        finished = self._segments.take_finished()
        self.journal.add(*finished)
        self.journal.flush(end_block)
        paths = [part_path(self._folder, part.t_ms) for part in finished]
        if self._now_ms >= self._sync_ms:
            paths += [self._folder / MANIFEST] if not self._sync_ms else []
            paths += [*self.journal.paths, *([self._segments.sink.path] if self._segments.sink else [])]
            self._sync_ms = self._now_ms + SYNC_MS
        self._syncer.request(*paths)

    def _watch_space(self) -> None:
        self.free_bytes = self._free(self._folder)
        nearly_full = self.free_bytes < (RESUME_BYTES if self._nearly_full else RESERVE_BYTES)
        if nearly_full and not self._nearly_full:
            self._interrupt(NEARLY_FULL)
        self._nearly_full = nearly_full
        if self.free_bytes < LOG_RESERVE_BYTES:
            if not self._fault:
                self._interrupt(FULL)
                self._fault = FULL
                self._flush(end_block=True)
            raise OSError(errno.ENOSPC, FULL)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self._fault:
                self._interrupt(_explain(error))
            self.journal.close()
            self._syncer.forget()
            self._fault, self._retry_ms = _explain(error), self._now_ms + RETRY_MS

    def _interrupt(self, text: str) -> None:
        self.stop_video()
        self.journal.add(Interrupted(self._now_ms, text), Announced(self._now_ms, "fault", text))
