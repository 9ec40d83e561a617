"""Writes the simulator's picture as an IP camera would send it: H.264 with no B-frames."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import av

from workers.capture.clip import Clip
from workers.simulation.camera import SimulatedCamera

MBPS = 8  # at 1080p30; other pictures get as many bits for each pixel
GROUP_S = 2


def film(path: Path, camera: SimulatedCamera, seconds: float) -> Path:
    fps, (width, height) = round(camera.fps), camera.size
    rate = str(round(MBPS * 1e6 * width * height * fps / (1920 * 1080 * 30)))
    options = {"preset": "veryfast", "tune": "zerolatency", "b": rate, "maxrate": rate, "bufsize": rate}
    options["x264-params"] = f"keyint={GROUP_S * fps}:scenecut=0:sliced-threads=0"
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", fps, options, width=width, height=height)
        stream.codec_context.thread_count = 1
        for number in range(round(seconds * fps)):
            picture = av.VideoFrame.from_ndarray(camera.frame(number, number / fps).i420(), "yuv420p")
            picture.pts = number
            container.mux(stream.encode(picture))
    return path


def repeat(loop: Path, path: Path, seconds: float) -> Path:
    """Copies a clip, over and over if it is shorter than `seconds`."""
    with Clip(loop) as model, av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream_from_template(model.video)
        for packet in islice(looped(loop), max(1, round(seconds * model.fps))):
            packet.stream = stream
            container.mux_one(packet)
    return path


def looped(path: Path) -> Iterator[av.Packet]:
    offset = 0
    while True:
        end = offset
        with Clip(path) as clip:
            for packet in clip.packets():
                packet.pts, packet.dts = (packet.pts or 0) + offset, (packet.dts or 0) + offset
                end = max(end, packet.pts + (packet.duration or 1))
                yield packet
        offset = end
