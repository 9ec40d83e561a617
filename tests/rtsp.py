"""An RTSP camera on loopback with the habits of real ones, and the RTP that it sends."""

import hashlib
import re
import socket
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from itertools import count
from types import SimpleNamespace
from urllib.request import parse_http_list, parse_keqv_list

import av

FPS = 30
TICKS = 90_000 // FPS


def rtp_frames(clip):
    """For each frame of a bare H.264 or H.265 file, its datagrams as FFmpeg cuts them."""
    frames = []
    sink = SimpleNamespace(write=lambda datagram: frames[-1].append(bytes(datagram)) or len(datagram))
    options = {"packetsize": "400", "rtpflags": "skip_rtcp"}
    with av.open(str(clip)) as source, av.open(sink, "w", "rtp", options) as muxer:
        stream = muxer.add_stream_from_template(source.streams.video[0])
        for index, packet in enumerate(packet for packet in source.demux() if packet.size):
            frames.append([])
            packet.stream, packet.pts, packet.dts = stream, index * 40_000, index * 40_000
            muxer.mux(packet)
    return frames


def send_rtp(frames, send, done, first=0, stamp=lambda index: 9000 + index * TICKS):
    """In real time, round and round."""
    sequence, started_s = count(), time.monotonic()
    for index in count():
        if done.wait(max(0, started_s + index / FPS - time.monotonic())):
            return
        for datagram in frames[(first + index) % len(frames)]:
            send(datagram[:2] + struct.pack(">HI", next(sequence) % 2**16, stamp(index) % 2**32) + datagram[8:])


@contextmanager
def downlink(frames, port):
    """Sends RTP to a port, as a drone's companion computer does."""
    done = threading.Event()
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        arguments = frames, lambda datagram: link.sendto(datagram, ("127.0.0.1", port)), done
        (sender := threading.Thread(target=send_rtp, args=arguments)).start()
        try:
            yield
        finally:
            done.set()
            sender.join()


class RtspCamera(socketserver.ThreadingTCPServer):
    """Serves H.264. `tls` is a server's context, and `sending` goes to `send_rtp`."""

    daemon_threads = True

    def __init__(self, frames, password=None, digest="MD5", transport="TCP", answers_after_s=0, tls=None, **sending):
        super().__init__(("127.0.0.1", 0), _Viewer)
        self.frames, self.password, self.digest, self.transport = frames, password, digest, transport
        self.answers_after_s, self.tls, self.sending = answers_after_s, tls, sending
        self.requests = self.refused_logins = 0
        self.done = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def url(self, password=None):
        login = f"admin:{password}@" if password else ""
        return f"rtsp{'s' if self.tls else ''}://{login}127.0.0.1:{self.server_address[1]}/live"

    def get_request(self):
        viewer, place = super().get_request()
        return self.tls.wrap_socket(viewer, server_side=True) if self.tls else viewer, place

    def __exit__(self, *_):
        self.done.set()
        self.shutdown()
        self.server_close()


class _Viewer(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as self.udp:
            while lines := list(iter(lambda: self.rfile.readline().decode().strip(), "")):
                self.server.requests += 1
                method, headers = lines[0].split()[0], dict(line.split(": ", 1) for line in lines[1:])
                status, header, body = self._answer(method, headers)
                head = f"RTSP/1.0 {status}\r\nCSeq: {headers['CSeq']}\r\nSession: 1\r\n{header}\r\n"
                self.wfile.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                if method == "PLAY":
                    return send_rtp(self.server.frames, self.send, self.server.done, **self.server.sending)

    def _answer(self, method, headers):
        camera = self.server
        if camera.password and not self._logged_in(method, headers.get("Authorization", "")):
            camera.refused_logins += "Authorization" in headers
            return "401 Unauthorized", f'WWW-Authenticate: Digest realm="r", nonce="n", algorithm={camera.digest}', ""
        if method == "DESCRIBE":
            camera.done.wait(camera.answers_after_s)
            return "200 OK", "Content-Type: application/sdp", description(0)
        if method != "SETUP":
            return "200 OK", "Server: test", ""
        asked = headers["Transport"]
        if camera.transport not in asked:
            return "461 Unsupported Transport", "Server: test", ""
        if port := re.search(r"client_port=(\d+)", asked):
            self.send = lambda datagram: self.udp.sendto(datagram, ("127.0.0.1", int(port[1])))
        else:
            self.send = lambda datagram: self.wfile.write(struct.pack(">cxH", b"$", len(datagram)) + datagram)
        return "200 OK", f"Transport: {asked}", ""

    def _logged_in(self, method, header):
        def digest(*parts):
            return hashlib.new(self.server.digest.replace("-", ""), ":".join(parts).encode()).hexdigest()

        given = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
        right = digest(digest("admin", "r", self.server.password), "n", digest(method, given.get("uri", "")))
        return given.get("response") == right


def description(port, codec="H264"):
    return f"v=0\r\nc=IN IP4 127.0.0.1\r\nm=video {port} RTP/AVP 96\r\na=rtpmap:96 {codec}/90000\r\n"
