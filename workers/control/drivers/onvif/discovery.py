"""Finding ONVIF cameras by WS-Discovery. It carries no login, and is sent only when the operator asks."""

import ipaddress
import selectors
import socket
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import psutil

from workers.control.drivers.onvif.soap import NAMESPACES, parse, tag
from workers.model.errors import BadInput
from workers.model.overlay import plain_text

GROUP = "239.255.255.250", 3702
LISTEN_S, REPEAT_S = 4.0, 1.0
MOST_FOUND = 256
USUAL_PATH = "/onvif/device_service"

_DISCOVERY = "http://schemas.xmlsoap.org/ws/2005/04/discovery"
_PREFIXES = {
    "s": NAMESPACES["s"],
    "a": "http://schemas.xmlsoap.org/ws/2004/08/addressing",
    "d": _DISCOVERY,
    "n": "http://www.onvif.org/ver10/network/wsdl",
}


@dataclass(frozen=True, slots=True)
class FoundCamera:
    name: str  # its own claim
    place: str  # what follows onvif:// in its control address


def probe_message() -> bytes:
    header = (
        tag("a:Action", f"{_DISCOVERY}/Probe"),
        tag("a:MessageID", uuid.uuid4().urn),
        tag("a:To", "urn:schemas-xmlsoap-org:ws:2005:04:discovery"),
    )
    body = tag("s:Body", tag("d:Probe", tag("d:Types", "n:NetworkVideoTransmitter")))
    prefixes = "".join(f' xmlns:{prefix}="{name}"' for prefix, name in _PREFIXES.items())
    return f"<s:Envelope{prefixes}>{tag('s:Header', *header)}{body}</s:Envelope>".encode()


def read_match(reply: bytes, sender: str) -> FoundCamera | None:
    """The host is the one that answered. An advertised one can be stale, or would lead the password elsewhere."""
    if (tree := parse(reply)) is None:
        return None
    try:
        offered = [url for url in map(urlsplit, tree.findtext(".//XAddrs", "").split()) if url.scheme == "http"]
        service = min(offered, key=lambda url: url.hostname != sender)
        port = f":{service.port}" if service.port not in (None, 80) else ""
    except ValueError:  # also for an empty list
        return None
    scopes = dict(scope.rpartition("/")[::2] for scope in tree.findtext(".//Scopes", "").split())
    words = (unquote(scopes.get(f"onvif://www.onvif.org/{key}", "")) for key in ("name", "hardware"))
    name = plain_text(" ".join(dict.fromkeys(filter(None, words))))[:60] or "ONVIF camera"
    path = "" if service.path == USUAL_PATH or "@" in service.path else service.path
    return FoundCamera(name, f"{sender}{port}{path}")


def find_cameras(target: tuple[str, int], listen_s: float) -> list[FoundCamera]:
    """`target` is GROUP for every network that this computer is on, or one IPv4 address and port."""
    found: dict[str, FoundCamera] = {}
    message, end_s, due_s = probe_message(), time.monotonic() + listen_s, 0.0
    with ExitStack() as stack, selectors.DefaultSelector() as waiting:
        for own in _own_addresses(target[0]):
            with suppress(OSError):  # an interface that is down
                port = stack.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
                port.bind((own, 0))
                port.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(own))
                waiting.register(port, selectors.EVENT_READ, port)
        if not waiting.get_map():
            raise BadInput("This computer is on no network. Check the cable.")
        while (now_s := time.monotonic()) < end_s and len(found) < MOST_FOUND:
            if now_s >= due_s:
                due_s = now_s + REPEAT_S
                for key in waiting.get_map().values():
                    with suppress(OSError):
                        key.data.sendto(message, target)
            for key, _ in waiting.select(min(due_s, end_s) - now_s):
                with suppress(OSError):
                    reply, (sender, _) = key.data.recvfrom(65535)
                    if camera := read_match(reply, sender):
                        found[camera.place] = camera
    return sorted(found.values(), key=lambda camera: camera.place)


def _own_addresses(target: str) -> list[str]:
    """A multicast leaves by one interface only, so it is sent from each."""
    if not ipaddress.ip_address(target).is_multicast:
        return ["127.0.0.1" if ipaddress.ip_address(target).is_loopback else "0.0.0.0"]
    own = (
        each.address for listed in psutil.net_if_addrs().values() for each in listed if each.family == socket.AF_INET
    )
    return [address for address in own if not ipaddress.ip_address(address).is_loopback]
