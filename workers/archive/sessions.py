"""The sessions in a folder."""

from contextlib import suppress
from pathlib import Path

from workers.recording.format.additions import LABELS
from workers.recording.format.folder import LOG, MANIFEST, NOTES, read_manifest
from workers.recording.format.journal import Journal
from workers.recording.read.footage import Footage
from workers.recording.read.timeline import Timeline, survey


def sessions_in(folder: Path) -> list[Path]:
    return sorted(manifest.parent for manifest in folder.glob(f"*/{MANIFEST}"))


def fingerprint(session: Path) -> str:
    """It changes whenever the session is added to."""
    marks = []
    for name in (MANIFEST, LOG, NOTES, LABELS):
        with suppress(OSError):
            status = (session / name).stat()
            marks.append(f"{name} {status.st_size} {status.st_mtime_ns}")
    return " ".join(marks)


def read_events(session: Path) -> tuple[Timeline, Journal]:
    """Unlike `Session`, this takes one whose video is ruined. Raises BadInput or OSError."""
    manifest, journal = read_manifest(session), Journal(session)
    return survey(session, manifest, journal, Footage(session)), journal
