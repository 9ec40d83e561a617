"""What one run of the station is made of."""

from dataclasses import dataclass, field
from pathlib import Path

from workers.model.camera import CameraCalibration
from workers.model.site import Site


@dataclass(frozen=True, slots=True)
class StationConfig:
    source: str = field(repr=False)
    ptz: str | None = field(default=None, repr=False)  # a sim:// source brings its own camera
    camera: CameraCalibration | None = None  # None: the driver's preset
    site: Site = field(default_factory=Site)
    session: Path | None = None  # the folder to record into
    resume: bool = False  # carry on a session that is already there, instead of refusing it
