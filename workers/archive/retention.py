"""Deletes one site's video that is too old, or that the disk has no room for. What shows anything is kept."""

import errno
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from workers.archive.sessions import fingerprint, read_events, sessions_in
from workers.model.errors import BadInput
from workers.recording.format.additions import DELETED, HASHES, Deleted, append, read_all
from workers.recording.format.folder import (
    CAMERAS,
    INDEX,
    LOCKS,
    LOG,
    MANIFEST,
    NOTES,
    VIDEO,
    camera_folders,
    claim,
    part_path,
    read_manifest,
)
from workers.recording.format.records import Note
from workers.recording.read.timeline import Span
from workers.recording.stage import MARGIN_MS
from workers.recording.write.store import RESUME_BYTES, free_bytes

DAY_S = 86_400
MARGIN_S = MARGIN_MS / 1000
YOUNGEST_S = 300  # newer video may yet become the lead-in of a sighting
HEADROOM_S = 2400  # of recording. It is more than the half hour at which the operator is warned
HEADROOM_BYTES = 10**8
NO_ROOM = "Video was deleted to make room."


class _VideoFile(NamedTuple):
    t_ms: int
    size_bytes: int
    span: Span  # in UTC


@dataclass(frozen=True, slots=True)
class _Inventory:
    fingerprint: str
    site: str
    ended_utc_s: float
    files: dict[int, _VideoFile]  # in order
    kept: list[Span]  # in UTC
    eventful: bool  # it has a sighting, a mark or a note


class Retention:
    """Sessions of other sites, and whatever cannot be read as a session, are left alone."""

    def __init__(self, folder: Path, free: Callable[[Path], int] = free_bytes) -> None:
        self._folder, self._free = folder, free
        self._inventories: dict[Path, _Inventory] = {}

    def tidy(self, site: str, keep_days: float, utc_s: float, bytes_per_s: float = 0.0) -> None:
        """Raises OSError if something could not be deleted, after going on with the rest."""
        failures = self._expire(site, utc_s, utc_s - max(keep_days * DAY_S, YOUNGEST_S), f"{keep_days:g}")
        wanted_bytes = RESUME_BYTES + max(HEADROOM_BYTES, HEADROOM_S * bytes_per_s)
        if self._free(self._folder) < wanted_bytes:
            failures += self._make_room(site, utc_s, wanted_bytes)
        if failures:
            raise failures[0]

    def _expire(self, site: str, utc_s: float, before_s: float, days: str) -> list[OSError]:
        failures = []
        text = f"Video was deleted after {days} {'day' if days == '1' else 'days'}."
        for session, files in self._spare(site, before_s):
            try:
                self._delete(session, files, text, utc_s)
            except OSError as error:
                failures.append(error)
        return failures

    def _make_room(self, site: str, utc_s: float, wanted_bytes: float) -> list[OSError]:
        failures = []
        for session, files in self._spare(site, utc_s - YOUNGEST_S):
            if (short_bytes := wanted_bytes - self._free(self._folder)) <= 0:
                break
            oldest = []
            for file in files:
                if short_bytes > 0:
                    oldest.append(file)
                    short_bytes -= file.size_bytes
            inventory = self._inventories[session]
            try:
                self._delete(session, oldest, NO_ROOM, utc_s)
                if not (inventory.files or inventory.eventful) and inventory.ended_utc_s < utc_s - YOUNGEST_S:
                    self._remove(session, utc_s)
            except OSError as error:
                failures.append(error)
        return failures

    def _spare(self, site: str, before_s: float) -> Iterator[tuple[Path, list[_VideoFile]]]:
        """Oldest first, the video that ended before then and shows nothing. A lead-in may lie in the session before."""
        inventories = dict(self._read(before_s + MARGIN_S))
        own = {session: each for session, each in inventories.items() if each.site == site}
        everything = [span for each in own.values() for span in each.kept]
        for session, each in own.items():
            old = [file for file in each.files.values() if file.span.end_s < before_s]
            whole = Span(min((f.span.start_s for f in old), default=0), max((f.span.end_s for f in old), default=0))
            kept = [span for span in everything if span.meets(whole)]
            yield session, [file for file in old if not any(map(file.span.meets, kept))]

    def _read(self, begun_before_s: float) -> Iterator[tuple[Path, _Inventory]]:
        begun = {}
        for session in (part for each in sessions_in(self._folder) for part in _parts(each)):
            with suppress(BadInput):
                if not (session.is_symlink() or (session / VIDEO).is_symlink()):
                    begun[session] = read_manifest(session).started_utc_s
        self._inventories = {session: each for session, each in self._inventories.items() if session in begun}
        for session in sorted((each for each in begun if begun[each] < begun_before_s), key=begun.__getitem__):
            with suppress(BadInput, OSError):
                known, now = self._inventories.get(session), fingerprint(session)
                if known is None or known.fingerprint != now:
                    known = self._inventories[session] = _take_inventory(session, now)
                yield session, known

    def _delete(self, session: Path, files: list[_VideoFile], text: str, utc_s: float) -> None:
        """The log comes first, so that a power cut leaves no gap unexplained."""
        if not files:
            return
        entry = Deleted(round(utc_s, 3), text, sum(file.size_bytes for file in files), tuple(f.t_ms for f in files))
        try:
            append(session / DELETED, entry)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            part_path(session, files[0].t_ms).unlink(missing_ok=True)
            append(session / DELETED, entry)
        for file in files:
            part_path(session, file.t_ms).unlink(missing_ok=True)
            del self._inventories[session].files[file.t_ms]

    def _remove(self, session: Path, utc_s: float) -> None:
        """Only Evader's own files go, and none of a session that is still being recorded."""
        if camera_folders(session):  # it goes after its other cameras
            return
        try:
            lock = claim(session, resume=True)
        except BadInput:
            return
        try:
            paths = [path for name in (INDEX, LOG, DELETED, HASHES, MANIFEST) if (path := session / name).exists()]
            text, size_bytes = "A session with no event was deleted to make room.", sum(p.stat().st_size for p in paths)
            append(self._folder / DELETED, Deleted(round(utc_s, 3), text, size_bytes, session=session.name))
            for path in paths:
                path.unlink()
        finally:
            lock.release()
        for name in LOCKS:
            (session / name).unlink(missing_ok=True)
        for folder in (session / VIDEO, session / CAMERAS, session):
            with suppress(OSError):
                folder.rmdir()


