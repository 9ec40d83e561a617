"""What every reader shares: nothing that was broadcast becomes a cue unchecked."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from workers.model.geodesy import Place, geoid_m
from workers.model.messages.situation import Cue, Velocity

NAME_LENGTH = 24
FASTEST_MPS = 400.0
MOST_SENDERS = 256


class Arrival(NamedTuple):
    """When some bytes came, on both clocks."""

    time_s: float
    utc_s: float


class CueReader(Protocol):
    def feed(self, data: bytes, arrival: Arrival) -> list[Cue]:
        """Never raises, whatever the bytes."""


class Recent[Key: Hashable, Value](OrderedDict[Key, Value]):
    """Forgets the oldest, so that forged senders cannot fill the memory."""

    def __setitem__(self, key: Key, value: Value) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > MOST_SENDERS:
            self.popitem(last=False)


def printable(text: str) -> str:
    return "".join(letter if " " <= letter <= "~" else "?" for letter in text.strip("\0 ")[:NAME_LENGTH])


def from_ellipsoid(place: Place) -> Place:
    if not place.usable:
        return place
    return replace(place, height_m=place.height_m - geoid_m(place.latitude_deg, place.longitude_deg))


def velocity_of(course_deg: float, speed_mps: float, climb_mps: float) -> Velocity:
    course = math.radians(course_deg)
    return speed_mps * math.sin(course), climb_mps, speed_mps * math.cos(course)


def checked(cue: Cue) -> list[Cue]:
    """It, or nothing. Every one of these formats puts a receiver with no fix at 0, 0."""
    if not cue.place.usable or not (cue.place.latitude_deg or cue.place.longitude_deg):
        return []
    velocity = cue.velocity_mps if cue.velocity_mps and math.hypot(*cue.velocity_mps) < FASTEST_MPS else None
    key = printable(cue.key)
    return [replace(cue, key=key, name=printable(cue.name) or key, velocity_mps=velocity)]
