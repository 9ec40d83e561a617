"""Cameras behind TLS. Most sign their own certificates, so the operator can trust one by its fingerprint."""

import hashlib
import re
import select
import socket
import socketserver
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import certifi

from workers.capture.faults import VideoFault
from workers.model.errors import BadInput

TLS_PORTS = {"rtsps": 322, "https": 443}
_MARK = "#trust="  # a fragment, which is never sent to the camera
_TIMEOUT_S = 10.0


def split_trust(source: str) -> tuple[str, str]:
    """The address as the camera knows it, and the SHA-256 fingerprint that it names, if any."""
    address, marked, typed = source.partition(_MARK)
    fingerprint = typed.strip().replace(":", "").lower()
    if marked and not re.fullmatch(r"[0-9a-f]{64}", fingerprint):
        raise BadInput(f"After {_MARK} comes a certificate's SHA-256 fingerprint, which has 64 hexadecimal digits.")
    return address, fingerprint


def with_trust(source: str, fingerprint: str) -> str:
    return f"{source.partition(_MARK)[0]}{_MARK}{fingerprint}"


def authorities() -> str:
    """A file of them. PyAV's wheels look only where the system that built them keeps its own."""
    return ssl.get_default_verify_paths().cafile or certifi.where()


def check_certificate(host: str, port: int) -> None:
    """Raises the cause of a failed handshake, which FFmpeg gives only as an input/output error."""
    try:
        _handshake(ssl.create_default_context(cafile=authorities()), host, port).close()
    except ssl.SSLCertVerificationError as error:
        with _handshake(_unverified(), host, port) as camera:
            raise _untrusted(f"its certificate is not trusted ({error.verify_message.rstrip('.')})", camera) from None


def _unverified() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _handshake(context: ssl.SSLContext, host: str, port: int) -> ssl.SSLSocket:
    with socket.create_connection((host, port), _TIMEOUT_S) as plain:
        return context.wrap_socket(plain, server_hostname=host)


def _fingerprint(camera: ssl.SSLSocket) -> str:
    return hashlib.sha256(camera.getpeercert(binary_form=True) or b"").hexdigest()


def _untrusted(reason: str, camera: ssl.SSLSocket) -> VideoFault:
    found = _fingerprint(camera)
    advice = (
        "If the camera's own settings show this fingerprint, press Test video and Trust this certificate, "
        f"or end the address with {_MARK}{found}"
    )
    return VideoFault(reason, advice, found)


class Tunnel(socketserver.ThreadingTCPServer):
    """A loopback port that leads to the camera, if it shows the trusted certificate, and otherwise nowhere.

    FFmpeg cannot be given a fingerprint. It wants a certificate in date and made out to the host, and few cameras' are.
    """

    daemon_threads = True

    def __init__(self, host: str, port: int, fingerprint: str) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = self.socket.getsockname()[1]
        self.error: Exception | None = None  # why the camera was not reached
        self._camera, self._fingerprint = (host, port), fingerprint

    def finish_request(self, request: socket.socket, _: object) -> None:  # type: ignore[override]
        try:
            with _handshake(_unverified(), *self._camera) as camera:
                if _fingerprint(camera) != self._fingerprint:
                    raise _untrusted("its certificate is not the one that was trusted", camera)
                _pass_on(request, camera)
        except (OSError, VideoFault) as error:
            self.error = error


@contextmanager
def tunnel_to(host: str, port: int, fingerprint: str) -> Iterator[Tunnel]:
    with Tunnel(host, port, fingerprint) as tunnel:
        threading.Thread(target=tunnel.serve_forever, args=(0.05,), name="TLS tunnel", daemon=True).start()
        try:
            yield tunnel
        finally:
            tunnel.shutdown()


def _pass_on(player: socket.socket, camera: ssl.SSLSocket) -> None:
    """Until either end closes."""
    for end in (player, camera):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while True:
        for end in select.select([player, camera], [], [])[0]:
            camera.setblocking(False)  # what has come may be part of a record, or one of TLS's own
            try:
                data = end.recv(1 << 16)
            except ssl.SSLWantReadError:
                continue
            finally:
                camera.settimeout(_TIMEOUT_S)
            if not data:
                return
            (camera if end is player else player).sendall(data)
