"""Remote ID, from a receiver that sends MAVLink message packs or an ESP32's JSON lines."""

import math
import struct

import msgspec

from workers.control.drivers.mavlink.wire import Codec, Message
from workers.cues.adsb import vehicle_cues
from workers.cues.claims import Arrival, Recent, checked, from_ellipsoid, printable, velocity_of
from workers.model.geodesy import Place
from workers.model.messages.situation import Cue

MESSAGE_BYTES, MOST_PACKED = 25, 9
IDENTITY, LOCATION = 0, 1
ON_THE_GROUND = 1
LONGEST_LINE = 2048
USUAL_AGE_S, OLDEST_S, EARLIEST_S = 0.6, 10.0, 1.0
USUAL_ERROR_M, PRESSURE_ERROR_M = 10.0, 60.0

_LOCATION = struct.Struct("<xBBBbiiHHxxBxHxx")
_ACROSS_M = {1: 18520, 2: 7408, 3: 3704, 4: 1852, 5: 926, 6: 556, 7: 185, 8: 93, 9: 30, 10: 10, 11: 3, 12: 1}
_UP_M = {1: 150, 2: 45, 3: 25, 4: 10, 5: 3, 6: 1}
_LEAST_ERROR_M = 3.0


class _Esp32Line(msgspec.Struct):
    mac: str
    drone_lat: float
    drone_long: float
    drone_altitude: float  # above the ellipsoid
    basic_id: str = ""


class RemoteIdReader:
    """It tries both formats on all that comes, since neither can be taken for the other."""

    def __init__(self) -> None:
        self._codec, self._unfinished = Codec((0, 0)), b""
        self._names: Recent[str, str] = Recent()  # the identity comes less often than the location

    def feed(self, data: bytes, arrival: Arrival) -> list[Cue]:
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[-LONGEST_LINE:]
        cues = [cue for line in lines for cue in self._read_line(line, arrival)]
        return cues + [cue for message in self._codec.feed(data) for cue in self._read_mavlink(message, arrival)]

    def _read_line(self, line: bytes, arrival: Arrival) -> list[Cue]:
        try:
            said = msgspec.json.decode(line[max(0, line.rfind(b'{"mac"')) :][:LONGEST_LINE], type=_Esp32Line)
        except msgspec.DecodeError, UnicodeError, RecursionError:  # its status lines are not JSON
            return []
        if said.drone_altitude <= -1000:
            return []
        key, place = printable(said.mac), from_ellipsoid(Place(said.drone_lat, said.drone_long, said.drone_altitude))
        name = self._name(key, said.basic_id)
        return checked(Cue(key, name, arrival.time_s - USUAL_AGE_S, place, USUAL_ERROR_M, timed=False))

    def _read_mavlink(self, message: Message, arrival: Arrival) -> list[Cue]:
        if message.get_type() == "ADSB_VEHICLE":
            return vehicle_cues(message, arrival)
        if message.get_type() != "OPEN_DRONE_ID_MESSAGE_PACK" or message.single_message_size != MESSAGE_BYTES:
            return []
        packed = bytes(message.messages)[: MESSAGE_BYTES * min(message.msg_pack_size, MOST_PACKED)]
        parts = {packed[at] >> 4: packed[at : at + MESSAGE_BYTES] for at in range(0, len(packed), MESSAGE_BYTES)}
        identity = parts.get(IDENTITY, b"")[2:22].partition(b"\0")[0].decode("latin-1")
        key = printable(bytes(message.id_or_mac).rstrip(b"\0").hex()[-24:] or identity) or "Remote ID"
        name = self._name(key, identity)
        return location_cues(parts[LOCATION], key, name, arrival) if LOCATION in parts else []

    def _name(self, key: str, identity: str) -> str:
        self._names[key] = printable(identity) or self._names.get(key, "")
        return self._names[key]


def location_cues(data: bytes, key: str, name: str, arrival: Arrival) -> list[Cue]:
    flags, course, speed, climb, latitude, longitude, pressure, geodetic, accuracy, tenths = _LOCATION.unpack(data)
    if flags >> 4 == ON_THE_GROUND or not (geodetic or pressure):
        return []
    place = Place(latitude / 1e7, longitude / 1e7, (geodetic or pressure) / 2 - 1000)
    # The stated accuracies are 95% bounds.
    across_m = _ACROSS_M.get(accuracy & 15, 2 * USUAL_ERROR_M) / 2
    up_m = _UP_M.get(accuracy >> 4, 2 * USUAL_ERROR_M) / 2 if geodetic else PRESSURE_ERROR_M
    course_deg, speed_mps = course + 180 * bool(flags & 2), 0.75 * speed + 63.75 if flags & 1 else 0.25 * speed
    known = speed_mps < 255 and (course_deg <= 360 or not speed_mps)
    velocity = velocity_of(course_deg, speed_mps, climb / 2 if abs(climb) < 126 else 0.0) if known else None
    age_s = math.remainder(arrival.utc_s - tenths / 10, 3600)
    timed = tenths <= 36_000 and -EARLIEST_S < age_s < OLDEST_S  # otherwise one of the two clocks is wrong
    time_s = arrival.time_s - (max(age_s, 0.0) if timed else USUAL_AGE_S)
    place, error_m = from_ellipsoid(place) if geodetic else place, max(across_m, up_m, _LEAST_ERROR_M)
    return checked(Cue(key, name, time_s, place, error_m, velocity, timed=timed))
