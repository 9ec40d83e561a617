"""The simulated camera's video, as MJPEG over HTTP."""

import threading

from workers.simulation.emulators.web import HttpServer, Request

_PART = b"--picture\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n"


class MjpegServer:
    """A slow viewer skips pictures, and holds nobody else up."""

    def __init__(self, host: str) -> None:
        self.viewers: set[Request] = set()
        self._part, self._number = b"", 0
        self._fresh = threading.Condition()
        self._server = HttpServer(host, 0, self._stream)
        self.url = f"http://{self._server.place}/video.mjpg"

    def show(self, jpeg: bytes) -> None:
        with self._fresh:
            self._part, self._number = _PART % (len(jpeg), jpeg), self._number + 1
            self._fresh.notify_all()

    def close(self) -> None:
        self._server.close()

    def _stream(self, request: Request) -> None:
        request.close_connection = True
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=picture")
        request.end_headers()
        self.viewers.add(request)
        try:
            number = self._number
            while not self._server.closed:
                with self._fresh:
                    if self._number == number and not self._fresh.wait(0.5):
                        continue
                    part, number = self._part, self._number
                request.wfile.write(part)
        finally:
            self.viewers.discard(request)
