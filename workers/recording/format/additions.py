"""What is added to a session afterwards, each kind in a file of its own. Nothing that was recorded is rewritten."""

from pathlib import Path

import msgspec
from msgspec import Struct

from workers.model.files import sync
from workers.recording.format.chain import digest_of
from workers.recording.format.disk import open_lines
from workers.recording.format.folder import is_session
from workers.recording.format.journal import decode_lines, read_lines
from workers.recording.format.records import Millis, Utc

LABELS, DELETED = "labels.jsonl", "deleted.jsonl"
HASHES = "additions.txt"  # for each line that was added to any of these files, its SHA-256 and the file's name


class SightingLabel(Struct, frozen=True):
    """What a person says that a sighting was. The last word holds."""

    written_utc_s: Utc
    sighting: int
    label: str


class Deleted(Struct, frozen=True, omit_defaults=True):
    written_utc_s: Utc
    text: str  # why
    size_bytes: int
    parts: tuple[Millis, ...] = ()  # video files, by their starting times
    session: str = ""  # or a whole session, which is logged in the folder that held it


def append(path: Path, addition: Struct) -> None:
    """It is on the disk when this returns. Raises OSError."""
    line = msgspec.json.encode(addition) + b"\n"
    _append(path, line)
    if is_session(path.parent):
        _append(path.with_name(HASHES), _entry(path, line))


def is_as_appended(path: Path) -> bool:
    hashed = [line for line in read_lines(path.with_name(HASHES)) if line.endswith(f" {path.name}\n".encode())]
    return hashed == [_entry(path, line) for line in read_lines(path)]


def _entry(path: Path, line: bytes) -> bytes:
    return f"{digest_of(line)} {path.name}\n".encode()


def _append(path: Path, line: bytes) -> None:
    sink = open_lines(path)
    sink.write(line)
    sink.close()
    sink.check()
    sync(path)


def read_all[Addition: Struct](path: Path, kind: type[Addition]) -> list[Addition]:
    return list(decode_lines(read_lines(path), msgspec.json.Decoder(kind)))


def read_labels(folder: Path) -> dict[int, str]:
    return {each.sighting: each.label for each in read_all(folder / LABELS, SightingLabel)}
