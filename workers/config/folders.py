"""Where Evader keeps its files."""

import hashlib
import os
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import platformdirs


def settings_path() -> Path:
    return Path(os.environ.get("EVADER_HOME") or platformdirs.user_config_dir("evader", False)) / "settings.toml"


def data_folder() -> Path:
    return Path(os.environ.get("EVADER_HOME") or platformdirs.user_data_dir("evader", False))


def calibrations_folder() -> Path:
    return data_folder() / "cameras"


def file_key(text: str) -> str:
    """A file's name for what belongs to a site or an address, whatever letters or secrets that holds."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def name_at(utc_s: float) -> str:
    return datetime.fromtimestamp(utc_s, UTC).strftime("%Y-%m-%d_%H%M%SZ")


def new_name(folder: Path, stem: str = "", suffix: str = "") -> Path:
    """A path in `folder` that is not yet taken. With no `stem` it is named for this moment."""
    stem = stem or name_at(time.time())
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(folder / name for name in names if not (folder / name).exists())
