"""Serves a clip over RTSP on loopback, as a camera would, through mediamtx."""

import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import av

from workers.capture.clip import Clip
from workers.capture.feeds import paced
from workers.evaluation.station.filming import looped
from workers.evaluation.station.launching import require
from workers.model.errors import BadInput
from workers.simulation.emulators.running import on_thread

CONFIGURATION = """\
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
paths:
  all_others:
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def streamed(clip: Path, port: int | None = None) -> Iterator[str]:
    """Gives the address at which the clip plays round and round."""
    if (program := shutil.which("mediamtx")) is None:
        raise BadInput("This needs the mediamtx program on the PATH, to serve RTSP.")
    port = port or free_port()
    url = f"rtsp://127.0.0.1:{port}/camera"
    with ExitStack() as stack:
        settings = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "mediamtx.yml"
        settings.write_text(CONFIGURATION.format(port=port))
        server = stack.enter_context(subprocess.Popen([program, settings], stdout=subprocess.DEVNULL))
        stack.callback(server.kill)
        await_listening(port, "mediamtx")
        stack.enter_context(on_thread("publisher", partial(_publish, clip, url)))
        yield url


def await_listening(port: int, program: str) -> None:
    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    require(listening, f"{program} did not start.")


def _publish(path: Path, url: str, done: threading.Event) -> None:
    with Clip(path) as model, av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as out:
        stream = out.add_stream_from_template(model.video)
        for packet in paced(looped(path), model.fps):
            if done.is_set():
                return
            if packet is not None:
                packet.stream = stream
                out.mux(packet)
