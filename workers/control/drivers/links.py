"""Sockets and serial ports that never block once they are open. Their faults are OSError or LinkFault."""

import contextlib
import math
import socket
import sys
from collections.abc import Callable, Iterator
from typing import Protocol

import serial

from workers.control.drivers.connection import LinkFault
from workers.model.address import Address

if sys.platform == "win32":
    _SERIAL_FAULTS = (OSError, ValueError)
else:
    import termios

    _SERIAL_FAULTS = (OSError, ValueError, termios.error)

READ_BYTES = 4096
_CONNECT_S = 2.0
_MOST_READS = 64  # so that a flood cannot hold a poll up
_BITS_A_BYTE = 10
_MOST_PEERS = 4
_READS_BETWEEN_BINDS = 50

Peer = tuple[str, int]


class Link(Protocol):
    def read(self) -> list[bytes]:
        """The datagrams, or pieces of the stream, that have come."""

    def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


def waiting[T](read_one: Callable[[], T]) -> list[T]:
    """Call a non-blocking read until there is nothing more."""
    results: list[T] = []
    with contextlib.suppress(BlockingIOError):
        while len(results) < _MOST_READS:
            results.append(read_one())
    return results


def datagrams(unconnected: socket.socket) -> list[tuple[bytes, Peer]]:
    with contextlib.suppress(ConnectionError):  # Windows reports a departed peer here
        return waiting(lambda: unconnected.recvfrom(READ_BYTES))
    return []


def place_of(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")


def udp_socket(host: str, port: int | None, *, listen: bool) -> socket.socket:
    # Cameras whose names give both families nearly always serve IPv4 alone.
    family, kind, _, _, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM))
    opened = socket.socket(family, kind)
    try:
        (opened.bind if listen else opened.connect)(place)
    except OSError:
        opened.close()
        raise
    opened.setblocking(False)
    return opened


class UdpLink:
    """Connected, so that only the camera is heard and a closed port is reported."""

    def __init__(self, host: str, port: int | None, reply_port: int | None = None) -> None:
        self._socket = udp_socket(host, port, listen=False)
        self._camera = self._socket.getpeername()[:2]
        self._listener: socket.socket | None = None
        self._here = self._socket.getsockname()[0]
        self._reply_port = None if (self._here, reply_port) == self._camera else reply_port
        self._reads = 0

    def read(self) -> list[bytes]:
        if self._reply_port and not self._listener and self._reads % _READS_BETWEEN_BINDS == 0:
            # The guard may have it for a moment, or another program for good. Many cameras reply to the sender anyway.
            with contextlib.suppress(OSError):
                self._listener = udp_socket(self._here, self._reply_port, listen=True)
        self._reads += 1
        others = datagrams(self._listener) if self._listener else []
        direct = waiting(lambda: self._socket.recv(READ_BYTES))
        return direct + [data for data, sender in others if sender[0] == self._camera[0]]

    def write(self, data: bytes) -> None:
        self._socket.send(data)

    def close(self) -> None:
        self._socket.close()
        if self._listener:
            self._listener.close()


class ListeningUdpLink:
    """For a camera that calls us. It writes to the last few senders, and keeps `peers` up to date with them."""

    def __init__(self, host: str, port: int | None, peers: list[Peer]) -> None:
        self._peers = peers
        try:
            self._socket = udp_socket(host, port, listen=True)
        except OSError:
            if not peers:
                raise
            self._socket = udp_socket(host, 0, listen=True)  # a stalled control has the port, and stops must get out

    def read(self) -> list[bytes]:
        packets = datagrams(self._socket)
        for _, sender in packets:
            self._peers[:] = [*(peer for peer in self._peers if peer != sender[:2]), sender[:2]][-_MOST_PEERS:]
        return [data for data, _ in packets]

    def write(self, data: bytes) -> None:
        for peer in self._peers:
            with contextlib.suppress(OSError):  # one that has gone must not cut off the others
                self._socket.sendto(data, peer)

    def close(self) -> None:
        self._socket.close()


class TcpLink:
    def __init__(self, host: str, port: int | None) -> None:
        self._socket = socket.create_connection((host, port or 0), _CONNECT_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.setblocking(False)

    def read(self) -> list[bytes]:
        pieces = waiting(lambda: self._socket.recv(READ_BYTES))
        if b"" in pieces:
            raise LinkFault("The camera closed the connection. It may allow only one client.")
        return pieces

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close(self) -> None:
        self._socket.close()


class SerialLink:
    def __init__(self, device: str, baud: int) -> None:
        self._device = device
        with self._faults():
            self._port = serial.Serial(device, baud, timeout=0, write_timeout=0)

    def read(self) -> list[bytes]:
        with self._faults():
            return [data] if (data := self._port.read(READ_BYTES)) else []

    def write(self, data: bytes) -> None:
        with self._faults():
            self._port.write(data)

    def close(self) -> None:
        with self._faults():
            self._port.close()

    @contextlib.contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except _SERIAL_FAULTS as fault:
            raise LinkFault(f"The serial port {self._device} cannot be used: {fault}") from None


def transport_of(address: Address) -> str:
    return address.scheme.partition("+")[2]


def open_link(address: Address, baud: int) -> Link:
    match transport_of(address):
        case "serial":
            return SerialLink(address.host, baud)
        case "tcp":
            return TcpLink(address.host, address.port)
        case _:
            return UdpLink(address.host, address.port)


class PacedLink:
    """A link, and the time that its bytes take. Writing faster than that would queue old commands before a stop."""

    def __init__(self, link: Link, address: Address, baud: int) -> None:
        self.link = link
        self.byte_s = _BITS_A_BYTE / baud if transport_of(address) == "serial" else 0.0
        self._free_s = -math.inf

    def free(self, now_s: float) -> bool:
        return now_s >= self._free_s

    def idle(self, now_s: float) -> bool:
        """Free, and not written to at this very moment."""
        return now_s > self._free_s

    def write(self, data: bytes, now_s: float) -> float:
        """Returns when the last byte will have left."""
        self.link.write(data)
        self._free_s = max(now_s, self._free_s) + len(data) * self.byte_s
        return self._free_s
