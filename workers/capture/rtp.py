"""Video that is simply sent to a port, as a drone's downlink sends it: RTP or MPEG-TS, on UDP."""

import ipaddress
import re
import socket
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from workers.capture.faults import VideoFault
from workers.model.errors import BadInput

LISTEN_S = 2.5
MOST_SDP_BYTES = 16_384  # FFmpeg reads no more
_SAMPLED = 8
_FIXED_TYPES = {26: "JPEG", 32: "MPV", 33: "MP2T"}  # RFC 3551
_RTCP_TYPES = range(72, 77)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_multicast(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_multicast
    except ValueError:
        return False


def nothing_arrives() -> VideoFault:
    advice = (
        "Have the camera send RTP (H.264 or H.265) or MPEG-TS to this computer and port, and let it through the "
        "firewall. A loopback address takes video only from this computer; 0.0.0.0 takes it from any."
    )
    return VideoFault("nothing arrives on that port", advice)


def read_sdp(path: Path) -> tuple[str, str]:
    """The description in a file, and the host that it names."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MOST_SDP_BYTES)
    except FileNotFoundError:
        raise BadInput(f"{path} does not exist.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    host = re.search(r"(?m)^\s*c=IN IP[46] ([^\s/]+)", text)
    if not host or not re.search(r"(?m)^\s*m=video [1-9]\d* RTP/", text):
        raise BadInput(f"{path} describes no video: it needs lines such as c=IN IP4 HOST and m=video PORT RTP/AVP 96.")
    return text, host[1]


def describe_arrivals(host: str, port: int) -> str | None:
    """Listens for a moment, and writes the description that FFmpeg needs. None if what arrives is not RTP."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM) as listener:
        listener.bind((host if is_loopback(host) else "", port))
        listener.settimeout(LISTEN_S)
        datagrams = list(islice(_arrivals(listener), _SAMPLED))
        local = listener.getsockname()[0]
    if not datagrams:
        raise nothing_arrives()
    if any(len(datagram) < 12 or datagram[0] >> 6 != 2 for datagram in datagrams):
        return None
    kind = datagrams[0][1] & 0x7F
    codec = _FIXED_TYPES.get(kind) or codec_of([_payload(each) for each in datagrams if each[1] & 0x7F == kind])
    place = f"IN IP{6 if family == socket.AF_INET6 else 4} {local}"
    return f"v=0\nc={place}\nm=video {port} RTP/AVP {kind}\na=rtpmap:{kind} {codec}/90000\n"


def _arrivals(listener: socket.socket) -> Iterator[bytes]:
    with suppress(TimeoutError):
        while True:
            datagram = listener.recv(1 << 16)
            if not (len(datagram) > 1 and datagram[0] >> 6 == 2 and datagram[1] & 0x7F in _RTCP_TYPES):
                yield datagram


def _payload(datagram: bytes) -> bytes:
    start = 12 + 4 * (datagram[0] & 0x0F)
    if datagram[0] & 0x10 and len(datagram) >= start + 4:  # a header extension
        start += 4 + 4 * struct.unpack_from(">H", datagram, start + 2)[0]
    return datagram[start:]


def codec_of(payloads: Sequence[bytes]) -> str:
    """A dynamic payload type names no codec, so it is told by the first bytes (RFC 6184 and RFC 7798)."""
    if all(len(each) > 1 and each[0] < 0x80 for each in payloads):
        # H.265 has a header of two bytes: the type, a layer that is always 0, and a temporal id from 1 to 7.
        if all(each[0] & 1 == 0 and each[0] >> 1 <= 49 and 1 <= each[1] <= 7 for each in payloads):
            return "H265"
        if all(each[0] & 0x1F in (1, 5, 6, 7, 8, 9, 12, 24, 28) for each in payloads):
            return "H264"
    raise VideoFault("RTP arrives, but it holds neither H.264 nor H.265", "Give the sender's .sdp file as the source.")
