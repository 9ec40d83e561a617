"""An autopilot's gimbal manager, with a camera beside it.

It has the harder habit of each real autopilot: it obeys only the station in control, and its rates never time out.
"""

import math

from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.mavlink.protocol import STEP_DPS, MavlinkOptions
from workers.control.drivers.mavlink.wire import Codec, Message, Node, sender_of
from workers.simulation.emulators.base import Device, EmulatedMotors, Habit

AUTOPILOT, CAMERA, GIMBAL = (1, 1), (1, mav.MAV_COMP_ID_CAMERA), 1
_NOBODY = (0, 0)
_RELEASE = -3
_PX4_CYCLES_HZ = 50
_LOCKS = mav.GIMBAL_DEVICE_FLAGS_ROLL_LOCK | mav.GIMBAL_DEVICE_FLAGS_PITCH_LOCK | mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK
_LIMITS = (0.0, 0.0, -math.pi / 2, math.pi / 2, -math.pi, math.pi)  # roll, pitch and yaw
_HAS_AXES = mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_PITCH_AXIS | mav.GIMBAL_MANAGER_CAP_FLAGS_HAS_YAW_AXIS
_CAMERA_MESSAGES = (mav.MAVLINK_MSG_ID_CAMERA_SETTINGS, mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION)


