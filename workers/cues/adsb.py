"""ADS-B: the `aircraft.json` of dump1090 and readsb, and the reports that MAVLink passes on."""

from typing import Annotated

import msgspec
from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.mavlink.wire import Message
from workers.cues.claims import Arrival, checked, from_ellipsoid, velocity_of
from workers.model.geodesy import Place
from workers.model.messages.situation import Cue

FOOT_M, KNOT_MPS = 0.3048, 1852 / 3600
ERROR_M, PRESSURE_ERROR_M = 40.0, 150.0  # a pressure height is 8 m out for each hectopascal of weather
OLDEST_S = 10.0
UNCREWED = "B6"

Number = Annotated[float, msgspec.Meta(ge=-1e10, le=1e10)]


class _Aircraft(msgspec.Struct):
    hex: str
    lat: Number
    lon: Number
    seen_pos: Number = 0.0
    flight: str = ""
    category: str = ""
    track: Number | None = None
    alt_geom: Number | None = None
    alt_baro: Number | str | None = None  # or "ground"
    gs: Number | None = None
    geom_rate: Number | None = None
    baro_rate: Number | None = None
    altitude: Number | str | None = None  # these three are dump1090-mutability's names
    speed: Number | None = None
    vert_rate: Number | None = None


class _Listing(msgspec.Struct):
    now: Number
    aircraft: list[msgspec.Raw]  # so that one bad entry does not lose the rest


class AircraftReader:
    """Each `feed` is one whole file. Ages go by the receiver's own clock, which need not agree with the laptop's."""

    def __init__(self) -> None:
        self._written: float | None = None

    def feed(self, data: bytes, arrival: Arrival) -> list[Cue]:
        listing = _decoded(data, _Listing)
        if listing is None or listing.now == self._written:  # a receiver that has died leaves its last file
            return []
        self._written = listing.now
        waited_s = arrival.utc_s - listing.now
        written_s = arrival.time_s - (waited_s if 0 <= waited_s < 2 else 0.25)
        entries = (_decoded(raw, _Aircraft) for raw in listing.aircraft)
        return [cue for entry in entries if entry for cue in _listed_cues(entry, written_s)]


def is_listing(data: bytes) -> bool:
    return _decoded(data, _Listing) is not None


def _decoded[Kind](data: bytes | msgspec.Raw, kind: type[Kind]) -> Kind | None:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError, UnicodeError, RecursionError:
        return None


def _listed_cues(craft: _Aircraft, written_s: float) -> list[Cue]:
    pressure_ft = craft.altitude if craft.alt_baro is None else craft.alt_baro
    if isinstance(pressure_ft, str) or not 0 <= craft.seen_pos < OLDEST_S:
        return []
    if craft.alt_geom is not None:
        place, error_m = from_ellipsoid(Place(craft.lat, craft.lon, craft.alt_geom * FOOT_M)), ERROR_M
    elif pressure_ft is not None:
        place, error_m = Place(craft.lat, craft.lon, pressure_ft * FOOT_M), PRESSURE_ERROR_M
    else:
        return []
    knots, velocity = craft.speed if craft.gs is None else craft.gs, None
    if knots is not None and craft.track is not None:
        feet_a_minute = craft.geom_rate or craft.baro_rate or craft.vert_rate or 0.0
        velocity = velocity_of(craft.track, knots * KNOT_MPS, feet_a_minute * FOOT_M / 60)
    crewed = craft.category != UNCREWED
    return checked(Cue(craft.hex, craft.flight, written_s - craft.seen_pos, place, error_m, velocity, crewed))


def vehicle_cues(message: Message, arrival: Arrival) -> list[Cue]:
    """From ADSB_VEHICLE, in which some Remote ID receivers report drones."""

    def valid(flags: int) -> bool:
        return message.flags & flags == flags

    if not valid(mav.ADSB_FLAGS_VALID_COORDS | mav.ADSB_FLAGS_VALID_ALTITUDE) or message.tslc >= OLDEST_S:
        return []
    place, error_m = Place(message.lat / 1e7, message.lon / 1e7, message.altitude / 1000), PRESSURE_ERROR_M
    if message.altitude_type == mav.ADSB_ALTITUDE_TYPE_GEOMETRIC:
        error_m = ERROR_M  # senders differ on the datum
    velocity = velocity_of(message.heading / 100, message.hor_velocity / 100, message.ver_velocity / 100)
    moving = valid(mav.ADSB_FLAGS_VALID_HEADING | mav.ADSB_FLAGS_VALID_VELOCITY)
    name = message.callsign if valid(mav.ADSB_FLAGS_VALID_CALLSIGN) else ""
    crewed = message.emitter_type != mav.ADSB_EMITTER_TYPE_UAV
    key, time_s = f"{message.ICAO_address:06x}", arrival.time_s - message.tslc
    return checked(Cue(key, name, time_s, place, error_m, velocity if moving else None, crewed, timed=False))
