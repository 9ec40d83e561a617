"""MAVLink's bytes. Every one that Evader sends passes `MavlinkWire.write`, which lets nothing move a vehicle."""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.links import Link

Message = Any  # pymavlink makes a class for each
Node = tuple[int, int]  # system and component

_MESSAGES = {
    mav.MAVLINK_MSG_ID_HEARTBEAT,
    mav.MAVLINK_MSG_ID_COMMAND_LONG,
    mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_SET_ATTITUDE,
}
_COMMANDS = {mav.MAV_CMD_SET_CAMERA_ZOOM, mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE}
_REQUESTS = {mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAV_CMD_REQUEST_MESSAGE}
_TELEMETRY = {
    mav.MAVLINK_MSG_ID_ATTITUDE,
    mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT,
    mav.MAVLINK_MSG_ID_CAMERA_SETTINGS,
    mav.MAVLINK_MSG_ID_VIDEO_STREAM_INFORMATION,
    mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_INFORMATION,
    mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS,
    mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS,
}
_LEVELLED = mav.GIMBAL_MANAGER_FLAGS_ROLL_LOCK | mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK
_RELEASE = -3


class Forbidden(Exception):
    """Evader was about to send something that is not for a camera or gimbal."""


def allowed(message: Message) -> bool:
    match message.get_msgId():
        case mav.MAVLINK_MSG_ID_COMMAND_LONG:
            return message.command in _COMMANDS or (message.command in _REQUESTS and message.param1 in _TELEMETRY)
        case mav.MAVLINK_MSG_ID_HEARTBEAT:
            return message.type != mav.MAV_TYPE_GCS
        case other:
            return other in _MESSAGES


def sender_of(message: Message) -> Node:
    return message.get_srcSystem(), message.get_srcComponent()


def heartbeat() -> Message:
    """Not a ground station's: that kind feeds the vehicle's link-loss failsafe."""
    return mav.MAVLink_heartbeat_message(mav.MAV_TYPE_GENERIC, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE, 3)


def command(target: Node, number: int, parameters: Iterable[float], confirmation: int = 0) -> Message:
    return mav.MAVLink_command_long_message(*target, number, confirmation, *[*parameters, *[0] * 7][:7])


def rates(manager: Node, device: int, pan_dps: float, tilt_dps: float, levelled: bool = True) -> Message:
    """No attitude, and a roll rate of zero: the one form that both ArduPilot and PX4 obey."""
    flags = _LEVELLED if levelled else 0
    turning = 0.0, math.radians(tilt_dps), math.radians(pan_dps)
    return mav.MAVLink_gimbal_manager_set_attitude_message(*manager, flags, device, [math.nan] * 4, *turning)


def configure(manager: Node, device: int, holders: Iterable[int], confirmation: int = 0) -> Message:
    parameters = *holders, math.nan, math.nan, device
    return command(manager, mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE, parameters, confirmation)


def release(manager: Node, device: int) -> Message:
    return configure(manager, device, [_RELEASE] * 4)


class Codec:
    """One node's numbering of what it sends, and its place in the stream that it reads."""

    def __init__(self, node: Node, sequence: int = 0) -> None:
        self._mavlink = mav.MAVLink(None, *node)
        self._mavlink.robust_parsing = True
        self._mavlink.seq = sequence

    def pack(self, message: Message) -> bytes:
        data = bytes(message.pack(self._mavlink))
        self._mavlink.seq = (self._mavlink.seq + 1) % 256
        return data

    def feed(self, data: bytes) -> list[Message]:
        messages: list[Message] = []
        while True:
            # Even robust parsing raises for unknown header flags, after it has skipped the message.
            with contextlib.suppress(mav.MAVError):
                fresh, data = data, b""
                if (message := self._mavlink.parse_char(fresh)) is None:
                    return messages
                if message.get_msgId() >= 0:
                    messages.append(message)


class MavlinkWire:
    def __init__(self, link: Link, node: Node) -> None:
        self.node = node
        self._link = link
        self._codec = Codec(node)

    def write(self, message: Message) -> None:
        if not allowed(message):
            raise Forbidden(str(message))
        self._link.write(self._codec.pack(message))

    def read(self) -> list[Message]:
        return [message for data in self._link.read() for message in self._codec.feed(data)]

    def close(self) -> None:
        self._link.close()
