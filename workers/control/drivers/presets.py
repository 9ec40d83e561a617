"""What is assumed of a camera until it has been calibrated."""

from typing import Any

import msgspec

import resources
from workers.model.camera import CameraCalibration
from workers.model.errors import BadInput


class Preset(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    profile: CameraCalibration
    options: dict[str, Any] = {}  # defaults for the address's options


def models_of(protocol: str) -> list[str]:
    return sorted(path.stem for path in resources.path(f"cameras/{protocol}").glob("*.toml"))


def load_preset(protocol: str, model: str) -> Preset:
    if model not in models_of(protocol):
        raise BadInput(f"There is no such {protocol} model. Choose from {', '.join(models_of(protocol))}.")
    return msgspec.toml.decode(resources.path(f"cameras/{protocol}/{model}.toml").read_bytes(), type=Preset)
