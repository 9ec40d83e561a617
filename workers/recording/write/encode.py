"""Pictures into H.264 and JPEG, as cheaply as will still serve as evidence."""

from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from workers.model.files import SIGNATURE
from workers.model.geometry import Size
from workers.recording.format.disk import Sink
from workers.recording.format.packets import MILLISECOND, USUAL_INTERVAL_MS, Coding, Packet, parameter_sets

KEYFRAME_MS = 1000
BT601 = 6  # as a `colorspace`. Told nothing, players take large pictures for BT.709
# A fixed quantiser keeps every frame faithful; rate control would spend less on the ones with the most movement.
_LIVE = {"preset": "ultrafast", "tune": "zerolatency", "qp": "21", "x264-params": "keyint=infinite"}
_HEVC = {"preset": "ultrafast", "tune": "zerolatency", "x265-params": "qp=18:log-level=none:open-gop=0"}
_CAPTIONED = {"preset": "ultrafast", "crf": "24", "g": "60"}


class Encoder:
    """Gives each frame's packet at once, so that a crash loses none."""

    def __init__(self, size: Size, hevc: bool = False) -> None:
        self.size, self._name = size, "hevc" if hevc else "h264"
        self._codec = av.CodecContext.create("libx265" if hevc else "libx264", "w")
        self._codec.width, self._codec.height = size
        self._codec.pix_fmt, self._codec.time_base, self._codec.framerate = "yuv420p", MILLISECOND, Fraction(30)
        self._codec.thread_count, self._codec.options = 1, dict(_HEVC if hevc else _LIVE)
        self._codec.colorspace = BT601
        self._key_ms: int | None = None

    def encode(self, picture: av.VideoFrame, t_ms: int) -> list[Packet]:
        follows = self._key_ms is not None
        if self._key_ms is None or t_ms - self._key_ms >= KEYFRAME_MS:
            picture.pict_type, self._key_ms = PictureType.I, t_ms
        picture.pts = t_ms
        packets = []
        for packet in self._codec.encode(picture):
            data = bytes(packet)
            coding = Coding(self._name, parameter_sets(self._name, data), *self.size) if packet.is_keyframe else None
            packets.append(Packet(t_ms, data, coding, follows))
        return packets


def jpeg(picture: np.ndarray, quality: int = 92) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def letterbox(picture: np.ndarray, size: Size) -> np.ndarray:
    """The picture scaled to fit, on black."""
    (height, width), (out_width, out_height) = picture.shape[:2], size
    if (width, height) == size:
        return picture
    scale = min(out_width / width, out_height / height)
    w, h = max(1, round(width * scale)), max(1, round(height * scale))
    x, y = (out_width - w) // 2, (out_height - h) // 2
    fitted = np.zeros((out_height, out_width, 3), np.uint8)
    fitted[y : y + h, x : x + w] = cv2.resize(picture, (w, h))
    return fitted


class Mp4Writer:
    """An MP4 that any player opens, with the size of its first picture. Raises OSError when the disk fails."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self._sink = Sink(path, "wb")
        self._container = av.open(self._sink, "w", "mp4")
        self._container.metadata["comment"] = SIGNATURE
        self._stream = self._container.add_stream("libx264", 30, dict(_CAPTIONED), time_base=MILLISECOND)
        self._stream.codec_context.thread_count = threads
        self._stream.codec_context.thread_type, self._stream.codec_context.colorspace = "AUTO", BT601
        self._last_ms, self._interval_ms = -1, USUAL_INTERVAL_MS
        self.frame_count = 0

    def write(self, picture: np.ndarray, time_s: float) -> None:
        """`picture` is BGR, and `time_s` counts from 0."""
        codec = self._stream.codec_context
        if not self.frame_count:
            codec.width, codec.height = picture.shape[1] & ~1, picture.shape[0] & ~1
        packed = cv2.cvtColor(letterbox(picture, (codec.width, codec.height)), cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(np.asarray(packed, np.uint8), "yuv420p")
        t_ms = max(round(time_s * 1000), self._last_ms + 1)
        if self.frame_count:
            self._interval_ms = t_ms - self._last_ms
        frame.pts, frame.time_base, self._last_ms = t_ms, MILLISECOND, t_ms
        self._encode(frame)
        self.frame_count += 1

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._interval_ms  # only the last one's counts: without it, players drop that frame
            self._container.mux_one(packet)
        self._sink.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        keep = kind is None and self.frame_count > 0
        try:
            with self._container:
                if keep:
                    self._encode(None)
            if keep:
                self._sink.check()
        finally:
            self._sink.close()
