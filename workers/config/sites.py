"""A saved site with its cameras, and the set-up that runs one of them."""

from collections.abc import Callable
from typing import Annotated, Any, Self

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr, replace

from workers.model.camera import MAX_DELAY_S
from workers.model.geometry import Pose
from workers.model.secret import guard_addresses
from workers.model.site import CAMERA_NAME, Latitude, Longitude, Site, SiteOptions, check_watch

_PLACEMENT = ("latitude_deg", "longitude_deg", "height_m", "north_deg", "watch")  # a camera's own keys of a `Site`


class _Addressed(Struct, frozen=True, forbid_unknown_fields=True):
    """In memory the addresses are whole; they are masked on the way to a file."""

    source: str
    ptz: str | None = None

    def __post_init__(self) -> None:
        guard_addresses(self, force_setattr)

    def readdressed(self, change: Callable[[str], str]) -> Self:
        return replace(self, source=change(self.source), ptz=self.ptz and change(self.ptz))

    @property
    def addresses(self) -> list[str]:
        return [text for text in (self.source, self.ptz) if text]


class CameraSetup(_Addressed, frozen=True):
    """All that it takes to run one camera. Settings of format 1 stored one of these for each site."""

    calibration: str | None = field(default=None, name="camera")  # a file's path
    site: Site = field(default_factory=Site)
    name: str = CAMERA_NAME


class SavedCamera(_Addressed, frozen=True):
    name: Annotated[str, Meta(min_length=1)] = CAMERA_NAME
    calibration: str | None = None
    latitude_deg: Latitude | None = None
    longitude_deg: Longitude | None = None
    height_m: float | None = None  # above sea level
    north_deg: float | None = None
    watch: Pose | None = None
    delay_s: Annotated[float, Meta(ge=0, le=MAX_DELAY_S)] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_watch(self.watch)


class AlertOptions(SiteOptions, frozen=True):
    """A site's options with those for what leaves the laptop, which the other stages and sessions never see."""

    alerts: tuple[str, ...] = ()  # Apprise addresses
    mqtt: str | None = None
    cooldown_s: Annotated[float, Meta(ge=0, le=86_400)] = 30.0  # further sightings wait this long, and go together
    heartbeat_hours: Annotated[float, Meta(ge=0.01)] | None = None
    page_port: Annotated[int, Meta(ge=1, le=65_535)] | None = None
    page_host: Annotated[str, Meta(pattern=r"^[A-Za-z0-9.:-]+$")] = "127.0.0.1"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class SavedSite(AlertOptions, frozen=True, kw_only=True):
    cameras: Annotated[tuple[SavedCamera, ...], Meta(min_length=1)]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("Each camera needs a name of its own")

    @property
    def setups(self) -> list[CameraSetup]:
        options = _pick(self, SiteOptions.__struct_fields__)
        return [
            CameraSetup(each.source, each.ptz, each.calibration, Site(**options, **_pick(each, _PLACEMENT)), each.name)
            for each in self.cameras
        ]

    @classmethod
    def of(cls, setup: CameraSetup, saved: SavedSite | None = None) -> SavedSite:
        """The site after a change to one camera. Whatever `setup` does not hold stays as it was saved."""
        saved = saved or cls(cameras=(SavedCamera(setup.source, name=setup.name),))
        own = _pick(setup, ("source", "ptz", "calibration")) | _pick(setup.site, _PLACEMENT)
        cameras = tuple(
            replace(camera, **own) if camera.name == setup.name or len(saved.cameras) == 1 else camera
            for camera in saved.cameras
        )
        return replace(saved, cameras=cameras, **_pick(setup.site, SiteOptions.__struct_fields__))


def _pick(value: Struct, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}