class GimbalManager(Device):
    def __init__(self, motors: EmulatedMotors, options: MavlinkOptions) -> None:
        self.holder: Node = _NOBODY
        self.stream_type = mav.VIDEO_STREAM_TYPE_RTSP
        self._motors = motors
        self._codecs = {node: Codec(node) for node in (AUTOPILOT, CAMERA)}
        self._periods_s = {
            mav.MAVLINK_MSG_ID_HEARTBEAT: 1.0,
            mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS: 1.0,
            mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: 0.2,
        }
        self._due_s: dict[int, float] = {}
        self._callers: set[Node] = set()

    def receive(self, data: bytes, now_s: float) -> list[bytes]:
        replies = []
        for message in self._codecs[AUTOPILOT].feed(data):
            match message.get_type():
                case "HEARTBEAT" if sender_of(message) not in self._callers:
                    self._callers.add(sender_of(message))
                    self._due_s.clear()
                case "GIMBAL_MANAGER_SET_ATTITUDE" if sender_of(message) == self.holder:
                    self._turn(message, now_s)
                case "COMMAND_LONG":
                    replies += self._command(message, now_s)
        return replies

    def speak(self, now_s: float) -> list[bytes]:
        outbox = []
        for number, period_s in self._periods_s.items():
            if now_s + 1e-6 >= self._due_s.get(number, -math.inf):
                self._due_s[number] = now_s + period_s
                outbox += self._report(number, now_s)
        return outbox

    def _turn(self, setpoint: Message, now_s: float) -> None:
        rates = {"pan": setpoint.angular_velocity_z, "tilt": setpoint.angular_velocity_y}
        levels = setpoint.flags & mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK and self._motors.has(Habit.PX4_SERVOS)
        if levels and (carrier := self._motors.head.carrier(now_s)):
            rates["tilt"] -= math.radians(carrier.pitch_deg) * _PX4_CYCLES_HZ
        steps = {axis: round(math.degrees(rate) / STEP_DPS) for axis, rate in rates.items() if math.isfinite(rate)}
        self._motors.move(now_s, **steps)

    def _command(self, order: Message, now_s: float) -> list[bytes]:
        node = CAMERA if order.target_component == CAMERA[1] else AUTOPILOT
        first, second = (value if math.isfinite(value) else 0.0 for value in (order.param1, order.param2))
        reports: list[bytes] = []
        match order.command:
            case mav.MAV_CMD_REQUEST_MESSAGE if (first in _CAMERA_MESSAGES) == (node == CAMERA):
                done = bool(reports := self._report(int(first), now_s))
            case mav.MAV_CMD_SET_MESSAGE_INTERVAL:
                if done := second > 0 and self._compose(int(first), now_s) is not None:
                    self._periods_s[int(first)] = second / 1e6
            case mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE:
                if first >= 0 or (first == _RELEASE and sender_of(order) == self.holder):
                    self.holder = _NOBODY if first < 0 else (int(first) % 256, int(second) % 256)
                done, reports = True, self._report(mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS, now_s)
            case mav.MAV_CMD_SET_CAMERA_ZOOM if node == CAMERA and first == mav.ZOOM_TYPE_CONTINUOUS:
                done = self._motors.move(now_s, zoom=(second > 0) - (second < 0))
            case _:
                done = False
        result = mav.MAV_RESULT_ACCEPTED if done else mav.MAV_RESULT_UNSUPPORTED
        acknowledgement = mav.MAVLink_command_ack_message(order.command, result, 0, 0, *sender_of(order))
        return [self._codecs[node].pack(acknowledgement), *reports]

    def _report(self, number: int, now_s: float) -> list[bytes]:
        if number == mav.MAVLINK_MSG_ID_HEARTBEAT:
            kinds = {
                AUTOPILOT: (
                    mav.MAV_TYPE_GROUND_ROVER,
                    mav.MAV_AUTOPILOT_PX4 if self._motors.has(Habit.PX4_SERVOS) else 0,
                ),
                CAMERA: (mav.MAV_TYPE_CAMERA, mav.MAV_AUTOPILOT_INVALID),
            }
            beats = {
                node: mav.MAVLink_heartbeat_message(*kind, 0, 0, mav.MAV_STATE_ACTIVE, 3)
                for node, kind in kinds.items()
            }
            return [self._codecs[node].pack(beat) for node, beat in beats.items()]
        message = self._compose(number, now_s)
        return [self._codecs[CAMERA if number in _CAMERA_MESSAGES else AUTOPILOT].pack(message)] if message else []

    def _compose(self, number: int, now_s: float) -> Message | None:
        boot_ms = round(1000 * now_s) % 2**32
        pan_deg, tilt_deg, zoom = self._motors.position(now_s)
        carrier = self._motors.head.carrier(now_s)
        match number:
            case mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_INFORMATION:
                return mav.MAVLink_gimbal_manager_information_message(boot_ms, _HAS_AXES, GIMBAL, *_LIMITS)
            case mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_INFORMATION:
                names = b"Evader", b"Emulator", b""
                return mav.MAVLink_gimbal_device_information_message(boot_ms, *names, 0, 0, 0, 0, 0, *_LIMITS, GIMBAL)
            case mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS:
                return mav.MAVLink_gimbal_manager_status_message(boot_ms, 0, GIMBAL, *self.holder, *_NOBODY)
            case mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS:
                # The head is not stabilised, and its angles are from its carrier's body, whatever the flags say.
                flags = _LOCKS if self._motors.has(Habit.PX4_SERVOS) else mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME
                attitude = flags, _quaternion(pan_deg, tilt_deg)
                unknown = [math.nan] * 3
                return mav.MAVLink_gimbal_device_attitude_status_message(
                    0, 0, boot_ms, *attitude, *unknown, 0, math.nan, math.nan, GIMBAL
                )
            case mav.MAVLINK_MSG_ID_CAMERA_SETTINGS:
                return mav.MAVLink_camera_settings_message(boot_ms, mav.CAMERA_MODE_VIDEO, 100 * zoom, math.nan)
            case mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION if self.stream:
                return mav.MAVLink_video_stream_information_message(
                    1, 1, self.stream_type, *[0] * 7, b"", self.stream.encode()
                )
            case mav.MAVLINK_MSG_ID_ATTITUDE if carrier:
                angles = map(math.radians, (carrier.roll_deg, carrier.pitch_deg, carrier.yaw_deg))
                return mav.MAVLink_attitude_message(boot_ms, *angles, 0, 0, 0)
            case mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT if carrier:
                latitude, longitude = (round(1e7 * (deg or 0)) for deg in (carrier.latitude_deg, carrier.longitude_deg))
                altitude_mm = round(1000 * (carrier.altitude_m or 0))
                return mav.MAVLink_global_position_int_message(boot_ms, latitude, longitude, altitude_mm, *[0] * 5)
        return None


def _quaternion(pan_deg: float, tilt_deg: float) -> list[float]:
    yaw, pitch = math.radians(pan_deg) / 2, math.radians(tilt_deg) / 2
    cos, sin = math.cos(pitch), math.sin(pitch)
    return [math.cos(yaw) * cos, -math.sin(yaw) * sin, math.cos(yaw) * sin, math.sin(yaw) * cos]
