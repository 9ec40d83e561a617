"""Data that ships with Evader. Each folder holds its own credits."""

from importlib.resources import files
from pathlib import Path


def path(name: str) -> Path:
    """Where a shipped file lies, such as `models/scan.onnx`."""
    return Path(str(files(__name__) / name))
