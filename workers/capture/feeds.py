"""Endless supplies of frames, packets and news from a file or a live source, in real time."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import count
from pathlib import Path

import av

from workers.capture.clip import Clip, video_of
from workers.capture.source import open_live
from workers.model.address import redact
from workers.model.decode import to_frame
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket, VideoStatus
from workers.model.stage import Message

Batch = list[Frame | Message]  # each Frame comes before the FrameReady that announces it
Feed = Generator[Batch, None, None]

REMUXABLE = ("h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp8", "vp9")
RETRY_S = 0.5
WAITED_S = 0.002  # a read that takes this long found nothing queued
BEHIND_S = 1.0
KEYFRAME_PATIENCE_S = 4.0  # some cameras send none, and refresh the picture a strip at a time


def announced(frame: Frame, pts: int | None = None) -> Batch:
    return [frame, FrameReady(frame.number, frame.time_s, *frame.size, pts)]


class Connection:
    """Turns the packets of one opened stream into frames, and into messages for the recorder."""

    def __init__(self, video: av.VideoStream, numbers: Iterator[int]) -> None:
        self._video, self._numbers = video, numbers
        self._stream = time.monotonic_ns() // 1000  # unlike a count, this never repeats after a restart
        self._indices = count()
        self._pts = 0
        self._remuxed = video.codec_context.name in REMUXABLE
        self._showing = False

    def take(self, packet: av.Packet | None, decode: Callable[[av.Packet | None], list[av.VideoFrame]]) -> Batch:
        now_s, batch = time.monotonic(), Batch()
        if packet is not None:
            # The pts is what ties a frame to its recorded packet, so every packet needs one.
            packet.pts = self._pts = self._pts + 1 if packet.pts is None else packet.pts
        pictures = decode(packet)
        if any(picture.rotation for picture in pictures):
            self._remuxed = False  # the packets would replay on their side
        if packet is not None and self._remuxed:
            described = self._format() if packet.is_keyframe else None
            batch.append(VideoPacket(self._stream, next(self._indices), now_s, self._pts, bytes(packet), described))
        if pictures and not self._showing:
            self._showing = True
            batch.append(VideoStatus(now_s, connected=True))
        for picture in pictures:
            batch += announced(to_frame(picture, next(self._numbers), now_s), picture.pts if self._remuxed else None)
        return batch

    def _format(self) -> StreamFormat:
        codec, tick = self._video.codec_context, self._video.time_base
        time_base = (tick.numerator, tick.denominator) if tick else (1, 90_000)
        return StreamFormat(codec.name, codec.extradata or b"", codec.width, codec.height, time_base)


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
    problem = ""
    try:
        with Clip(path) as clip:
            connection = Connection(clip.video, numbers)
            for packet in paced(clip.packets(), clip.fps):
                yield [] if packet is None else connection.take(packet, clip.decode)
            yield connection.take(None, clip.decode)
            clip.check_whole()
    except BadInput as error:
        problem = str(error)
    yield [VideoStatus(time.monotonic(), connected=False, text=problem, ended=True)]
    while True:
        time.sleep(RETRY_S)
        yield []


def follow_live(source: str, numbers: Iterator[int]) -> Feed:
    """Reconnects for ever, and says why each time the reason changes."""
    name, told = f"camera {source}" if source.isdecimal() else redact(source), ""
    while True:
        try:
            for batch in _read_live(source, numbers):
                told = "" if any(isinstance(item, Frame) for item in batch) else told
                yield batch
            reason = "the stream ended"
        except av.ExitError:
            reason = "it does not answer"
        except (av.FFmpegError, OSError) as error:
            reason = error.strerror or "it cannot be read"  # the full text would give the password away
        except BadInput as error:
            reason = str(error).rstrip(".")
        yield [] if reason == told else [VideoStatus(time.monotonic(), False, f"No video from {name}: {reason}.")]
        told = reason
        time.sleep(RETRY_S)


def _read_live(source: str, numbers: Iterator[int]) -> Iterator[Batch]:
    with open_live(source) as container:
        if (video := video_of(container)) is None:
            raise BadInput("it holds no video")
        connection, decoder = Connection(video, numbers), _LiveDecoder(video)
        packets: Iterable[av.Packet | None] = (packet for packet in container.demux(video) if packet.size)
        if container.duration:  # a file on a web server
            packets = paced(filter(None, packets), float(video.average_rate or 30))
        asked_s = time.monotonic()
        for packet in packets:
            decoder.note_read(asked_s, time.monotonic())
            yield [] if packet is None else connection.take(packet, decoder.decode)
            asked_s = time.monotonic()


class _LiveDecoder:
    """Skips to the next keyframe when decoding cannot keep up, so that delay never builds in the socket."""

    def __init__(self, video: av.VideoStream) -> None:
        self._codec = video.codec_context
        self._caught_up_s = self._shown_s = time.monotonic()
        self._skip_until_s = 0.0

    def note_read(self, asked_s: float, now_s: float) -> None:
        if now_s - asked_s > WAITED_S:
            self._caught_up_s = now_s
        elif now_s - self._caught_up_s > BEHIND_S:
            self._skip_until_s = now_s + KEYFRAME_PATIENCE_S

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        now_s = time.monotonic()
        if now_s < self._skip_until_s:
            still_behind = now_s - self._caught_up_s > BEHIND_S
            if packet is None or not packet.is_keyframe or (still_behind and now_s - self._shown_s < RETRY_S):
                return []
            self._skip_until_s = 0.0
        self._shown_s = now_s
        try:
            return self._codec.decode(packet)
        except av.FFmpegError:
            return []  # damaged, or sent before the first keyframe