def _parts(session: Path) -> list[Path]:
    """One for each camera."""
    linked = session.is_symlink() or (session / CAMERAS).is_symlink()
    return [session] if linked else [*camera_folders(session), session]


def _take_inventory(session: Path, now: str) -> _Inventory:
    (timeline, _), notes = read_events(session), read_all(session / NOTES, Note)

    def in_utc(start_s: float, end_s: float, margin_s: float = 0.0) -> Span:
        """Wide enough for a clock that jumped meanwhile."""
        times_s = timeline.utc_s(start_s), timeline.utc_s(end_s)
        around_s = timeline.utc_s(max(0.0, start_s - margin_s)), timeline.utc_s(end_s + margin_s)
        return Span(min(min(times_s) - margin_s, *around_s), max(max(times_s) + margin_s, *around_s))

    moments_s = [mark.time_s for mark in timeline.marks] + [note.t_ms / 1000 for note in notes if note.t_ms is not None]
    kept = [*timeline.sightings, *(Span(time_s, time_s) for time_s in moments_s)]
    files = {
        part.t_ms: _VideoFile(part.t_ms, part.size_bytes, in_utc(part.t_ms / 1000, part.stretches[-1][1] / 1000))
        for part in timeline.parts
    }
    return _Inventory(
        now,
        timeline.site(timeline.duration_s).name,
        timeline.utc_s(timeline.duration_s),
        files,
        [in_utc(span.start_s, span.end_s, MARGIN_S) for span in kept],
        bool(kept or notes),
    )
