"""A note of each running station, which outlives a crash, so that the next start can offer to carry on."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
from msgspec import Struct, field

from workers.config.folders import data_folder
from workers.config.sites import CameraSetup
from workers.config.store import read_toml, write_toml
from workers.model.errors import BadInput


class UnfinishedRun(Struct, frozen=True):
    session: str
    setup: CameraSetup = field(name="place")  # masked
    pid: int
    started_s: float  # the process's, since its number is used again after a reboot
    format: int = 1


def _path(pid: int) -> Path:
    return data_folder() / "running" / f"{pid}.toml"


def note_run(session: Path, setup: CameraSetup) -> None:
    with suppress(BadInput):  # a full disk is the recorder's to report
        write_toml(
            _path(os.getpid()),
            UnfinishedRun(str(session), setup, os.getpid(), psutil.Process().create_time()),
        )


def forget_run() -> None:
    with suppress(OSError):
        _path(os.getpid()).unlink()


def take_unfinished() -> UnfinishedRun | None:
    """The newest run that never closed. It is offered once."""
    runs = []
    for path in _path(0).parent.glob("*.toml"):
        with suppress(BadInput, OSError):
            if not _alive(run := read_toml(path).convert(UnfinishedRun)):
                path.unlink()
                runs.append(run)
    return max((run for run in runs if Path(run.session).is_dir()), key=lambda run: run.started_s, default=None)


def _alive(run: UnfinishedRun) -> bool:
    try:
        process = psutil.Process(run.pid)
        return abs(process.create_time() - run.started_s) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
