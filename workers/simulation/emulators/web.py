"""A small HTTP server on threads, for the ONVIF emulator and the simulated camera's video."""

import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any

from workers.control.drivers.links import place_of

Request = BaseHTTPRequestHandler


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share a port
    daemon_threads = True

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # clients may leave at any moment
            super().handle_error(request, client_address)


class HttpServer:
    def __init__(self, host: str, port: int, answer: Callable[[Request], None]) -> None:
        self.closed = False

        def serve(request: Request) -> None:
            if self.closed:
                request.close_connection = True
            else:
                answer(request)

        methods = {"do_GET": serve, "do_POST": serve, "log_message": lambda *_: None}
        handler = type(
            "Handler", (Request,), {"protocol_version": "HTTP/1.1", "disable_nagle_algorithm": True} | methods
        )
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._server = type("Server", (_Server,), {"address_family": family})((host, port), handler)
        self.place = place_of(*self._server.server_address[:2])
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.closed = True
        self._server.shutdown()
        self._server.server_close()
