"""Receivers as a station finds them on a network: a stream of bytes on TCP, and an aircraft.json on HTTP."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from workers.control.drivers.links import place_of, waiting
from workers.simulation.emulators.web import HttpServer, Request


class StreamReceiver:
    """Tells whoever connects what `say` gives, each period. `heard` counts the bytes that they send."""

    def __init__(self, host: str, say: Callable[[], bytes], period_s: float) -> None:
        self._listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self._listener.setblocking(False)
        self.place, self.heard = place_of(*self._listener.getsockname()[:2]), 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, args=(say, period_s), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _serve(self, say: Callable[[], bytes], period_s: float) -> None:
        clients: list[socket.socket] = []
        while not self._closing.wait(period_s):
            clients += [client for client, _ in waiting(self._listener.accept)]
            data = say()
            clients = [client for client in clients if self._tell(client, data)]
        for each in (*clients, self._listener):
            each.close()

    def _tell(self, client: socket.socket, data: bytes) -> bool:
        try:
            client.setblocking(False)
            with suppress(BlockingIOError):
                self.heard += len(client.recv(4096))
            client.sendall(data)
        except OSError:
            client.close()
            return False
        return True


def file_receiver(host: str, say: Callable[[], bytes]) -> HttpServer:
    def answer(request: Request) -> None:
        data = say()
        request.send_response(200)
        request.send_header("Content-Type", "application/json")
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        request.wfile.write(data)

    return HttpServer(host, 0, answer)
