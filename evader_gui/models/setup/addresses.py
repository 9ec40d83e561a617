"""A camera's addresses, from its host, login and protocol."""

import dataclasses
import re
from pathlib import Path

from evader_gui.models.setup.login import Login
from workers.capture import devices
from workers.model.address import Address, scheme_of
from workers.model.errors import BadInput

PROTOCOLS = {
    "onvif": "ONVIF (most network cameras)",
    "visca+udp": "VISCA over UDP",
    "visca+tcp": "VISCA over TCP",
    "visca+sony": "VISCA over IP (Sony)",
    "visca+serial": "VISCA on a serial port",
    "pelco+serial": "Pelco-D on a serial port",
    "pelco+tcp": "Pelco-D through a serial bridge",
    "siyi": "SIYI",
    "mavlink+udp": "MAVLink over UDP",
    "mavlink+udpin": "MAVLink over UDP, sent to this computer",
    "mavlink+tcp": "MAVLink over TCP",
    "mavlink+serial": "MAVLink on a serial port",
}
_HOST_FIRST = re.compile(r"(\d{1,3}(\.\d{1,3}){3}|\[[\w:]+\]|[\w.-]{2,}(?=:\d))(:\d+)?([/?].*)?")


@dataclasses.dataclass(frozen=True, slots=True)
class CameraChoice:
    """A camera that a search has found. One on the network has a control address, and one on USB a video address."""

    name: str
    ptz: str = ""
    source: str = ""


def search() -> list[CameraChoice]:
    from workers.control.drivers.onvif import discovery

    plugged = devices.cameras()
    usb = [
        CameraChoice(f"{device.description}\nUSB", source=address)
        for device, address in zip(plugged, devices.addresses(plugged), strict=True)
    ]
    try:
        found = discovery.find_cameras(discovery.GROUP, discovery.LISTEN_S)
    except BadInput:
        if not usb:
            raise
        found = []
    return [*(CameraChoice(f"{each.name}\n{each.place}", f"onvif://{each.place}") for each in found), *usb]


def control_address(typed: str, protocol: str) -> str:
    """From a host with any port, or a serial device. A whole address stays as it is."""
    return typed if not typed or scheme_of(typed) else f"{protocol}://{typed}"


def video_address(typed: str, ptz: str) -> str:
    """A host with any port and path means RTSP, and so does a path alone on the camera's own host."""
    if not typed or scheme_of(typed) or Path(typed).exists():
        return typed
    if _HOST_FIRST.fullmatch(typed):
        return f"rtsp://{typed}"
    if typed.startswith("/") and (host := _host_of(ptz)):
        return f"rtsp://{f'[{host}]' if ':' in host else host}{typed}"
    return typed


def with_login_of(source: str, ptz: str, user: str, password: str) -> str:
    """Video from the camera's own host takes the camera's login, unless it has one. No other host is sent it."""
    own = Login.split(source)
    if own.user or own.password or scheme_of(source) not in ("rtsp", "rtsps", "http", "https"):
        return source
    same = user and _host_of(source) and _host_of(source) == _host_of(ptz)
    return dataclasses.replace(own, user=user, password=password).join() if same else source


def _host_of(address: str) -> str:
    try:
        parsed = Address.parse(address)
    except BadInput:
        return ""
    return "" if parsed.scheme.endswith("serial") else parsed.host
