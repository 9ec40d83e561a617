"""What a `--source` names, and how each kind is opened."""

import ipaddress
import re
import sys
from contextlib import AbstractContextManager
from pathlib import Path

import av
from av.container import InputContainer

from workers.capture.clip import Clip
from workers.capture.relay import BRIEF_PROBING, relay_program, relayed
from workers.model.address import Address, redact, scheme_of
from workers.model.errors import BadInput

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https", "udp", "srt")
OPEN_TIMEOUT_S, READ_TIMEOUT_S = 4.0, 1.0
# Probing holds packets back, which would make the first picture a second old.
NO_PROBING = {"probesize": "32", "analyzeduration": "0"}
DEVICES = {"linux": ("v4l2", "/dev/video{}"), "darwin": ("avfoundation", "{}:none"), "win32": ("vfwcap", "{}")}


def is_file(source: str) -> bool:
    return not scheme_of(source.strip()) and not source.isdecimal()


def check_source(source: str) -> None:
    """Refuse what can never work. An address that does not answer is fine: it is tried for ever."""
    if is_file(source):
        mistyped = re.match(rf"(?i)\s*({'|'.join(STREAM_SCHEMES)}|sim)[:/]|.*:.*@|.*://", source)
        if not source.strip() or (mistyped and not Path(source).exists()):
            raise BadInput(f"{redact(source)!r} is neither a file nor an address such as rtsp://HOST/PATH.")
        Clip(Path(source)).close()
    elif not source.isdecimal():
        address = Address.parse(source)
        if address.scheme not in STREAM_SCHEMES:
            raise BadInput(f"{address.shown} is no video address. Use {', '.join(STREAM_SCHEMES)} or sim.")
        if address.scheme in ("udp", "srt") and not address.port:
            raise BadInput(f"{address.shown} needs a port.")
        if address.scheme == "srt":
            relay_program()


def open_live(source: str) -> AbstractContextManager[InputContainer]:
    """A stream or a device. The errors that this raises may hold the address with its password."""
    if source.isdecimal():
        kind, name = DEVICES.get(sys.platform, DEVICES["linux"])
        return av.open(name.format(source), format=kind, options={"framerate": "30"})
    address = Address.parse(source)
    url = address.scheme + "".join(source.strip().splitlines())[len(address.scheme) :]
    if address.scheme == "srt":
        return relayed(url)
    options = dict(NO_PROBING)
    if address.scheme.startswith("rtsp"):
        options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
    elif address.scheme == "udp":
        options = _udp_options(address.host)
    return av.open(url, options=options, timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S))


def _udp_options(host: str) -> dict[str, str]:
    # A stream joined in the middle is recognised only at its next tables, so it needs some probing.
    options = BRIEF_PROBING | {"overrun_nonfatal": "1", "buffer_size": str(4 << 20)}
    try:
        local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = host == "localhost"
    # Left alone, FFmpeg listens on every interface whatever the address says.
    return options | {"localaddr": host} if local else options
