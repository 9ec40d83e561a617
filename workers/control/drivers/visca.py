"""VISCA over serial, raw UDP and TCP, and in Sony's framing."""

import math
from typing import Annotated

from msgspec import Meta

from workers.control.drivers import visca_codec as codec
from workers.control.drivers.connection import Baud, Connection, Heard, Miss, Options
from workers.control.drivers.inquiries import Inquiries
from workers.control.drivers.links import PacedLink, UdpLink, open_link, transport_of
from workers.control.drivers.schedule import TURN, Order
from workers.model.address import Address
from workers.model.driver import Capabilities, Reading
from workers.model.geometry import clamp

_FIRST_ACK_S = 0.1
_LEAST_WAIT_S, _LONGEST_WAIT_S = 0.06, 0.3
_PATIENCE = 3  # after this many replies fail to come in a row, they are no longer waited for
_BLIND_INTERVAL_S = 0.05  # between commands to a camera that acknowledges none
_SOCKET_S = 0.15  # a socket whose completion has not come by then is taken as free
_STARVED_S = 0.1
_SOCKETS = (1, 2)
_ZOOM_STEPS = 8


class ViscaOptions(Options, frozen=True):
    baud: Baud = 9600
    address: Annotated[int, Meta(ge=1, le=7)] = 1
    pan_steps: Annotated[int, Meta(ge=1, le=127)] = 0x18
    tilt_steps: Annotated[int, Meta(ge=1, le=127)] = 0x14
    counts_per_degree: Annotated[float, Meta(ge=1, le=10_000)] = 14.4
    pan_counts_left: bool = False
    zoom_end: Annotated[int, Meta(ge=1, le=0xFFFF)] = 0x4000


