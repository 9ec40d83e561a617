"""How the station is set up in one place."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from workers.model.camera import MAX_DELAY_S
from workers.model.geometry import Pose, Sector

PROFILES = ("default", "paper", "meanshift", "colour")
CAMERA_NAME = "main"  # of a camera that was given none

Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]
Height = Annotated[float, Meta(ge=-1000, le=10_000)]
Lean = Annotated[float, Meta(ge=-45, le=45)]
Doubt = Annotated[float, Meta(gt=0, le=1000)]
Delay = Annotated[float, Meta(ge=0, le=MAX_DELAY_S)]
AIM_ERROR_DEG, PLACE_ERROR_M = 1.0, 3.0  # of a camera that was sited with a compass and a phone


class SiteOptions(Struct, frozen=True, forbid_unknown_fields=True):
    """What holds for all of a site's cameras. Angles are from the mount's zero."""

    name: str = ""
    profile: Annotated[str, Meta(pattern=f"^({'|'.join(PROFILES)})$")] = "default"
    model: str | None = None  # other weights than the shipped ones
    auto: bool = True  # follow the first confirmed drone, and look closer at dots, without asking
    sensitivity: Literal["low", "normal", "high"] = "normal"
    patrol: Sector | None = None
    limits: Sector | None = None
    max_zoom: Annotated[float, Meta(ge=1)] | None = None  # times the widest view; None: as far as the camera goes
    ignored: tuple[Sector, ...] = ()
    map: str | None = None  # an MBTiles file for the plan view
    clock_checked: bool = False  # the operator compared the laptop's UTC with a trusted clock
    sightings_only: bool = False  # keep video only round sightings
    keep_days: Annotated[float, Meta(gt=0)] | None = None  # older video is deleted, unless it shows something
    unattended: bool = False  # a fixed mount: start watching without asking
    manual_timeout_s: Annotated[float, Meta(ge=10)] | None = None  # idle for this long, MANUAL returns to the watch

    def __post_init__(self) -> None:
        if any(area and area.top_deg < area.bottom_deg for area in (self.patrol, self.limits, *self.ignored)):
            raise ValueError("A top_deg must not be below its bottom_deg")


class Site(SiteOptions, frozen=True):
    """A site as one camera's stages know it. The addresses are kept apart, as they hold passwords."""

    watch: Pose | None = None  # None: wherever the camera stood at the start
    north_deg: float | None = None  # the compass bearing of pan zero
    latitude_deg: Latitude | None = None
    longitude_deg: Longitude | None = None
    height_m: Height | None = None  # above sea level
    mount_pitch_deg: Lean = 0.0  # how far above level it looks at pan and tilt zero
    mount_roll_deg: Lean = 0.0  # and how far clockwise it is turned then, seen from behind
    aim_error_deg: Doubt = AIM_ERROR_DEG  # standard deviations: of north and the lean, and of the position
    place_error_m: Doubt = PLACE_ERROR_M
    delay_s: Delay | None = None  # of a fixed camera's video

    def __post_init__(self) -> None:
        super().__post_init__()
        check_watch(self.watch)

    @property
    def depends_on_mount(self) -> bool:
        return self.north_deg is not None or bool(self.watch or self.limits or self.patrol or self.ignored)

    def after_moving(self) -> Site:
        """Every angle is from the mount, so none holds once that has moved."""
        unlevelled = replace(self, mount_pitch_deg=0.0, mount_roll_deg=0.0, aim_error_deg=AIM_ERROR_DEG)
        return replace(unlevelled, north_deg=None, watch=None, limits=None, patrol=None, ignored=())


def check_watch(watch: Pose | None) -> None:
    if watch and not 0 < watch.fov_deg < 180:
        raise ValueError("The watch position's fov_deg must be between 0 and 180")
