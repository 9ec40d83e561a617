"""What a simulated aircraft broadcasts, byte for byte as a receiver passes it on."""

import json
import math
import struct
from typing import NamedTuple

import numpy as np
from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.mavlink.wire import Codec
from workers.model.geodesy import Place, geoid_m
from workers.simulation.paths import Path, Vector
from workers.simulation.site.world import ORIGIN, compass_vector, place_at

FOOT_M, KNOT_MPS = 0.3048, 1852 / 3600


class Report(NamedTuple):
    place: Place
    velocity_mps: np.ndarray  # east, up, north
    utc_s: float

    @classmethod
    def of(cls, path: Path, time_s: float, utc_s: float, error_m: Vector = (0, 0, 0)) -> Report:
        velocity_mps = compass_vector(path(time_s + 0.05) - path(time_s - 0.05)) / 0.1
        return cls(place_at(path(time_s) + error_m), velocity_mps, utc_s)

    @property
    def course_deg(self) -> float:
        return math.degrees(math.atan2(self.velocity_mps[0], self.velocity_mps[2])) % 360

    @property
    def speed_mps(self) -> float:
        return math.hypot(self.velocity_mps[0], self.velocity_mps[2])

    @property
    def ellipsoid_m(self) -> float:
        return self.place.height_m + geoid_m(self.place.latitude_deg, self.place.longitude_deg)

    @property
    def degrees_e7(self) -> tuple[int, int]:
        return round(self.place.latitude_deg * 1e7), round(self.place.longitude_deg * 1e7)


def telemetry(report: Report, system: int = 1) -> bytes:
    east, up, north = (round(100 * each) for each in report.velocity_mps)
    heights_mm = round(1000 * report.place.height_m), round(1000 * (report.place.height_m - ORIGIN.height_m))
    message = mav.MAVLink_global_position_int_message(0, *report.degrees_e7, *heights_mm, north, east, -up, 65535)
    return Codec((system, 1)).pack(message)


def remote_id_pack(report: Report, identity: str) -> bytes:
    """It says that it is airborne, and good to 10 m."""
    west, course = divmod(round(report.course_deg) % 360, 180)
    motion = course, round(4 * report.speed_mps), round(2 * report.velocity_mps[1])
    height, tenths = round(2 * (report.ellipsoid_m + 1000)), int(report.utc_s % 3600 * 10)
    location = struct.pack(
        "<BBBBbiixxHxxBxHxx", 0x12, 0x20 | west << 1, *motion, *report.degrees_e7, height, 0x4A, tenths
    )
    packed = struct.pack("<BB20sxxx", 0x02, 0x12, identity.encode()) + location
    sender = identity.encode()[-6:].ljust(20, b"\0")
    message = mav.MAVLink_open_drone_id_message_pack_message(0, 0, sender, 25, 2, packed.ljust(225, b"\0"))
    return Codec((1, mav.MAV_COMP_ID_ODID_TXRX_1)).pack(message)


def esp32_line(report: Report, identity: str) -> bytes:
    at = {"drone_lat": report.place.latitude_deg, "drone_long": report.place.longitude_deg}
    line = {"mac": identity.encode()[-6:].hex(":"), **at, "drone_altitude": round(report.ellipsoid_m)}
    return json.dumps(line | {"basic_id": identity}).encode() + b"\r\n"


def aircraft_json(report: Report, flight: str) -> bytes:
    at = {"lat": report.place.latitude_deg, "lon": report.place.longitude_deg, "alt_geom": report.ellipsoid_m / FOOT_M}
    motion = {"gs": report.speed_mps / KNOT_MPS, "track": report.course_deg, "seen_pos": 0.0}
    craft = {"hex": "abc123", "flight": flight, "category": "A3", **at, **motion}
    return json.dumps({"now": report.utc_s, "aircraft": [craft]}).encode()
