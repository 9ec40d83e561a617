"""How the station is set up in one place."""

from typing import Literal

from msgspec import Struct

from workers.model.geometry import Pose, Sector

PROFILES = ("default", "paper", "meanshift", "colour")


class Site(Struct, frozen=True, forbid_unknown_fields=True):
    """Angles are from the mount's zero. The addresses of video and camera are kept apart, as they hold passwords."""

    name: str = ""
    profile: str = "default"  # one of PROFILES
    model: str | None = None  # other weights than the shipped ones
    auto: bool = True  # follow the first confirmed drone, and look closer at dots, without asking
    sensitivity: Literal["low", "normal", "high"] = "normal"
    watch: Pose | None = None  # None: wherever the camera stood at the start
    patrol: Sector | None = None
    limits: Sector | None = None
    max_zoom: float | None = None  # times the widest view; None: as far as the camera goes
    ignored: tuple[Sector, ...] = ()
    north_deg: float | None = None  # the compass bearing of pan zero
    latitude_deg: float | None = None
    longitude_deg: float | None = None
    clock_checked: bool = False  # the operator compared the laptop's UTC with a trusted clock
    sightings_only: bool = False  # keep video only round sightings
