"""From a control address to its driver."""

import dataclasses
import pkgutil
from dataclasses import dataclass
from functools import partial

from workers.control.drivers.base import WireDriver
from workers.control.drivers.connection import Connection, Options
from workers.control.drivers.links import transport_of
from workers.control.drivers.presets import load_preset
from workers.control.drivers.schedule import Schedule
from workers.model.address import Address
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities
from workers.model.errors import BadInput

# Each scheme's usual port.
SCHEMES: dict[str, int | None] = {
    "visca+udp": 1259,
    "visca+tcp": 5678,
    "visca+sony": 52381,
    "visca+serial": None,
    "pelco+serial": None,
    "pelco+tcp": None,
    "mavlink+udp": 14550,
    "mavlink+udpin": 14550,
    "mavlink+tcp": 5760,
    "mavlink+serial": None,
    "onvif": 80,
    "siyi": 37260,
}
_CONNECTIONS = {
    "visca": "visca:Visca",
    "pelco": "pelco:Pelco",
    "mavlink": "mavlink.protocol:Mavlink",
    "onvif": "onvif.protocol:Onvif",
    "siyi": "siyi:Siyi",
}
_USUAL_MODELS = {"visca+sony": "sony"}


@dataclass(frozen=True, slots=True)
class ControlAddress:
    """A checked address, with its preset's defaults filled in."""

    address: Address
    connection: type[Connection]
    options: Options
    calibration: CameraCalibration

    @property
    def capabilities(self) -> Capabilities:
        return self.connection.capabilities(self.options)

    @property
    def exclusive(self) -> bool:
        """Whether a process that holds this link may shut others out."""
        return transport_of(self.address) in ("tcp", "serial")


def check_address(text: str) -> ControlAddress:
    """Opens nothing."""
    address = _with_port(Address.parse(text))
    protocol = address.scheme.partition("+")[0]
    # Imported by name, so that nobody waits for the libraries of protocols that they do not use.
    connection = pkgutil.resolve_name(f"workers.control.drivers.{_CONNECTIONS[protocol]}")
    preset = load_preset(protocol, address.options.get("model", _USUAL_MODELS.get(address.scheme, "generic")))
    options = address.options_as(connection.OPTIONS, **preset.options)
    return ControlAddress(address, connection, options, preset.profile)


def open_driver(text: str, handover: str = "") -> WireDriver:
    """Returns at once, whether or not the camera is there."""
    target = check_address(text)
    schedule = Schedule(target.capabilities, target.connection.CHANNELS)
    connect = partial(target.connection, target.address, target.options)
    return WireDriver(connect, target.capabilities, schedule, handover)


def camera_identity(text: str) -> str:
    """The same for two addresses that differ only in their login, or in options that do not choose the camera."""
    target = check_address(text)
    unit = [getattr(target.options, name, None) for name in ("address", "vehicle", "gimbal")]
    return f"{target.address.host} {target.address.port} {unit}"


def preset_for(text: str) -> CameraCalibration:
    return check_address(text).calibration


def _with_port(address: Address) -> Address:
    if address.scheme not in SCHEMES:
        raise BadInput(f"{address.shown} is not a control address. It should start with one of {', '.join(SCHEMES)}.")
    if "\0" in address.host:
        raise BadInput(f"{address.shown} has a malformed host or device.")
    if transport_of(address) == "serial":
        return address
    if address.scheme != "onvif" and (address.path.strip("/") or address.user or address.password):
        raise BadInput(f"{address.shown} takes no path and no login. Options follow a question mark.")
    try:
        address.host.encode("idna")
    except UnicodeError:
        raise BadInput(f"{address.shown} has a malformed host.") from None
    port = SCHEMES[address.scheme] if address.port is None else address.port
    if not port:
        raise BadInput(f"{address.shown} needs a port from 1 to 65535.")
    return dataclasses.replace(address, port=port)
