"""Small videos, written as cameras and phones write them, and a camera's web server on loopback."""

import hashlib
import shutil
import ssl
import subprocess
import threading
import time
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import numpy as np
import pytest


def picture(index, size=(160, 120)):
    """GreyPyramid, with a white square that tells the frame's index by its place."""
    image = np.full((size[1], size[0], 3), 90, np.uint8)
    image[10:26, index % 100 : index % 100 + 16] = 255
    return image


def index_of(frame):
    return int(np.argmax(frame.y[18] > 170))


def write_video(path, count=60, size=(160, 120), codec="libx264", pixels="yuv420p", times_ms=None, **settings):
    with av.open(str(path), "w", format=settings.get("format"), options=settings.get("container", {})) as container:
        stream = container.add_stream(codec, rate=30, options={"g": "10", **settings.get("options", {})})
        coder = stream.codec_context
        coder.width, coder.height, coder.pix_fmt = *size, pixels
        coder.sample_aspect_ratio = settings.get("pixel_aspect", Fraction(1))
        if times_ms:
            coder.time_base = Fraction(1, 1000)
        for index in range(count):
            frame = av.VideoFrame.from_ndarray(picture(index, size), "bgr24")
            frame.pts = times_ms[index] if times_ms else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def self_signed(folder):
    """A server's TLS context, and the fingerprint of its certificate, which is left in `folder` as camera.pem."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    files = "-keyout key.pem -out camera.pem"
    subprocess.run(f"openssl {request} {files}".split(), cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "camera.pem", folder / "key.pem")
    return context, hashlib.sha256(ssl.PEM_cert_to_DER_cert((folder / "camera.pem").read_text())).hexdigest()


class MjpegCamera(ThreadingHTTPServer):
    """Set `state` to "on", "off" (closes connections) or "frozen", and `size` to change the picture."""

    def __init__(self, fps=30, boundary_first=True, tls=None):
        super().__init__(("127.0.0.1", 0), _Pictures)
        self.socket = tls.wrap_socket(self.socket, server_side=True) if tls else self.socket
        self.boundary_first, self.requests = boundary_first, 0
        self.state, self.size, self.fps = "on", (160, 120), fps
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}/video"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.state = "off"
        self.shutdown()
        self.server_close()


class _Pictures(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        try:
            self.send_response(503 if self.server.state == "off" else 200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
            self.end_headers()
            while self.server.state != "off":
                if self.server.state == "on":
                    index = int(time.monotonic() * 30)
                    jpeg = cv2.imencode(".jpg", picture(index, self.server.size))[1].tobytes()
                    part = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                    self.wfile.write(b"--next\r\n" + part if self.server.boundary_first else part + b"--next\r\n")
                time.sleep(1 / self.server.fps)
        except OSError:
            pass

    def log_message(self, *_):
        pass
