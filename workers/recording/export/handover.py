"""Puts files in a folder all together or not at all, and reads them back from the medium first."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workers.model.errors import BadInput
from workers.model.files import sync
from workers.recording.format.chain import digest_of_file

SUMS = "SHA256SUMS"


@contextmanager
def staged(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """A folder inside `out`, whose files move up once the block ends well. `names` must all be free.

    It is not hidden, so that whatever a power cut leaves on a stick can be seen.
    """
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        _check_free(out, (*names, SUMS))
        out.mkdir(parents=True, exist_ok=True)
        # Not a temporary folder: on Windows its files would stay private to this user after the move.
        staging = out / f"unfinished-export-{uuid.uuid4().hex[:8]}"
        staging.mkdir()
        try:
            yield staging
            _seal(staging)
            entries = sorted(staging.iterdir(), key=lambda path: path.name == SUMS)
            _check_free(out, (path.name for path in entries))
            for path in entries:
                path.rename(out / path.name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise BadInput(f"Nothing was exported to {out}: {error.strerror or error}.") from None
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()  # goes only if it is empty


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def _check_free(out: Path, names: Iterable[str]) -> None:
    if out.exists() and not out.is_dir():
        raise BadInput(f"{out} is a file; an export needs a folder.")
    for name in names:
        if os.path.lexists(out / name):
            raise BadInput(f"{out} already holds {name}, which is never overwritten. Export into another folder.")


def _seal(folder: Path) -> None:
    lines = [f"{_read_back(folder / name)}  {name}\n" for name in files_in(folder)]
    (folder / SUMS).write_bytes("".join(lines).encode())
    _read_back(folder / SUMS)


def _read_back(path: Path) -> str:
    """Its SHA-256, once the medium has given back the bytes that the system's cache holds."""
    written = digest_of_file(path)
    sync(path)
    if sys.platform == "linux":  # elsewhere the second reading may come from the cache
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if digest_of_file(path) != written:
        raise OSError(errno.EIO, f"{path.name} reads back differently, so the disk is faulty")
    return written
