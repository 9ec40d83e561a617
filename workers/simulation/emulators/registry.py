"""From a protocol's name to its emulator."""

import pkgutil

from workers.control.drivers.links import place_of
from workers.control.drivers.registry import SCHEMES, ControlAddress, check_address
from workers.model.errors import BadInput, check_known
from workers.simulation.emulators.base import EmulatedMotors, Emulator, Faults, WireEmulator
from workers.simulation.emulators.ports import CallingUdpPort, Port, SerialPort, TcpPort, UdpPort
from workers.simulation.head import Head

# What each protocol's bare name stands for.
PROTOCOLS = {"visca": "visca+udp", "pelco": "pelco+tcp", "mavlink": "mavlink+udp", "onvif": "onvif", "siyi": "siyi"}
_DEVICES = {
    "visca": "visca:ViscaCamera",
    "visca+sony": "visca:SonyCamera",
    "pelco": "pelco:PelcoHead",
    "mavlink": "mavlink:GimbalManager",
    "siyi": "siyi:SiyiGimbal",
}


def scheme_for(protocol: str) -> str:
    check_known("protocol", PROTOCOLS | SCHEMES, protocol)
    return PROTOCOLS.get(protocol, protocol)


def target_for(protocol: str, options: str = "") -> ControlAddress:
    """What a driver will assume of this emulator."""
    return check_address(f"{scheme_for(protocol)}://localhost:1?{options}")


def make_emulator(
    protocol: str,
    head: Head,
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    options: str = "",
    faults: Faults | None = None,
    stream: str = "",
) -> Emulator:
    """`options` is the query of its address, such as `model=sony`. `stream` is the video address that it offers."""
    target, faults = target_for(protocol, options), faults or Faults()
    scheme, query = target.address.scheme, f"?{options}" if options else ""
    motors = EmulatedMotors(head, faults)
    try:
        if scheme == "onvif":
            return _load("onvif:OnvifEmulator")(motors, faults, host, port, query, stream)
        opened = _open_port(scheme.partition("+")[2], host, port)
    except (OSError, OverflowError, UnicodeError) as problem:
        raise BadInput(f"The emulator cannot use {place_of(host, port)}: {problem}.") from None
    device = _load(_DEVICES.get(scheme) or _DEVICES[scheme.partition("+")[0]])(motors, target.options)
    device.offer(stream)
    calls = not isinstance(opened, UdpPort) or isinstance(opened, CallingUdpPort)
    return WireEmulator(f"{scheme}://{opened.place}{query}", opened, device, faults, calls)


def _load(name: str) -> type:
    return pkgutil.resolve_name(f"workers.simulation.emulators.{name}")


def _open_port(transport: str, host: str, port: int) -> Port:
    match transport:
        case "serial":
            return SerialPort()
        case "tcp":
            return TcpPort(host, port)
        case "udpin":
            return CallingUdpPort(host, port)
        case _:
            return UdpPort(host, port)
