"""Pelco-D over a serial line, or over TCP to a serial bridge."""

from typing import Annotated

from msgspec import Meta

from workers.control.drivers.connection import Baud, Connection, Heard, Options
from workers.control.drivers.inquiries import Inquiries
from workers.control.drivers.links import PacedLink, open_link
from workers.control.drivers.schedule import EVERYTHING, Order
from workers.model.address import Address
from workers.model.driver import Capabilities, Drive, Reading
from workers.model.geometry import wrap_deg

FRAME_BYTES = 7
TOP_SPEED = 0x3F  # above it lies "turbo", on which makers disagree
DIRECTIONS = {"pan": (0x02, 0x04), "tilt": (0x08, 0x10), "zoom": (0x20, 0x40)}  # the bits for positive and negative
ASK_PAN, ASK_TILT, ASK_ZOOM = 0x51, 0x53, 0x55
ANSWER = 8  # added to the question's code
FULL_TURN = 36_000


class PelcoOptions(Options, frozen=True):
    baud: Baud = 2400
    address: Annotated[int, Meta(ge=0, le=255)] = 1
    tilt_counts_up: bool = False
    zoom_end: Annotated[int, Meta(ge=1, le=0xFFFF)] = 0xFFFF
    ask: bool = True


def frame(camera: int, command: int, value: int = 0) -> bytes:
    body = bytes([camera, 0, command, *value.to_bytes(2)])
    return bytes([0xFF, *body, sum(body) % 256])


def move(camera: int, drive: Drive) -> bytes:
    bits = sum(pair[step < 0] for axis, pair in DIRECTIONS.items() if (step := getattr(drive, axis)))
    return frame(camera, bits, abs(drive.pan) << 8 | abs(drive.tilt))


class PelcoSplitter:
    """Finds one camera's frames by their checksum, since FF also occurs as data."""

    def __init__(self, camera: int) -> None:
        self._start = bytes([0xFF, camera])
        self._rest = b""

    def feed(self, data: bytes) -> list[tuple[int, int]]:
        """The command and value of each."""
        data, frames, at = self._rest + data, [], 0
        while 0 <= (start := data.find(self._start, at)) <= len(data) - FRAME_BYTES:
            *body, checksum = data[start + 1 : start + FRAME_BYTES]
            whole = sum(body) % 256 == checksum
            if whole:
                frames.append((body[2], int.from_bytes(body[3:])))
            at = start + (FRAME_BYTES if whole else 1)
        self._rest = data[at:][1 - FRAME_BYTES :]
        return frames


class Pelco(Connection[PelcoOptions]):
    """The line is half duplex, so nothing but a stop is sent while an answer is on its way."""

    OPTIONS = PelcoOptions
    CHANNELS = (EVERYTHING,)

    def __init__(self, address: Address, options: PelcoOptions, handover: str) -> None:
        super().__init__(address, options, handover)
        self._wire = PacedLink(open_link(address, options.baud), address, options.baud)
        self._frame_s = FRAME_BYTES * self._wire.byte_s
        self._splitter = PelcoSplitter(options.address)
        period_s = max(0.1, 16 * self._frame_s)  # inquiries then take about a third of a slow line
        self._inquiries = Inquiries({ASK_PAN: period_s, ASK_TILT: period_s, ASK_ZOOM: 2 * period_s})

    @staticmethod
    def capabilities(options: PelcoOptions) -> Capabilities:
        return Capabilities(TOP_SPEED, TOP_SPEED, 1, options.interval_ms / 1000, feedback=options.ask)

    def ready(self, now_s: float) -> bool:
        return self._wire.free(now_s) and not self._inquiries.awaiting(now_s)

    def send(self, order: Order, now_s: float) -> float:
        return self._wire.write(move(self.options.address, order.drive), now_s)

    def tend(self, now_s: float) -> None:
        if self.options.ask and self._wire.idle(now_s) and (question := self._inquiries.due(now_s)):
            self._inquiries.asked(question, self._wire.write(frame(self.options.address, question), now_s))

    def receive(self, now_s: float, looked_s: float) -> list[Heard]:
        heard: list[Heard] = []
        for command, value in self._splitter.feed(b"".join(self._wire.link.read())):
            # Many RS-485 adapters echo what is sent; that is no sign of a camera.
            if (question := command - ANSWER) in (ASK_PAN, ASK_TILT, ASK_ZOOM):
                self.heard_s, self.talkative = now_s, True
                time_s = self._inquiries.answered(question, now_s, looked_s, self._frame_s)
                if time_s is not None and (question == ASK_ZOOM or value <= FULL_TURN):
                    heard.append(self._reading(question, value, time_s))
        return heard

    def close(self) -> None:
        self._wire.link.close()

    def _reading(self, question: int, value: int, time_s: float) -> Reading:
        angle_deg = wrap_deg(value / 100)
        if question == ASK_PAN:
            return Reading(time_s, pan_deg=angle_deg)
        if question == ASK_TILT:
            return Reading(time_s, tilt_deg=angle_deg if self.options.tilt_counts_up else -angle_deg)
        return Reading(time_s, zoom=min(1.0, value / self.options.zoom_end))
