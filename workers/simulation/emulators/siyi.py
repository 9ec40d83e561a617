"""A SIYI gimbal that never times out."""

import struct

from workers.control.drivers import siyi
from workers.model.geometry import wrap_deg
from workers.simulation.emulators.base import Device, EmulatedMotors

_ASK_VERSION = 0x01  # other clients use it as a sign of life
_FOLLOW_MODE, _UPRIGHT = 1, 1


class SiyiGimbal(Device):
    def __init__(self, motors: EmulatedMotors, options: siyi.SiyiOptions) -> None:
        self.upside_down = False
        self._motors, self._options = motors, options
        self._sequence = 0

    def receive(self, data: bytes, now_s: float) -> list[bytes]:
        replies = []
        for command, content in siyi.frames_in(data):
            if (answer := self._answer(command, content, now_s)) is not None:
                self._sequence += 1
                replies.append(siyi.frame(command, answer, self._sequence, siyi.REPLY))
        return replies

    def _answer(self, command: int, content: bytes, now_s: float) -> bytes | None:
        pan_deg, tilt_deg, zoom = self._motors.position(now_s)
        tenths = round(10 * self._options.top_zoom**zoom)
        match command, struct.unpack(f"{len(content)}b", content):
            case siyi.RATE, (pan, tilt):
                return b"\x01" if self._motors.move(now_s, pan=pan, tilt=tilt) else None
            case siyi.ZOOM, (-1 | 0 | 1 as step,):
                return struct.pack("<H", tenths) if self._motors.move(now_s, zoom=step) else None
            case number, _ if number == _ASK_VERSION:
                return struct.pack("<3I", 1, 1, 1)
            case siyi.ASK_ZOOM, _:
                return bytes(part % 256 for part in divmod(tenths, 10))
            case siyi.ASK_MOUNTING, _:
                return bytes([0, 0, 0, 0, _FOLLOW_MODE, siyi.UPSIDE_DOWN if self.upside_down else _UPRIGHT, 0])
            case siyi.ASK_ATTITUDE, _:
                yaw, pitch = (pan_deg, 180 - tilt_deg) if self.upside_down else (-pan_deg, tilt_deg)
                pan_dps, tilt_dps, _ = self._motors.head.rates(now_s)
                values = wrap_deg(yaw), wrap_deg(pitch), 0, -pan_dps, tilt_dps, 0
                return struct.pack("<6h", *(round(10 * value) for value in values))
        return None
