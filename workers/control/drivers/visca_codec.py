"""VISCA's bytes, bare and in Sony's framing."""

import re
import struct

SONY_PORT = 52381
SONY_COMMAND, SONY_INQUIRY, SONY_REPLY, SONY_CONTROL, SONY_CONTROL_REPLY = 0x0100, 0x0110, 0x0111, 0x0200, 0x0201
SONY_RESET = b"\x01"
SONY_BAD_SEQUENCE = b"\x0f\x01"

# Bodies: what lies between the address byte and the closing FF.
DRIVE = b"\x01\x06\x01"
ZOOM = b"\x01\x04\x07"
FOCUS_MODE = b"\x01\x04\x38"
ASK_TURN = b"\x09\x06\x12"
ASK_ZOOM = b"\x09\x04\x47"
ASSIGN_ADDRESSES = b"\x30\x01"
CLEAR = b"\x01\x00\x01"
BROADCAST = 8

ACK, DONE, ERROR, CANCEL = 0x40, 0x50, 0x60, 0x20
BAD_SYNTAX, BUFFER_FULL, CANCELLED, NOTHING_TO_CANCEL = 0x02, 0x03, 0x04, 0x05

_LONGEST = 16
_MESSAGE = re.compile(rb"[\x80-\xfe][\x00-\x7f]{1,14}\xff")
_SONY_HEADER = struct.Struct(">HHI")


def message(camera: int, body: bytes) -> bytes:
    return bytes([0x80 | camera, *body, 0xFF])


def reply(camera: int, body: bytes) -> bytes:
    return bytes([0x80 | camera << 4, *body, 0xFF])


def drive(pan: int, tilt: int) -> bytes:
    across = 3 if pan == 0 else 2 if pan > 0 else 1
    upward = 3 if tilt == 0 else 1 if tilt > 0 else 2
    return DRIVE + bytes([max(1, abs(pan)), max(1, abs(tilt)), across, upward])


def zoom(step: int) -> bytes:
    return ZOOM + bytes([0 if step == 0 else (0x20 if step > 0 else 0x30) + abs(step) - 1])


def focus(locked: bool) -> bytes:
    return FOCUS_MODE + (b"\x03" if locked else b"\x02")


def to_nibbles(value: int, count: int = 4) -> bytes:
    return bytes(value >> 4 * place & 0xF for place in reversed(range(count)))


def from_nibbles(nibbles: bytes) -> int:
    """Two's complement."""
    value = sum(nibble << 4 * place for place, nibble in enumerate(reversed(nibbles)))
    return value - (1 << 4 * len(nibbles)) if nibbles[0] & 8 else value


def sony_wrap(kind: int, sequence: int, payload: bytes) -> bytes:
    return _SONY_HEADER.pack(kind, len(payload), sequence & 0xFFFFFFFF) + payload


def sony_unwrap(datagram: bytes) -> tuple[int, int, bytes] | None:
    """Kind, sequence number and payload."""
    if len(datagram) <= _SONY_HEADER.size:
        return None
    kind, _, sequence = _SONY_HEADER.unpack_from(datagram)
    return kind, sequence, datagram[_SONY_HEADER.size :]


class ViscaSplitter:
    """Finds whole messages in a stream. Only their first and last bytes have the top bit set, so noise falls away."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        data = self._rest + data
        self._rest = data.rpartition(b"\xff")[2][-_LONGEST:]
        return _MESSAGE.findall(data)
