"""From a cue's address to its bytes and its reader. A source can only be read."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import msgspec
import requests

from workers.control.drivers.connection import LinkFault
from workers.control.drivers.links import ListeningUdpLink, open_link, place_of, transport_of
from workers.cues.adsb import AircraftReader, is_listing
from workers.cues.claims import CueReader
from workers.cues.remote_id import RemoteIdReader
from workers.cues.telemetry import TelemetryReader
from workers.model.address import Address
from workers.model.errors import BadInput
from workers.model.site import Height

SCHEMES = (
    *(f"{kind}+{transport}" for kind in ("mavlink", "remoteid") for transport in ("udpin", "tcp", "serial")),
    *("adsb+http", "adsb+https"),
)
STREAM_PERIOD_S, FILE_PERIOD_S = 0.02, 0.5
HTTP_TIMEOUT_S = 3.0
LARGEST_FILE = 4 << 20

Read = Callable[[], list[bytes]]


class _RemoteIdOptions(msgspec.Struct, frozen=True):
    baud: Annotated[int, msgspec.Meta(ge=1200, le=4_000_000)] = 115_200


class _TelemetryOptions(_RemoteIdOptions, frozen=True):
    takeoff_m: Height | None = None


@dataclass(frozen=True, slots=True)
class CueLink:
    address: Address
    make_reader: Callable[[], CueReader]
    period_s: float = STREAM_PERIOD_S
    baud: int = 0

    @classmethod
    def parse(cls, text: str) -> CueLink:
        address = Address.parse(text)
        if address.scheme not in SCHEMES:
            raise BadInput(f"{address.shown} is no kind of cue. Choose from {', '.join(SCHEMES)}.")
        if transport_of(address) in ("udpin", "tcp") and not address.port:
            raise BadInput(f"{address.shown} needs a port.")
        match address.scheme.partition("+")[0]:
            case "mavlink":
                options = address.options_as(_TelemetryOptions, baud=57_600)
                return cls(address, lambda: TelemetryReader(options.takeoff_m), baud=options.baud)
            case "remoteid":
                return cls(address, RemoteIdReader, baud=address.options_as(_RemoteIdOptions).baud)
        if address.options:
            raise BadInput(f"{address.shown} takes no options: name the receiver's aircraft.json.")
        return cls(address, AircraftReader, FILE_PERIOD_S)

    @contextlib.contextmanager
    def opened(self) -> Iterator[Read]:
        """Its faults are OSError or LinkFault."""
        address = self.address
        if transport_of(address).startswith("http"):
            with requests.Session() as session:
                session.trust_env = False  # a receiver is on the local network, and never behind the proxy
                yield lambda: [_fetch(session, address)]
            return
        listens = transport_of(address) == "udpin"
        link = ListeningUdpLink(address.host, address.port, []) if listens else open_link(address, self.baud)
        with contextlib.closing(link):
            yield link.read


def _fetch(session: requests.Session, address: Address) -> bytes:
    url = f"{transport_of(address)}://{place_of(address.host, address.port)}{address.path}"
    login, data = (address.user, address.password) if address.user else None, b""
    due_s = time.monotonic() + HTTP_TIMEOUT_S
    try:
        with session.get(url, auth=login, timeout=HTTP_TIMEOUT_S, stream=True, allow_redirects=False) as answer:
            if answer.status_code != requests.codes.ok:
                raise LinkFault(f"It answers with HTTP status {answer.status_code}.")
            for piece in answer.iter_content(1 << 16):
                data += piece
                if len(data) > LARGEST_FILE or time.monotonic() > due_s:
                    break
    except requests.RequestException:  # whose text holds the path
        raise LinkFault("Nothing answers there.") from None
    if not is_listing(data):
        raise LinkFault("What it sends is not an aircraft.json.")
    return data
