"""How the station is set up in one place."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from workers.model.geometry import Pose, Sector

PROFILES = ("default", "paper", "meanshift", "colour")


class Site(Struct, frozen=True, forbid_unknown_fields=True):
    """Angles are from the mount's zero. The addresses of video and camera are kept apart, as they hold passwords."""

    name: str = ""
    profile: Annotated[str, Meta(pattern=f"^({'|'.join(PROFILES)})$")] = "default"
    model: str | None = None  # other weights than the shipped ones
    auto: bool = True  # follow the first confirmed drone, and look closer at dots, without asking
    sensitivity: Literal["low", "normal", "high"] = "normal"
    watch: Pose | None = None  # None: wherever the camera stood at the start
    patrol: Sector | None = None
    limits: Sector | None = None
    max_zoom: Annotated[float, Meta(ge=1)] | None = None  # times the widest view; None: as far as the camera goes
    ignored: tuple[Sector, ...] = ()
    north_deg: float | None = None  # the compass bearing of pan zero
    latitude_deg: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude_deg: Annotated[float, Meta(ge=-180, le=180)] | None = None
    clock_checked: bool = False  # the operator compared the laptop's UTC with a trusted clock
    sightings_only: bool = False  # keep video only round sightings

    def __post_init__(self) -> None:
        if self.watch and not 0 < self.watch.fov_deg < 180:
            raise ValueError("The watch position's fov_deg must be between 0 and 180")
        if any(area and area.top_deg < area.bottom_deg for area in (self.patrol, self.limits, *self.ignored)):
            raise ValueError("A top_deg must not be below its bottom_deg")
