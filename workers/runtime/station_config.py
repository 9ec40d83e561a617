"""What one run of the station is made of: its first camera, and any others."""

from dataclasses import dataclass, field
from dataclasses import replace as copy_with
from pathlib import Path

from msgspec.structs import replace

from workers.config.calibrations import find_calibration, load_calibration
from workers.config.sites import AlertOptions, CameraSetup, SavedSite
from workers.model.camera import CameraCalibration
from workers.model.errors import BadInput
from workers.model.secret import HIDDEN, guard_addresses
from workers.model.site import Site


@dataclass(frozen=True, slots=True)
class StationConfig:
    source: str = field(repr=False)
    camera_name: str = field(default="main", kw_only=True)
    ptz: str | None = field(default=None, repr=False)  # a sim:// source brings its own camera
    camera: CameraCalibration | None = None  # None: the driver's preset
    site: Site = field(default_factory=Site)
    session: Path | None = None  # the folder to record into
    resume: bool = False  # carry on a session that is already there, instead of refusing it
    daily: bool = False  # `session` is only the first of a row, one a day, which `keep_days` thins out
    alerts: AlertOptions = field(default_factory=AlertOptions, kw_only=True)
    others: tuple[StationConfig, ...] = field(default=(), kw_only=True)  # only what describes a camera is read of these
    cues: tuple[str, ...] = field(default=(), kw_only=True, repr=False)

    def __post_init__(self) -> None:
        guard_addresses(self, object.__setattr__)

    @property
    def cameras(self) -> dict[str, StationConfig]:
        return {each.camera_name: each for each in (self, *self.others)}

    @property
    def steerable(self) -> dict[str, bool]:
        return {name: bool(each.ptz) for name, each in self.cameras.items()}


def config_for(
    setup: CameraSetup,
    session: Path | None = None,
    resume: bool = False,
    daily: bool = False,
    alerts: AlertOptions | None = None,
    saved: SavedSite | None = None,
) -> StationConfig:
    """With the `saved` site, its other cameras and its cues run too."""
    setups, cues = (saved.beside(setup), saved.cues) if saved else ([setup], ())
    first, *others = map(_camera_config, setups)
    recorded = copy_with(first, session=session, resume=resume, daily=daily)
    return copy_with(recorded, alerts=alerts or AlertOptions(), others=tuple(others), cues=cues)


def _camera_config(setup: CameraSetup) -> StationConfig:
    check_logins(setup)
    camera = load_calibration(find_calibration(setup.calibration)) if setup.calibration else None
    source = str(Path(setup.source).expanduser()) if setup.source.startswith("~/") else setup.source
    site = replace(setup.site, model=setup.site.model and str(Path(setup.site.model).expanduser()))
    return StationConfig(source, setup.ptz, camera, site, camera_name=setup.name)


def check_logins(setup: CameraSetup) -> None:
    if HIDDEN in setup.source or HIDDEN in (setup.ptz or ""):
        raise BadInput("The password for this camera is not stored here. Type it in the window's Set up (F3).")
