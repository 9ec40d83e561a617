"""The camera's end of a link. Nothing here blocks."""

import contextlib
import os
import socket
import sys
from collections.abc import Hashable
from typing import Any, Protocol

from workers.control.drivers.links import READ_BYTES, datagrams, place_of, udp_socket, waiting
from workers.model.errors import BadInput

Packet = tuple[bytes, Hashable]  # the bytes, and who sent them or is to have them


class Port(Protocol):
    place: str  # what follows the scheme in its address

    def read(self) -> list[Packet]: ...

    def write(self, data: bytes, peer: Any) -> None: ...

    def close(self) -> None: ...


class UdpPort:
    def __init__(self, host: str, port: int) -> None:
        self._socket = udp_socket(host, port, listen=True)
        self.place = place_of(*self._socket.getsockname()[:2])

    def read(self) -> list[Packet]:
        return [*datagrams(self._socket)]

    def write(self, data: bytes, peer: Any) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendto(data, peer)

    def close(self) -> None:
        self._socket.close()


class CallingUdpPort(UdpPort):
    """Sends to a station that listens, as a telemetry radio does."""

    def __init__(self, host: str, port: int) -> None:
        super().__init__(host, 0)
        with udp_socket(host, 0, listen=True) as probe:
            address, free_port = probe.getsockname()[:2]
        self._station = address, port or free_port
        self.place = place_of(*self._station)

    def write(self, data: bytes, peer: Any) -> None:
        super().write(data, self._station)


class TcpPort:
    """Serves one client and hangs up on any other, as many cameras and serial bridges do."""

    def __init__(self, host: str, port: int) -> None:
        self._server = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._server.setblocking(False)
        self._client: socket.socket | None = None
        self.place = place_of(*self._server.getsockname()[:2])

    def read(self) -> list[Packet]:
        pieces = self._read_client()
        for caller, _ in waiting(self._server.accept):
            if self._client:
                caller.close()
                continue
            caller.setblocking(False)
            caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._client = caller
            pieces += self._read_client()
        return [(piece, None) for piece in pieces]

    def write(self, data: bytes, peer: Any) -> None:
        if self._client:
            with contextlib.suppress(OSError):
                self._client.send(data)

    def close(self) -> None:
        self._hang_up()
        self._server.close()

    def _read_client(self) -> list[bytes]:
        pieces: list[bytes] = []
        while self._client:
            try:
                piece = self._client.recv(READ_BYTES)
            except BlockingIOError:
                break
            except OSError:
                piece = b""
            if piece:
                pieces.append(piece)
            else:
                self._hang_up()
        return pieces

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
        self._client = None


class SerialPort:
    """A pseudo-terminal. Its far end is held open, so that clients can come and go."""

    def __init__(self) -> None:
        if sys.platform == "win32":
            raise BadInput("A serial camera cannot be emulated on Windows, which has no pseudo-terminals.")
        import tty

        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.place = os.ttyname(self._far)

    def read(self) -> list[Packet]:
        return [(piece, None) for piece in waiting(lambda: os.read(self._near, READ_BYTES))]

    def write(self, data: bytes, peer: Any) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._near, data)

    def close(self) -> None:
        os.close(self._near)
        os.close(self._far)
