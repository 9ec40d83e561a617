"""A camera's calibration, as a file."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from workers.model.camera import CameraCalibration
from workers.model.errors import BadInput

MAX_CHARACTERS = 200_000


def load_calibration(path: Path) -> CameraCalibration:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise ValueError("it is far too large")
        return msgspec.toml.decode(text, type=CameraCalibration)
    except OSError as problem:
        raise BadInput(f"Cannot read the calibration {path}: {problem.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not a calibration: it is not UTF-8 text.") from None
    except (ValueError, msgspec.DecodeError) as problem:
        raise BadInput(f"{path} is not a usable calibration: {str(problem).replace('$.', '')}.") from None


def save_calibration(calibration: CameraCalibration, path: Path) -> None:
    """A calibration that is already there stays whole unless the new one is written in full."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(msgspec.toml.encode(_without_none(msgspec.to_builtins(calibration))))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as problem:
        with suppress(OSError):
            draft.unlink()
        raise BadInput(f"Cannot save the calibration {path}: {problem.strerror}.") from None


def _without_none(table: dict) -> dict:
    """TOML has no null."""
    return {
        key: _without_none(each) if isinstance(each, dict) else each for key, each in table.items() if each is not None
    }
