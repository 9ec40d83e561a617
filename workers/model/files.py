"""The one way to write a user's file: in one step, and never over something that is not Evader's own."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workers.model.errors import BadInput

SIGNATURE = "Written by Evader"  # in the metadata of a picture, video or page
_SIGNED_WITHIN_BYTES = 4096


@dataclass(frozen=True, slots=True)
class FileKind:
    name: str
    recognises: Callable[[Path], bool]


def table_of(name: str, columns: Sequence[str]) -> FileKind:
    """A CSV file, known by its first line. Labels lie beside their clips, under the name that a track file takes."""

    def recognises(path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.readline(1000).strip() == ",".join(columns)

    return FileKind(name, recognises)


def signed(name: str) -> FileKind:
    """Known by SIGNATURE, near either end."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(_SIGNED_WITHIN_BYTES)
            file.seek(max(0, path.stat().st_size - _SIGNED_WITHIN_BYTES))
            return SIGNATURE.encode() in head + file.read()

    return FileKind(name, recognises)


@contextmanager
def replacing(path: Path, kind: FileKind, private: bool = False) -> Iterator[Path]:
    """Gives a draft, which takes the place of `path` if the block ends well and wrote something. Raises BadInput.

    Enter it before the work, so that a bad path is found out at once. A `private` file is its owner's alone.
    """
    try:
        if path.is_char_device() or path.is_fifo():  # such as /dev/stdout
            yield path
            return
        _check_replaceable(path, kind)
        target = path.resolve()
        draft = target.with_name(f"{target.name[:100]}.{secrets.token_hex(3)}.unfinished")
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        try:
            yield draft
            if draft.stat().st_size:
                sync(draft)
                _check_replaceable(path, kind)
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror or error}.") from None


def check_writable(path: Path, kind: FileKind) -> None:
    with replacing(path, kind):
        pass


def _check_replaceable(path: Path, kind: FileKind) -> None:
    if path.is_dir():
        raise BadInput(f"{path} cannot be written: it is a folder.")
    if path.exists() and path.stat().st_size and not kind.recognises(path):
        raise BadInput(f"{path} exists and is no {kind.name}, so it was left alone.")


def sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
