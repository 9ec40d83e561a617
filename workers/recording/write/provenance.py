"""What a session says of the software and camera that made it."""

import hashlib
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

from workers.model.camera import CameraCalibration
from workers.model.site import Site
from workers.recording.format.records import Started


def software() -> str:
    return f"Evader {metadata.version('evader')}"


def started(t_ms: int, source: str, camera: CameraCalibration | None, site: Site) -> Started:
    shipped = [file for file in (resources.files("resources") / "models").iterdir() if file.name.endswith(".onnx")]
    models = {file.name: file for file in sorted(shipped, key=lambda file: file.name)}
    if site.model:
        own = Path(site.model)
        models |= {f"site: {file.name}": file for file in (sorted(own.glob("*.onnx")) if own.is_dir() else [own])}
    digests = {}
    for name, file in models.items():
        with suppress(OSError):
            digests[name] = hashlib.sha256(file.read_bytes()).hexdigest()
    name, calibrated = (camera.name, camera.calibrated) if camera else ("", False)
    return Started(t_ms, software(), source, name, calibrated, digests)
