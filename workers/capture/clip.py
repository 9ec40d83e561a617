"""A video file, read from start to end."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from workers.model.decode import ContrastStretch, check_size, to_frame
from workers.model.errors import BadInput
from workers.model.frame import Frame

# FFmpeg also opens text and still pictures as video.
NOT_VIDEO = ("tty", "bin", "xbin", "adf", "idf", "image2", "ico")
SHORT_BY_S = 0.5  # declared lengths are rounded, and count a last frame in different ways
USUAL_FPS = 30.0


def video_of(container: InputContainer) -> av.VideoStream | None:
    """The first moving picture that can be decoded: not a sound file's cover."""
    streams = container.streams.video
    return next((s for s in streams if s.codec_context and not s.disposition & Disposition.attached_pic), None)


class Clip:
    """Raises BadInput on opening a file that is no video, and after the last good frame of a damaged one.

    Its frames are in the file's own pixels, square or not, as labels and track files are.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = self._open()
        try:
            self.video = self._check()
        except BadInput:
            self.close()
            raise
        # FFmpeg times a stream that has no container at 25 a second, whatever it declares itself.
        bare = self._container.format.flags & Flags.no_timestamps.value
        declared = self.video.codec_context.framerate if bare else None
        self.fps = float(declared or self.video.average_rate or self.video.guessed_rate or USUAL_FPS)
        self._length_s = (self._container.duration or 0) / av.time_base
        self.frame_count = self.video.frames or round(self._length_s * self.fps) or None
        self._decoded = self._undecodable = 0
        self._cut_off = False

    def _open(self) -> InputContainer:
        try:
            with self.path.open("rb") as file:
                empty = not file.read(1)
        except FileNotFoundError:
            raise BadInput(f"{self.path} does not exist.") from None
        except OSError as error:
            raise BadInput(f"{self.path} cannot be read: {error.strerror}.") from None
        if empty:
            raise BadInput(f"{self.path} is empty.")
        try:
            # A playlist must not be able to send Evader to the network.
            return av.open(f"file:{self.path}", options={"protocol_whitelist": "file"})
        except av.FFmpegError:
            raise BadInput(f"{self.path} is not a video, or was cut off before its index was written.") from None

    def _check(self) -> av.VideoStream:
        kind, video = self._container.format.name, video_of(self._container)
        still = kind.endswith("_pipe") and self.path.suffix.lower() not in (".mjpeg", ".mjpg")
        if video is None or still or kind in NOT_VIDEO:
            raise BadInput(f"{self.path} is not a video.")
        if video.codec_context.width:
            try:
                check_size(video.codec_context.width, video.codec_context.height)
            except BadInput as problem:
                raise BadInput(f"{self.path}: {problem}") from None
        return video

    def packets(self) -> Iterator[av.Packet]:
        """The video's packets. Where they end tells whether the file is whole."""
        start_s, end_s, count = math.inf, -math.inf, 0
        try:
            for packet in self._container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None and packet.time_base:
                    tick_s = float(packet.time_base)
                    start_s = min(start_s, stamp * tick_s)
                    end_s = max(end_s, (stamp + (packet.duration or 0)) * tick_s)
                if packet.size and packet.stream_index == self.video.index:
                    count += 1
                    self._cut_off = packet.is_corrupt
                    if self._container.format.name == "avi" and self.video.codec_context.has_b_frames:
                        packet.pts = None  # AVI stores no times of showing, and FFmpeg's guesses are unordered
                    yield packet
        except av.FFmpegError:
            self._cut_off = True
        if count != self.video.frames and end_s > start_s:
            declared_s = self.video.frames / self.fps or self._length_s
            # Some containers count their length from zero, others from their first packet.
            self._cut_off |= max(end_s, end_s - start_s) < declared_s - max(SHORT_BY_S, 2 / self.fps)

    def decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        """With None, the frames that the decoder still holds."""
        try:
            pictures = self.video.codec_context.decode(packet)
        except av.FFmpegError:
            # A stream saved from mid-way begins with packets that refer to pictures it lacks. That is no damage.
            self._undecodable += self._decoded > 0
            return []
        self._decoded += len(pictures)
        return pictures

    def check_whole(self) -> None:
        """Call after the last packet."""
        if self._cut_off:
            raise BadInput(f"{self.path} is cut off after {self._decoded} frames.")
        if not self._decoded:
            raise BadInput(f"{self.path} holds no picture that can be decoded.")
        if self._undecodable:
            raise BadInput(f"{self.path} is damaged: {self._undecodable} of its frames cannot be decoded.")

    def __iter__(self) -> Iterator[Frame]:
        self.video.codec_context.thread_type = "AUTO"  # decodes ahead; too much delay for live video
        clock, stretch = FileClock(self), ContrastStretch()
        for number, picture in enumerate(self.pictures()):
            yield to_frame(picture, number, clock.time_of(picture.pts), stretch=stretch)
        self.check_whole()

    def pictures(self) -> Iterator[av.VideoFrame]:
        for packet in self.packets():
            yield from self.decode(packet)
        yield from self.decode(None)

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class FileClock:
    """The time in a file of each of its frames in turn, from 0."""

    def __init__(self, clip: Clip) -> None:
        self._tick_s, self._interval_s = float(clip.video.time_base or 0), 1 / clip.fps
        self._time_s, self._origin_s = -self._interval_s, math.nan

    def time_of(self, stamp: int | None) -> float:
        stamp_s = math.nan if stamp is None else stamp * self._tick_s
        if stamp_s - self._origin_s > self._time_s:
            self._time_s = stamp_s - self._origin_s
        else:  # the first frame, one with no stamp, or a join at which the stamps start again
            self._time_s += self._interval_s
            self._origin_s = stamp_s - self._time_s
        return self._time_s
