"""SIYI's gimbal protocol, over UDP."""

import binascii
import math
import struct
from typing import Annotated

from msgspec import Meta

from workers.control.drivers.connection import Connection, Heard, Obeyed, Options
from workers.control.drivers.inquiries import Inquiries
from workers.control.drivers.links import UdpLink
from workers.control.drivers.schedule import TURN, Order
from workers.model.address import Address
from workers.model.driver import Capabilities, Reading
from workers.model.geometry import clamp, wrap_deg

ZOOM, RATE, ASK_MOUNTING, ASK_ATTITUDE, ASK_ZOOM = 0x05, 0x07, 0x0A, 0x0D, 0x18
REQUEST, REPLY = 1, 2
TOP_RATE = 100
UPSIDE_DOWN = 2

_START = b"\x55\x66"
_HEADER = struct.Struct("<2sBHHB")
_MOUNTING_AT = 5
_LATEST_REPLY_S = 0.3


class SiyiOptions(Options, frozen=True):
    top_zoom: Annotated[float, Meta(gt=1, le=1000)] = 30


def frame(command: int, data: bytes = b"", sequence: int = 0, control: int = REQUEST) -> bytes:
    body = _HEADER.pack(_START, control, len(data), sequence & 0xFFFF, command) + data
    return body + binascii.crc_hqx(body, 0).to_bytes(2, "little")


def frames_in(datagram: bytes) -> list[tuple[int, bytes]]:
    """The command and data of each whole frame."""
    frames, at = [], 0
    while 0 <= (start := datagram.find(_START, at)) <= len(datagram) - _HEADER.size:
        _, control, length, sequence, command = _HEADER.unpack_from(datagram, start)
        data = datagram[start + _HEADER.size :][:length]
        whole = frame(command, data, sequence, control)
        if datagram.startswith(whole, start):
            frames.append((command, data))
            at = start + len(whole)
        else:
            at = start + 1
    return frames


class Siyi(Connection[SiyiOptions]):
    OPTIONS = SiyiOptions

    def __init__(self, address: Address, options: SiyiOptions, handover: str) -> None:
        super().__init__(address, options, handover)
        self._link = UdpLink(address.host, address.port)
        self._inquiries = Inquiries({ASK_MOUNTING: 2.0, ASK_ATTITUDE: 0.04, ASK_ZOOM: 0.1})
        self._sequence = 0
        self._upside_down = False
        self._zooms: list[tuple[float, Order]] = []  # sent then, and not yet answered

    @staticmethod
    def capabilities(options: SiyiOptions) -> Capabilities:
        return Capabilities(TOP_RATE, TOP_RATE, 1, options.interval_ms / 1000, feedback=True)

    def ready(self, now_s: float) -> bool:
        return True

    def send(self, order: Order, now_s: float) -> float:
        if order.channel == TURN:
            self._write(RATE, struct.pack("bb", order.drive.pan, order.drive.tilt))
        else:
            self._write(ZOOM, struct.pack("b", order.drive.zoom))
            self._zooms = [*(sent for sent in self._zooms if now_s - sent[0] < _LATEST_REPLY_S), (now_s, order)]
        return now_s

    def tend(self, now_s: float) -> None:
        if question := self._inquiries.due(now_s):
            self._write(question)
            self._inquiries.asked(question, now_s)

    def receive(self, now_s: float, looked_s: float) -> list[Heard]:
        heard: list[Heard] = []
        for command, data in (each for datagram in self._link.read() for each in frames_in(datagram)):
            self.heard_s = now_s
            if command in (ASK_MOUNTING, ASK_ATTITUDE, ASK_ZOOM):
                self.talkative = True
                time_s = self._inquiries.answered(command, now_s, looked_s)
                heard += [] if time_s is None else self._take(command, data, time_s)
            elif command == ZOOM and self._zooms:
                # Each zoom stop restarts the autofocus. A reply names no order, so it counts for the oldest.
                _, answered = self._zooms.pop(0)
                if answered.stops and all(order.stops for _, order in self._zooms):
                    heard.append(Obeyed(answered))
        return heard

    def close(self) -> None:
        self._link.close()

    def _write(self, command: int, data: bytes = b"") -> None:
        self._link.write(frame(command, data, self._sequence))
        self._sequence += 1

    def _take(self, command: int, data: bytes, time_s: float) -> list[Heard]:
        if command == ASK_ATTITUDE and len(data) >= 4:
            left_deg, up_deg = (tenths / 10 for tenths in struct.unpack_from("<hh", data))
            if self._upside_down:
                left_deg, up_deg = -left_deg, -(up_deg + 180)
            return [Reading(time_s, wrap_deg(-left_deg), wrap_deg(up_deg))]
        if command == ASK_ZOOM and len(data) >= 2:
            # Equal travel multiplies the ratio equally, as the presets' tables assume.
            return [Reading(time_s, zoom=clamp(math.log(max(1, data[0] + data[1] / 10), self.options.top_zoom), 0, 1))]
        if command == ASK_MOUNTING and len(data) > _MOUNTING_AT:
            self._upside_down = data[_MOUNTING_AT] == UPSIDE_DOWN
        return []
