"""Turns a gimbal's and a vehicle's MAVLink reports into Readings and Carriers."""

import math

from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.mavlink.wire import Message
from workers.model.driver import Carrier, Reading
from workers.model.geometry import clamp, wrap_deg

_DRIFT = 0.002  # how fast two clocks may part
_MOST_JITTER_S = 0.3


class _SenderClock:
    """Radios deliver in bursts. The quickest delivery so far tells how a sender's time stamps map to our clock."""

    def __init__(self) -> None:
        self._boot_s = self._offset_s = math.inf

    def time_of(self, boot_ms: int, now_s: float) -> float:
        boot_s = boot_ms / 1000
        elapsed_s, offset_s = boot_s - self._boot_s, now_s - boot_s
        if elapsed_s > 0 and offset_s - self._offset_s < _MOST_JITTER_S:
            offset_s = min(offset_s, self._offset_s + _DRIFT * elapsed_s)
        self._boot_s, self._offset_s = boot_s, offset_s
        return min(now_s, boot_s + offset_s)


class Telemetry:
    def __init__(self) -> None:
        self._gimbal_clock, self._vehicle_clock = _SenderClock(), _SenderClock()
        self._heading_deg = 0.0
        self._stabilised = True
        self._place: tuple[float | None, float | None, float | None] = (None, None, None)

    def take(self, message: Message, now_s: float, body_angles: bool = False) -> list[Reading | Carrier]:
        """With `body_angles` the gimbal's flags are not believed: PX4 has called its servos' own angles locked."""
        match message.get_type():
            case "GIMBAL_DEVICE_ATTITUDE_STATUS" if 0.5 < math.hypot(*message.q) < 2:
                return [self._gimbal(message, 0 if body_angles else message.flags, now_s)]
            case "ATTITUDE" if math.isfinite(message.yaw + message.pitch + message.roll):
                return [self._vehicle(message, now_s)]
            case "CAMERA_SETTINGS" if math.isfinite(message.zoomLevel):
                return [Reading(now_s, zoom=clamp(message.zoomLevel / 100, 0.0, 1.0))]
            case "GLOBAL_POSITION_INT" if message.lat or message.lon:  # zeros until there is a fix
                self._place = message.lat / 1e7, message.lon / 1e7, message.alt / 1000
        return []

    def _gimbal(self, status: Message, flags: int, now_s: float) -> Reading:
        w, x, y, z = status.q
        # Yaw, roll, pitch, in the order of a gimbal's joints: the aircraft order fails looking straight down.
        yaw_deg = math.degrees(math.atan2(2 * (w * z - x * y), w * w - x * x + y * y - z * z))
        pitch_deg = math.degrees(math.atan2(2 * (w * y - x * z), w * w - x * x - y * y + z * z))
        self._stabilised = bool(flags & mav.GIMBAL_DEVICE_FLAGS_PITCH_LOCK)
        time_s = self._gimbal_clock.time_of(status.time_boot_ms, now_s)
        return Reading(time_s, wrap_deg(yaw_deg - self._frame_yaw_deg(status, flags)), pitch_deg)

    def _frame_yaw_deg(self, status: Message, flags: int) -> float:
        """What to take off the reported yaw to have it from the vehicle's nose."""
        if flags & mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME:
            return 0.0
        if flags & mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME:
            return math.degrees(status.delta_yaw) if math.isfinite(status.delta_yaw) else self._heading_deg
        return self._heading_deg if flags & mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK else 0.0

    def _vehicle(self, attitude: Message, now_s: float) -> Carrier:
        self._heading_deg, pitch_deg, roll_deg = map(math.degrees, (attitude.yaw, attitude.pitch, attitude.roll))
        felt = (0.0, 0.0) if self._stabilised else (pitch_deg, roll_deg)
        time_s = self._vehicle_clock.time_of(attitude.time_boot_ms, now_s)
        return Carrier(time_s, self._heading_deg, *felt, *self._place, pitch_deg, roll_deg)
