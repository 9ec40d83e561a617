"""The web server of the read-only page. It only answers GET, and can reach nothing but what it is given to show."""

import hmac
import ipaddress
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

MOST_CONNECTIONS = 64
PATIENCE_S = 10
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' blob:; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
}


@dataclass(frozen=True, slots=True)
class Reply:
    content_type: str
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


Answer = Callable[[str, dict[str, str]], Reply | None]  # from a path and its query


class PageServer(ThreadingHTTPServer):
    """Raises OSError if it cannot listen there. It runs in threads of its own until `close`."""

    block_on_close = False
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, host: str, port: int, token: str, answer: Answer) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.token, self.answer = token, answer
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), machine, f"{machine}.local"}
        self._room = threading.Semaphore(MOST_CONNECTIONS)
        super().__init__((host, port), _Handler)
        threading.Thread(target=self.serve_forever, args=(0.1,), name="page", daemon=True).start()

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own asks DNS for a name, which can take many seconds

    def knows(self, host_header: str) -> bool:
        """Another site's name means that its page has been pointed here. A bare address cannot be."""
        with suppress(ValueError):
            name = urlsplit(f"//{host_header}").hostname or ""
            if name in self._names:
                return True
            own = ipaddress.ip_address(str(self.server_address[0]))
            return ipaddress.ip_address(name) == own or own.is_unspecified
        return False

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._room.release()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = PATIENCE_S

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        path, _, options = self.path.partition("?")
        query = dict(parse_qsl(options))
        admitted = hmac.compare_digest(query.get("token", "").encode(), self.server.token.encode())
        if not (admitted and self.server.knows(self.headers.get("Host", ""))):
            self._reply(HTTPStatus.FORBIDDEN, Reply("text/plain", b""))
        elif reply := self.server.answer(path, query):
            self._reply(HTTPStatus.OK, reply)
        else:
            self._reply(HTTPStatus.NOT_FOUND, Reply("text/plain", b""))

    def _reply(self, status: HTTPStatus, reply: Reply) -> None:
        self.send_response_only(status)
        content = {"Content-Type": reply.content_type, "Content-Length": str(len(reply.body))}
        for name, value in (HEADERS | content | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_: object) -> None:
        """A request's line holds the token."""
