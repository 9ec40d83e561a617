"""Endless supplies of frames, packets and news, in real time: what all sources share, and playing a file."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av

from workers.capture.clip import Clip, FileClock
from workers.capture.faults import explain
from workers.model.decode import ContrastStretch, is_raw_thermal, pixel_aspect_of, to_frame
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket, VideoStatus
from workers.model.stage import Message

Batch = list[Frame | Message]  # each Frame comes before the FrameReady that announces it
Feed = Generator[Batch]

REMUXABLE = ("h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp8", "vp9")
RETRY_S = 0.5
SLOW_S, QUICK_S = 0.4, 0.3  # between frames: with longer, tracking and control take the video for lost


def announced(frame: Frame, packet: int | None = None, file_s: float | None = None) -> Batch:
    return [frame, FrameReady(frame.number, frame.time_s, *frame.size, packet, file_s)]


class PixelAspect:
    """The shape of a stream's pixels. The container's word overrules the codec's, which may change at a keyframe."""

    def __init__(self, video: av.VideoStream) -> None:
        self._codec = video.codec_context
        overruled = video.sample_aspect_ratio and video.sample_aspect_ratio != self._codec.sample_aspect_ratio
        self._declared = video.sample_aspect_ratio if overruled else None

    def __call__(self) -> Fraction:
        return pixel_aspect_of(self._declared or self._codec.sample_aspect_ratio)


class Pace:
    """Notices a camera that sends too few frames. One long gap is only a hold-up."""

    def __init__(self) -> None:
        self.interval_s = 0.0  # between its frames while it is too slow; otherwise 0
        self._gaps_s: deque[float] = deque(maxlen=3)
        self._last_s: float | None = None

    def note(self, now_s: float) -> bool:
        """Whether this frame changes the verdict."""
        was_slow = bool(self.interval_s)
        if self._last_s is not None:
            self._gaps_s.append(now_s - self._last_s)
        self._last_s = now_s
        if not was_slow and len(self._gaps_s) > 1 and min(list(self._gaps_s)[-2:]) > SLOW_S:
            self.interval_s = min(list(self._gaps_s)[-2:])
        elif was_slow and max(self._gaps_s) < QUICK_S:
            self.interval_s = 0.0
        return bool(self.interval_s) != was_slow

    def status(self, now_s: float) -> VideoStatus:
        if not self.interval_s:
            return VideoStatus(now_s, connected=True)
        text = f"The video is too slow to track: a frame every {self.interval_s:.1f} s."
        advice = "Set the camera to 10 frames a second or more."
        return VideoStatus(now_s, True, text, advice=advice, interval_s=self.interval_s)


class StreamReader:
    """Turns the packets of one opened stream into frames, and into messages for the recorder."""

    def __init__(self, video: av.VideoStream, numbers: Iterator[int], file_clock: FileClock | None = None) -> None:
        self._video, self._numbers, self._file_clock = video, numbers, file_clock
        self._stamps: deque[int | None] = deque(maxlen=64)  # of the newest packets
        self._stream = time.monotonic_ns() // 1000  # unlike a count, this never repeats after a restart
        self._index, self._pts = -1, 0
        self._remuxed = video.codec_context.name in REMUXABLE
        self._pace, self._pixel_aspect, self._stretch = Pace(), PixelAspect(video), ContrastStretch()
        self.showing = False

    def take(self, packet: av.Packet | None, decode: Callable[[av.Packet | None], list[av.VideoFrame]]) -> Batch:
        now_s, batch = time.monotonic(), Batch()
        if packet is not None:
            self._index, self._pts = self._index + 1, self._pts + 1 if packet.pts is None else packet.pts
            self._stamps.append(packet.pts)
            packet.pts = self._index  # the decoder hands it on to the frame; a camera's own stamps may repeat
        pictures = decode(packet)
        if any(picture.rotation or is_raw_thermal(picture) for picture in pictures):
            self._remuxed = False  # the packets would not replay as they were shown
        if packet is not None and self._remuxed:
            described = self._format() if packet.is_keyframe else None
            batch.append(VideoPacket(self._stream, self._index, now_s, self._pts, bytes(packet), described))
        changed = packet is not None and self._pace.note(now_s)
        if changed if self.showing else pictures:
            self.showing = True
            batch.append(self._pace.status(now_s))
        for picture in pictures:
            frame = to_frame(picture, next(self._numbers), now_s, self._pixel_aspect(), self._stretch)
            batch += announced(frame, picture.pts if self._remuxed else None, self._file_s(picture))
        return batch

    def _file_s(self, picture: av.VideoFrame) -> float | None:
        age = -1 if picture.pts is None else self._index - picture.pts
        stamp = self._stamps[-1 - age] if 0 <= age < len(self._stamps) else None
        return self._file_clock.time_of(stamp) if self._file_clock else None

    def _format(self) -> StreamFormat:
        codec, tick = self._video.codec_context, self._video.time_base
        time_base = (tick.numerator, tick.denominator) if tick else (1, 90_000)
        shape = self._pixel_aspect().as_integer_ratio()
        return StreamFormat(codec.name, codec.extradata or b"", codec.width, codec.height, time_base, shape)


def paced(packets: Iterable[av.Packet], fps: float) -> Iterator[av.Packet | None]:
    """Stored packets at the speed at which they were filmed. None stands for a wait that goes on."""
    due_s, last_s = time.monotonic(), None
    for packet in packets:
        stamp_s = float(packet.dts * packet.time_base) if packet.dts is not None and packet.time_base else None
        step_s = 1 / fps if stamp_s is None or last_s is None or stamp_s < last_s else stamp_s - last_s
        due_s, last_s = max(due_s + step_s, time.monotonic() - RETRY_S), stamp_s
        while (wait_s := due_s - time.monotonic()) > RETRY_S:
            time.sleep(RETRY_S)
            yield None
        time.sleep(max(0.0, wait_s))
        yield packet


def play_file(path: Path, numbers: Iterator[int]) -> Feed:
    problem = advice = ""
    try:
        with Clip(path) as clip:
            connection = StreamReader(clip.video, numbers, FileClock(clip))
            for packet in paced(clip.packets(), clip.fps):
                yield [] if packet is None else connection.take(packet, clip.decode)
            yield connection.take(None, clip.decode)
            clip.check_whole()
    except BadInput as error:
        problem = str(error)
    except Exception as error:
        fault = explain(error)
        problem, advice = f"{path} cannot be played: {fault.reason}.", fault.advice
    yield [VideoStatus(time.monotonic(), connected=False, text=problem, ended=True, advice=advice)]
    while True:
        time.sleep(RETRY_S)
        yield []
