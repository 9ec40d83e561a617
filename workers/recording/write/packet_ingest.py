"""From what capture sends to packets on the session's clock: the camera's own where they can be kept, else ours."""

from collections import deque
from fractions import Fraction

import av

from workers.model.frame import Frames
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket
from workers.recording.format.packets import Coding, Packet, parameter_sets
from workers.recording.write.encode import Encoder

# Those that both Matroska and MP4 hold.
COPIED_CODECS = ("h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp9")
DRIFT_MS = 100
LEADING_MS = 2000
KEYFRAME_PATIENCE_MS = 3000
LONGEST_GROUP_MS = 60_000
REMEMBERED = 64


class Retimer:
    """Keeps the camera's even spacing, but never strays far from the time of arrival.

    A camera's own stamps may jump, or be invented at 25 a second whatever the true rate. Arrivals alone would jitter,
    and would lose the order of B-frames.
    """

    def __init__(self, after_ms: int) -> None:
        self.latest_ms = after_ms
        self._anchors: deque[tuple[Fraction, int]] = deque(maxlen=2)  # the two highest stamps, and their times

    def forget(self) -> None:
        self._anchors.clear()

    def place_raw(self, arrived_ms: int) -> int:
        self.latest_ms = max(arrived_ms, self.latest_ms + 1)
        return self.latest_ms

    def place(self, stamp_ms: Fraction, arrived_ms: int, key: bool) -> int:
        if self._anchors:
            high, high_ms = self._anchors[-1]
            low, low_ms = self._anchors[0] if len(self._anchors) == 2 else (high - LEADING_MS, high_ms - LEADING_MS)
            if low < stamp_ms < high and not key:
                return round(low_ms + (high_ms - low_ms) * (stamp_ms - low) / (high - low))
            if stamp_ms > high:
                step_ms = round(stamp_ms) - round(high)
                near_ms = max(arrived_ms - DRIFT_MS, min(high_ms + step_ms, arrived_ms + DRIFT_MS))
                arrived_ms = max(near_ms, high_ms + min(step_ms // 4, 20))  # leaves room for B-frames in a burst
        self._anchors.append((stamp_ms, self.place_raw(arrived_ms)))
        return self.latest_ms


class _Stream:
    """One connection to the camera."""

    def __init__(self, number: int, now_ms: int) -> None:
        self.number = number
        self.next_index = 0
        self.tick_ms = Fraction(0)
        self.extradata = b""
        self.usable = True
        self.whole = False  # every packet since a keyframe has come
        self.key_ms = self.whole_ms = now_ms
        self.times_ms: dict[int, int] = {}  # by pts
        self.unproven: deque[Packet] | None = deque(maxlen=REMEMBERED)  # held until a frame has come of them
        self._shown: deque[int] = deque(maxlen=30)

    def describe(self, described: StreamFormat, data: bytes) -> Coding:
        self.tick_ms = 1000 * Fraction(*described.time_base)
        self.usable &= described.codec in COPIED_CODECS
        # What the stream announced at its start may be missing, or out of date after a change of size.
        self.extradata = parameter_sets(described.codec, data) or self.extradata
        announced = described.extradata
        length_prefixed = announced.startswith(b"\1")
        extradata = announced if length_prefixed else self.extradata or announced
        return Coding(described.codec, extradata, described.width, described.height, Fraction(*described.pixel_aspect))

    def note_shown(self, pts: int) -> None:
        """A file with B-frames and no timestamps has been stamped in decoding order, and cannot be replayed by them."""
        self._shown.append(pts)
        shown = list(self._shown)
        self.usable &= sum(map(int.__gt__, shown[:-1], shown[1:], strict=True)) < 3


class PacketIngest:
    def __init__(self, frames: Frames, after_ms: int) -> None:
        self._frames = frames
        self._retimer = Retimer(after_ms)
        self._stream: _Stream | None = None
        self._encoder: Encoder | None = None

    def packet(self, message: VideoPacket, arrived_ms: int) -> list[Packet]:
        if self._stream is None or self._stream.number != message.stream:
            self._stream = _Stream(message.stream, arrived_ms)
        stream, described = self._stream, message.format
        # A stream without keyframes could be neither searched nor divided into parts.
        stream.whole &= message.index == stream.next_index and arrived_ms - stream.key_ms < LONGEST_GROUP_MS
        stream.next_index = message.index + 1
        coding = stream.describe(described, message.data) if described and described.width else None
        if not stream.usable or not (stream.whole or coding):
            return []
        if not stream.whole:
            self._retimer.forget()
            self._encoder = None
        t_ms = self._retimer.place(message.pts * stream.tick_ms, arrived_ms, coding is not None)
        packet = Packet(t_ms, message.data, coding, follows=stream.whole)
        stream.whole, stream.whole_ms, stream.key_ms = True, arrived_ms, arrived_ms if coding else stream.key_ms
        stream.times_ms[message.pts] = t_ms
        if len(stream.times_ms) > REMEMBERED:
            del stream.times_ms[next(iter(stream.times_ms))]
        if stream.unproven is None:
            return [packet]
        stream.unproven.append(packet)
        return []

    def frame(self, ready: FrameReady, arrived_ms: int, wanted: bool) -> tuple[int, list[Packet]]:
        """The frame's time in the video, and the packets that are now ready. Nothing is encoded unless `wanted`."""
        stream = self._stream
        if stream and ready.pts is not None and stream.usable:
            stream.note_shown(ready.pts)
            if (t_ms := stream.times_ms.get(ready.pts)) is not None:
                proven, stream.unproven = list(stream.unproven or ()), None
                return t_ms, proven
            patient = arrived_ms - stream.whole_ms < KEYFRAME_PATIENCE_MS
            if stream.whole or (patient and arrived_ms - stream.key_ms < LONGEST_GROUP_MS):
                return arrived_ms, []
        t_ms = self._retimer.place_raw(arrived_ms)
        if not wanted:
            self._encoder = None
        return t_ms, self._encode(ready.frame, t_ms) if wanted else []

    def await_keyframe(self) -> None:
        """The packets since the last keyframe were not kept. If none comes soon, frames are encoded instead."""
        self._encoder = None
        if self._stream:
            self._stream.whole = False

    def give_up_copying(self) -> None:
        self._encoder = None
        if self._stream:
            self._stream.usable = False

    def _encode(self, number: int, t_ms: int) -> list[Packet]:
        if (frame := self._frames.get(number)) is None:
            return []
        if self._encoder is None or self._encoder.size != frame.size:
            self._encoder = Encoder(frame.size)
        return self._encoder.encode(av.VideoFrame.from_numpy_buffer(frame.i420(), "yuv420p"), t_ms)
