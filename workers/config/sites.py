"""A saved site with its cameras, and the set-up that runs one of them."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Self

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr, replace

from workers.model import site as model
from workers.model.errors import BadInput
from workers.model.geometry import Pose, Sector
from workers.model.secret import guard_addresses
from workers.model.site import CAMERA_NAME, Latitude, Longitude, Site, SiteOptions

MOST_CAMERAS = 4
_PLACEMENT = tuple(key for key in Site.__struct_fields__ if key not in SiteOptions.__struct_fields__)
_OVERRIDES = ("patrol", "limits", "max_zoom", "ignored")  # the site's hold for each camera that has none of its own
_SHARED = tuple(key for key in SiteOptions.__struct_fields__ if key not in _OVERRIDES)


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
    height_m: model.Height | None = None
    north_deg: float | None = None
    mount_pitch_deg: model.Lean = 0.0
    mount_roll_deg: model.Lean = 0.0
    aim_error_deg: model.Doubt = model.AIM_ERROR_DEG
    place_error_m: model.Doubt = model.PLACE_ERROR_M
    watch: Pose | None = None
    delay_s: model.Delay | None = None
    patrol: Sector | None = None
    limits: Sector | None = None
    max_zoom: Annotated[float, Meta(ge=1)] | None = None
    ignored: tuple[Sector, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        Site(**_pick(self, (*_PLACEMENT, *_OVERRIDES)))  # which checks them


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
    cues: tuple[str, ...] = ()  # addresses
    cameras: Annotated[tuple[SavedCamera, ...], Meta(min_length=1, max_length=MOST_CAMERAS)]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len({camera.name for camera in self.cameras}) < len(self.cameras):
            raise ValueError("Each camera needs a name of its own")

    @property
    def setups(self) -> list[CameraSetup]:
        return [
            CameraSetup(each.source, each.ptz, each.calibration, self._site(each), each.name) for each in self.cameras
        ]

    def beside(self, setup: CameraSetup) -> list[CameraSetup]:
        """All the cameras, with `setup` in the place of the one that has its name, and its shared options for all."""
        return sharing(setup, self.setups) if any(each.name == setup.name for each in self.cameras) else [setup]

    def with_camera(self, camera: SavedCamera) -> SavedSite:
        """One more. The site's angles become each old camera's own, as they mean nothing to the new mount."""
        if len(self.cameras) >= MOST_CAMERAS:
            raise BadInput(f"A site has {MOST_CAMERAS} cameras at most.")
        for each in self.cameras:
            if each.name == camera.name:
                raise BadInput(f"Another camera is called {camera.name}. Choose a different name.")
            if each.source == camera.source:
                raise BadInput(f"That is the video of the camera {each.name}. Give the new camera's address.")
        cameras = (replace(each, **_pick(self._site(each), _OVERRIDES)) for each in self.cameras)
        return replace(self, cameras=(*cameras, camera), **_pick(Site(), _OVERRIDES))

    def _site(self, camera: SavedCamera) -> Site:
        own = {key: getattr(camera, key) or getattr(self, key) for key in _OVERRIDES}
        return Site(**_pick(self, _SHARED), **_pick(camera, _PLACEMENT), **own)

    @classmethod
    def of(cls, setup: CameraSetup, saved: SavedSite | None = None) -> SavedSite:
        """The site after a change to one camera. Whatever `setup` does not hold stays as it was saved."""
        saved = saved or cls(cameras=(SavedCamera(setup.source, name=setup.name),))
        own = _pick(setup, ("source", "ptz", "calibration")) | _pick(setup.site, _PLACEMENT)
        if len(saved.cameras) == 1:
            camera = replace(saved.cameras[0], **own, **_pick(Site(), _OVERRIDES))
            return replace(saved, cameras=(camera,), **_pick(setup.site, SiteOptions.__struct_fields__))
        # An angle from one mount means nothing to the others, so a key that changes becomes each camera's own.
        sites = {each.name: each.site for each in saved.setups}
        changed = tuple(key for key in _OVERRIDES if getattr(sites.get(setup.name), key, 0) != getattr(setup.site, key))
        cameras = tuple(
            replace(camera, **own, **_pick(setup.site, changed))
            if camera.name == setup.name
            else replace(camera, **_pick(sites[camera.name], changed))
            for camera in saved.cameras
        )
        return replace(saved, cameras=cameras, **_pick(Site(), changed), **_pick(setup.site, _SHARED))


def sharing(setup: CameraSetup, setups: Iterable[CameraSetup]) -> list[CameraSetup]:
    """A site's cameras after a change to one of them."""
    shared = _pick(setup.site, _SHARED)
    return [setup if each.name == setup.name else replace(each, site=replace(each.site, **shared)) for each in setups]


def _pick(value: Struct, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}
