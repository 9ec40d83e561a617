"""What a `--source` names, and how each kind is opened."""

import errno
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from workers.capture import rtp, tls
from workers.capture.clip import Clip
from workers.capture.devices import is_device, open_device, parse_device
from workers.capture.relay import BRIEF_PROBING, relay_program, relayed
from workers.model.address import Address, scheme_of
from workers.model.errors import BadInput
from workers.model.secret import looks_like_address

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtp", "udp", "srt")
# Probing holds packets back, which would make the first picture a second old.
NO_PROBING = {"probesize": "32", "analyzeduration": "0"}
UDP_BUFFER = {"buffer_size": str(4 << 20)}


@dataclass(frozen=True, slots=True)
class Timeouts:
    open_s: float = 20.0  # some relays hold a new viewer until the next keyframe
    read_s: float = 3.0  # between two frames; RTSP takes twice as long to give up
    remark_s: float = 3.0  # before the operator is told what is being waited for


TIMEOUTS = Timeouts()


def is_file(source: str) -> bool:
    return not scheme_of(source.strip()) and not source.isdecimal()


def is_sdp(source: str) -> bool:
    """A file, but one that only describes a live stream."""
    return is_file(source) and source.lower().endswith(".sdp")


def is_clip(source: str) -> bool:
    return is_file(source) and not is_sdp(source)


def check_source(source: str) -> None:
    """Refuse what can never work. An address that does not answer is fine: it is tried for ever."""
    if is_file(source):
        mistyped = looks_like_address(source) or re.match(rf"(?i)\s*({'|'.join(STREAM_SCHEMES)}|usb|sim)[:/]", source)
        if not source.strip() or (mistyped and not Path(source).exists()):
            raise BadInput("The source is neither a file nor an address such as rtsp://HOST/PATH.")
        if is_sdp(source):
            rtp.read_sdp(Path(source))
        else:
            Clip(Path(source)).close()
    elif is_device(source):
        parse_device(source)
    else:
        _check_stream(source)


def _check_stream(source: str) -> None:
    address = Address.parse(source)
    if address.scheme not in STREAM_SCHEMES:
        raise BadInput(f"{address.shown} is no video address. Use {', '.join(STREAM_SCHEMES)}, usb or sim.")
    if address.scheme in ("rtp", "udp", "srt") and not address.port:
        raise BadInput(f"{address.shown} needs a port.")
    if address.scheme == "rtp" and rtp.is_multicast(address.host):
        raise BadInput(f"{address.shown} is multicast, which needs the sender's .sdp file as the source.")
    if tls.split_trust(source)[1] and address.scheme not in tls.TLS_PORTS:
        raise BadInput(f"{address.shown} has no certificate to trust. Use rtsps:// or https://.")
    if address.scheme == "srt":
        relay_program()


@contextmanager
def connector(source: str, timeouts: Timeouts) -> Iterator[Callable[[], InputContainer]]:
    """Gives the call that opens a stream or a device, which may block. What it needs meanwhile ends with the context.

    The errors that it raises may hold the address with its password.
    """
    if is_device(source):
        yield partial(open_device, source)
        return
    if is_sdp(source):
        yield lambda: _open_sdp(*rtp.read_sdp(Path(source)), timeouts)
        return
    address = Address.parse(source)
    url, fingerprint = tls.split_trust(address.scheme + "".join(source.strip().splitlines())[len(address.scheme) :])
    if address.scheme == "srt":
        with relayed(url) as connect:
            yield connect
    elif address.scheme in ("rtp", "udp"):
        yield partial(_open_port, url, address, timeouts)
    elif fingerprint:
        with tls.tunnel_to(address.host, address.port or tls.TLS_PORTS[address.scheme], fingerprint) as tunnel:
            yield partial(_open_through, tunnel, url, timeouts)
    else:
        yield partial(_open_verified, url, address, timeouts)


def _open(
    file: str | io.BytesIO, options: dict[str, str], timeouts: Timeouts, kind: str | None = None
) -> InputContainer:
    return av.open(file, "r", kind, options, timeout=(timeouts.open_s, timeouts.read_s))


def _bound_like(host: str) -> dict[str, str]:
    """Left alone, FFmpeg listens on every interface whatever the address says."""
    return {"localaddr": host} if rtp.is_loopback(host) else {}


def _open_server(url: str, options: dict[str, str], timeouts: Timeouts) -> InputContainer:
    if url.startswith("rtsp"):
        return _open(url, NO_PROBING | {"allowed_media_types": "video"} | options, timeouts)
    try:
        return _open(url, NO_PROBING | options, timeouts)
    except av.InvalidDataError:
        # Cameras get the framing of MJPEG wrong in many ways. This reader looks only for the pictures, a frame late.
        return _open(url, NO_PROBING | options, timeouts, "mjpeg")


def _open_verified(url: str, address: Address, timeouts: Timeouts) -> InputContainer:
    options = {"tls_verify": "1", "ca_file": tls.authorities()}  # http:// too may lead on to TLS
    if address.scheme == "rtsp":
        options = {"rtsp_transport": "tcp+udp", "rtsp_flags": "prefer_tcp"} | UDP_BUFFER | _bound_like(address.host)
    try:
        return _open_server(url, options, timeouts)
    except av.FFmpegError as error:
        if error.errno == errno.EIO and address.scheme in tls.TLS_PORTS:
            tls.check_certificate(address.host, address.port or tls.TLS_PORTS[address.scheme])
        raise


def _open_through(tunnel: tls.Tunnel, url: str, timeouts: Timeouts) -> InputContainer:
    parts = urlsplit(url)
    login, at, place = parts.netloc.rpartition("@")
    plain = parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=f"{login}{at}127.0.0.1:{tunnel.port}")
    options = {"rtsp_transport": "tcp"} if plain.scheme == "rtsp" else {"headers": f"Host: {place}\r\n"}
    try:
        return _open_server(plain.geturl(), options, timeouts)
    except av.HTTPError:
        raise  # the camera's own answer
    except av.FFmpegError as error:
        raise tunnel.error or error from None


def _open_port(url: str, address: Address, timeouts: Timeouts) -> InputContainer:
    """Either scheme takes either format, since few users know which their downlink sends."""
    assert address.port
    if not rtp.is_multicast(address.host) and (description := rtp.describe_arrivals(address.host, address.port)):
        return _open_sdp(description, address.host, timeouts)
    # A stream joined in the middle is recognised only at its next tables, so it needs some probing.
    options = BRIEF_PROBING | UDP_BUFFER | {"overrun_nonfatal": "1"} | _bound_like(address.host)
    return _open("udp" + url.removeprefix(address.scheme), options, timeouts)


def _open_sdp(description: str, host: str, timeouts: Timeouts) -> InputContainer:
    options = NO_PROBING | UDP_BUFFER | {"protocol_whitelist": "rtp,udp", "allowed_media_types": "video+data"}
    return _open(io.BytesIO(description.encode()), options | _bound_like(host), timeouts, "sdp")
