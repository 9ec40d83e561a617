"""What is known of the whole site: broadcasts that were heard, and where each object is."""

from enum import StrEnum, auto

from msgspec import Struct

from workers.model.geodesy import Place
from workers.model.geometry import Bearing
from workers.model.stage import Message, Role

Velocity = tuple[float, float, float]  # east, up, north, in metres a second


class Cue(Struct, frozen=True):
    """Where something says that it is. Anyone can broadcast one, so none of this is proof."""

    key: str  # tells the senders on one link apart
    name: str  # the identity that it claims: short, printable, and still a stranger's text
    time_s: float  # when it was there
    place: Place
    error_m: float  # one standard deviation
    velocity_mps: Velocity | None = None
    crewed: bool = False
    timed: bool = True  # False where the sender gave no time, and `time_s` is a guess


class CuesHeard(Message, frozen=True):
    TO = (Role.TARGETING,)

    link: int  # its place in the site's `cues`
    cues: tuple[Cue, ...]


class NumbersGiven(Message, frozen=True):
    """Targeting's note to its successor, so that a restart renumbers nothing."""

    RETAINED = True

    last: int
    tracks: tuple[tuple[str, int, int], ...]  # the camera, its tracker's number, and the site's


class Basis(StrEnum):
    CAMERAS = auto()
    CUE = auto()


class Position(Struct, frozen=True):
    """Each error is meant to cover the truth 19 times in 20. From a cue, it is only as true as the broadcast."""

    basis: Basis
    place: Place
    error_m: float
    height_error_m: float
    range_m: float  # from the site's first camera that has a position
    range_error_m: float
    speed_mps: float | None = None
    speed_error_mps: float | None = None

    @property
    def fields(self) -> dict[str, float | str | None]:
        """Under the names that events and exports give them."""
        place, metres = self.place, {name: getattr(self, name) for name in self.__struct_fields__[2:]}
        degrees = {"latitude_deg": round(place.latitude_deg, 7), "longitude_deg": round(place.longitude_deg, 7)}
        rounded = {name: value and round(value, 1) for name, value in ({"height_m": place.height_m} | metres).items()}
        return degrees | rounded | {"from": self.basis.value}


class SightLine(Struct, frozen=True):
    camera: str
    direction: Bearing  # from true north and the horizon


class SiteObject(Struct, frozen=True):
    number: int
    confirmed: bool
    lines: tuple[SightLine, ...]
    position: Position | None = None
    claim: str = ""  # the name in a broadcast that matches it


class CameraView(Struct, frozen=True):
    name: str
    place: Place
    heading_deg: float | None = None  # from true north; None with no video
    fov_deg: float = 60.0
    limits_deg: tuple[float, float] | None = None  # the heading of the left limit, and the width allowed


class Situation(Message, frozen=True):
    """Sent five times a second, if any camera has its position, height and north."""

    TO = (Role.RECORDING, Role.ALERTS, Role.WINDOW)

    time_s: float
    cameras: tuple[CameraView, ...]
    objects: tuple[SiteObject, ...] = ()
    cues: tuple[Cue, ...] = ()

    def find(self, number: int | None) -> SiteObject | None:
        return next((each for each in self.objects if each.number == number), None)

    def camera(self, name: str) -> CameraView:
        return next(each for each in self.cameras if each.name == name)