class Visca(Connection[ViscaOptions]):
    """One unacknowledged command at a time, and none while both of the camera's sockets are busy."""

    OPTIONS = ViscaOptions

    def __init__(self, address: Address, options: ViscaOptions, handover: str) -> None:
        super().__init__(address, options, handover)
        self._sony = transport_of(address) == "sony"
        link = UdpLink(address.host, address.port, codec.SONY_PORT) if self._sony else open_link(address, options.baud)
        self._wire = PacedLink(link, address, options.baud)
        self._splitter = codec.ViscaSplitter()
        self._inquiries = Inquiries({codec.ASK_TURN: 0.05, codec.ASK_ZOOM: 0.1})
        self._sequence = 0
        self._greeted = False
        self._unacknowledged: list[Order | None] = []  # None stands for a focus command
        self._commanded_s = -math.inf
        self._ack_s = _FIRST_ACK_S  # how long its slower acknowledgements take
        self._acks_missed = self._completions_missed = 0
        self._busy_s: dict[int, float] = {}  # since when each socket has been in use
        self._focus: bool | None = None

    @staticmethod
    def capabilities(options: ViscaOptions) -> Capabilities:
        interval_s = options.interval_ms / 1000
        return Capabilities(options.pan_steps, options.tilt_steps, _ZOOM_STEPS, interval_s, feedback=True, focus=True)

    def lock_focus(self, locked: bool) -> None:
        self._focus = locked

    def ready(self, now_s: float) -> bool:
        if self._acks_missed >= _PATIENCE:
            free = now_s - self._commanded_s >= _BLIND_INTERVAL_S - 1e-6
        else:
            free = not self._unacknowledged and (len(self._busy_s) < 2 or self._completions_missed >= _PATIENCE)
        return free and self._focus is None and self._wire.free(now_s)

    def send(self, order: Order, now_s: float) -> float:
        drive = order.drive
        body = codec.drive(drive.pan, drive.tilt) if order.channel == TURN else codec.zoom(drive.zoom)
        return self._command(body, order, now_s)

    def tend(self, now_s: float) -> None:
        engaged = not self._wire.free(now_s) or (bool(self._unacknowledged) and self._acks_missed < _PATIENCE)
        if self._focus is not None and not engaged:
            self._command(codec.focus(self._focus), None, now_s)
            self._focus = None
        elif question := self._inquiries.due(now_s, _STARVED_S if engaged else 0.0):
            self._inquiries.asked(question, self._write(question, now_s, codec.SONY_INQUIRY))

    def receive(self, now_s: float, looked_s: float) -> list[Heard]:
        heard: list[Heard] = []
        for data in self._wire.link.read():
            for reply in self._splitter.feed(self._unwrap(data, now_s)):
                if reply[0] == codec.reply(self.options.address, b"")[0]:
                    self.heard_s = now_s
                    heard += self._take(reply[1:-1], now_s, looked_s)
        return heard + self._give_up_waiting(now_s)

    def close(self) -> None:
        self._wire.link.close()

    def _command(self, body: bytes, order: Order | None, now_s: float) -> float:
        self._commanded_s = now_s
        self._unacknowledged = [*self._unacknowledged[-3:], order]
        return self._write(body, now_s)

    def _write(self, body: bytes, now_s: float, kind: int = codec.SONY_COMMAND) -> float:
        if not self._greeted:
            self._greet(now_s)
        data = codec.message(self.options.address, body)
        if self._sony:
            self._sequence += 1
            data = codec.sony_wrap(kind, self._sequence, data)
        return self._wire.write(data, now_s)

    def _greet(self, now_s: float) -> None:
        self._greeted = True
        if self._sony:
            self._sequence = 1
            self._wire.write(codec.sony_wrap(codec.SONY_CONTROL, self._sequence, codec.SONY_RESET), now_s)
        elif self._wire.byte_s:
            for body in (codec.ASSIGN_ADDRESSES, codec.CLEAR):
                self._wire.write(codec.message(codec.BROADCAST, body), now_s)

    def _unwrap(self, data: bytes, now_s: float) -> bytes:
        if not self._sony:
            return data
        kind, _, payload = codec.sony_unwrap(data) or (0, 0, b"")
        if kind not in (codec.SONY_CONTROL, codec.SONY_CONTROL_REPLY):
            return payload
        self.heard_s = now_s
        if payload == codec.SONY_BAD_SEQUENCE:
            self._greeted = False
        return b""

    def _take(self, body: bytes, now_s: float, looked_s: float) -> list[Heard]:
        kind, socket, rest = body[0] & 0xF0, body[0] & 0x0F, body[1:]
        if kind == codec.DONE and rest:
            return self._reading(rest, now_s, looked_s)
        if kind == codec.ACK and socket in _SOCKETS:
            self._busy_s[socket] = now_s
        if kind == codec.ACK or (kind == codec.DONE and socket not in self._busy_s):
            self._answered(now_s)  # some cameras send the completion alone
        elif kind in (codec.DONE, codec.ERROR) and self._busy_s.pop(socket, None) is not None:
            self._completions_missed = 0
        elif kind == codec.ERROR and rest and rest[0] not in (codec.CANCELLED, codec.NOTHING_TO_CANCEL):
            return self._refusal(rest[0], now_s)
        return []

    def _answered(self, now_s: float) -> Order | None:
        if not self._unacknowledged:
            return None
        self._acks_missed, self._ack_s = 0, max(now_s - self._commanded_s, 0.8 * self._ack_s)
        return self._unacknowledged.pop(0)

    def _refusal(self, code: int, now_s: float) -> list[Heard]:
        if code != codec.BUFFER_FULL and (self._inquiries.awaiting(now_s) or not self._unacknowledged):
            self._inquiries.refused()
            return []
        order = self._answered(now_s)
        full = code == codec.BUFFER_FULL
        if order is None or (order.stops and not full and order.drive == order.before):
            return []  # a camera in standby, or one with no zoom, refuses even a needless stop
        if order.stops and full:
            for socket in _SOCKETS:
                self._write(bytes([codec.CANCEL | socket]), now_s)
            self._busy_s.clear()
        return [Miss(order, refused=True)]

    def _reading(self, nibbles: bytes, now_s: float, looked_s: float) -> list[Heard]:
        # Some heads give pan in five nibbles, and some tilt as well.
        question = codec.ASK_ZOOM if len(nibbles) == 4 else codec.ASK_TURN if 8 <= len(nibbles) <= 10 else None
        if question is None or max(nibbles) > 0xF:
            return []
        time_s = self._inquiries.answered(question, now_s, looked_s, (len(nibbles) + 3) * self._wire.byte_s)
        if time_s is None:
            return []
        self.talkative = True
        if question == codec.ASK_ZOOM:
            return [Reading(time_s, zoom=min(1.0, codec.from_nibbles(b"\0" + nibbles) / self.options.zoom_end))]
        parts = nibbles[: -(len(nibbles) // 2)], nibbles[-(len(nibbles) // 2) :]
        pan, tilt = (codec.from_nibbles(part) / self.options.counts_per_degree for part in parts)
        return [Reading(time_s, -pan if self.options.pan_counts_left else pan, tilt)]

    def _give_up_waiting(self, now_s: float) -> list[Heard]:
        for socket in [socket for socket, since_s in self._busy_s.items() if now_s - since_s > _SOCKET_S]:
            del self._busy_s[socket]
            self._completions_missed += 1
        wait_s = clamp(1.5 * self._ack_s, _LEAST_WAIT_S, _LONGEST_WAIT_S)
        if not self._unacknowledged or now_s - self._commanded_s < wait_s:
            return []
        lost, self._unacknowledged = self._unacknowledged, []
        self._acks_missed, self._ack_s = self._acks_missed + 1, wait_s
        return [Miss(order, refused=False) for order in lost if order and self._acks_missed < _PATIENCE]
