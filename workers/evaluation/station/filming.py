"""Writes the simulator's picture as an IP camera would send it: H.264 with no B-frames."""

from fractions import Fraction
from pathlib import Path

import av

from workers.simulation.camera import SimulatedCamera

FINE_MBPS, LEAN_MBPS = 8, 4  # at 1080p30; other pictures get as many bits for each pixel
GROUP_S = 2


def film(path: Path, camera: SimulatedCamera, seconds: float, loop_s: float, mbps: int = FINE_MBPS) -> Path:
    """Only the first `loop_s` are drawn, and then repeated. Make it a whole number of GROUP_S."""
    fps, (width, height) = round(camera.fps), camera.size
    rate = str(round(mbps * 1e6 * width * height * fps / (1920 * 1080 * 30)))
    options = {"preset": "veryfast", "tune": "zerolatency", "b": rate, "maxrate": rate, "bufsize": rate}
    options["x264-params"] = f"keyint={GROUP_S * fps}:scenecut=0:sliced-threads=0"
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("libx264", fps, options, width=width, height=height)
        stream.codec_context.thread_count = 1
        loop = []
        for number in range(round(min(loop_s, seconds) * fps)):
            picture = av.VideoFrame.from_ndarray(camera.frame(number, number / fps).i420(), "yuv420p")
            picture.pts = number
            loop += [(bytes(packet), packet.is_keyframe) for packet in stream.encode(picture)]
        for number in range(round(seconds * fps)):
            data, key = loop[number % len(loop)]
            packet: av.Packet = av.Packet(data)
            packet.stream, packet.is_keyframe, packet.time_base = stream, key, Fraction(1, fps)
            packet.pts, packet.dts, packet.duration = number, number, 1
            container.mux_one(packet)
    return path
