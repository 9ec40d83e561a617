"""The files of a session, and who may write there."""

import re
import tempfile
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from workers.config.folders import file_key
from workers.model.errors import BadInput
from workers.recording.format.records import FORMAT, VERSION, Manifest

MANIFEST = "session.json"
LOG = "log.jsonl"
INDEX = "index.jsonl"
NOTES = "notes.jsonl"
VIDEO = "video"
STILLS = "stills"
CAMERAS = "cameras"
LOCKS = _RECORDER_LOCK, _STATION_LOCK = ".lock", ".station"
_MANIFEST_BYTES = 1 << 16
_SYSTEM_FILES = ("lost+found", "System Volume Information", "$RECYCLE.BIN", "desktop.ini", "Thumbs.db")


class _Label(msgspec.Struct):
    """What the manifest of every version holds."""

    format: object = None
    version: object = None


def part_path(folder: Path, t_ms: int) -> Path:
    return folder / VIDEO / f"{t_ms:010d}.mkv"


def still_path(folder: Path, t_ms: int) -> Path:
    return folder / STILLS / f"mark-{t_ms:010d}.jpg"


def thumbnail_path(folder: Path, sighting: int, t_ms: int) -> Path:
    return folder / STILLS / f"sighting-{sighting}-{t_ms:010d}.jpg"


def camera_folder(folder: Path, camera: str) -> Path:
    """That of a site's second or later camera, which is a session in itself."""
    return folder / CAMERAS / f"{re.sub(r'[^A-Za-z0-9]+', '-', camera)[:24]}-{file_key(camera)[:6]}"


def camera_folders(folder: Path) -> list[Path]:
    return sorted(manifest.parent for manifest in folder.glob(f"{CAMERAS}/*/{MANIFEST}"))


def is_session(folder: Path) -> bool:
    """Whether it claims to be one. It may yet be damaged."""
    return (folder / MANIFEST).is_file()


def read_manifest(folder: Path) -> Manifest:
    try:
        if not folder.exists():
            raise BadInput(f"There is no folder {folder}.")
        if not is_session(folder):
            raise BadInput(f"{folder} is not an Evader session, which is a folder that holds {MANIFEST}.")
        with (folder / MANIFEST).open(encoding="utf-8-sig") as file:
            text = file.read(_MANIFEST_BYTES)
        label = msgspec.json.decode(text, type=_Label)
        if label.format != FORMAT:
            raise BadInput(f"{folder} is not an Evader session: its {MANIFEST} belongs to another program.")
        if isinstance(label.version, int) and label.version > VERSION:
            raise BadInput(
                f"{folder} was recorded by a newer Evader, in session format {label.version}; "
                f"this one reads up to {VERSION}, so update it."
            )
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"The session {folder} is damaged: its {MANIFEST} cannot be read ({error}).") from None
    except OSError as error:
        raise BadInput(f"The session {folder} cannot be read: {error.strerror}.") from None


def manifest_bytes(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def write_manifest(folder: Path, data: bytes) -> None:
    draft = folder / f".{MANIFEST}.draft"
    draft.write_bytes(data)
    draft.replace(folder / MANIFEST)


def claim(folder: Path, resume: bool, lock_name: str = _RECORDER_LOCK) -> BaseFileLock:
    """Make the folder, and become its only writer until the lock is released or this process dies."""
    try:
        if resume and is_session(folder):
            read_manifest(folder)
        else:
            _check_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder, prefix=".").close()
        lock = FileLock(folder / lock_name, thread_local=False)
        lock.acquire(blocking=False)
    except Timeout:
        raise BadInput(f"Another Evader is recording into {folder}.") from None
    except OSError as error:
        raise BadInput(f"Nothing can be recorded into {folder}: {error.strerror}.") from None
    return lock


def reserve(folder: Path, resume: bool) -> BaseFileLock:
    """For a station, from before its recorder starts until it ends: a recorder's own lock lapses when it is restarted.

    Raises BadInput unless a session can be recorded there.
    """
    lock = claim(folder, resume, _STATION_LOCK)
    try:
        claim(folder, resume).release()
    except BadInput:
        lock.release()
        raise
    return lock


def check_folder(folder: Path, resume: bool) -> None:
    reserve(folder, resume).release()


def _check_unused(folder: Path) -> None:
    if is_session(folder):
        raise BadInput(f"{folder} already holds a session, which is never overwritten. Record into a new folder.")
    names = (path.name for path in folder.iterdir()) if folder.exists() else ()
    if any(not name.startswith(".") and name not in _SYSTEM_FILES for name in names):
        raise BadInput(f"{folder} already holds other files. Record into a new or empty folder.")
