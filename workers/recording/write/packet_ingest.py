"""From what capture sends to packets on the session's clock: the camera's own where they can be kept, else ours.

A packet is timed when the decoder shows its frame. That order is true, whatever the camera's stamps say.
"""

from collections import deque
from dataclasses import dataclass
from fractions import Fraction

import av

from workers.model.frame import Frames
from workers.model.messages.video import FrameReady, StreamFormat, VideoPacket
from workers.recording.format.packets import Coding, Packet, parameter_sets
from workers.recording.write.encode import Encoder
from workers.recording.write.retimer import Retimer

# Those that both Matroska and MP4 hold.
COPIED_CODECS = ("h264", "hevc", "mjpeg", "mpeg4", "mpeg2video", "vp9")
KEYFRAME_PATIENCE_MS = 3000
LONGEST_GROUP_MS = 60_000
MOST_REORDERED = 24  # packets; no decoder holds one back for longer
REMEMBERED = 64


@dataclass(slots=True)
class _Waiting:
    index: int
    stamp_ms: Fraction
    arrived_ms: int
    data: bytes
    coding: Coding | None
    follows: bool
    t_ms: int | None = None


class _Stream:
    """One connection to the camera."""

    def __init__(self, number: int, now_ms: int, retimer: Retimer) -> None:
        self.number = number
        self._next_index = 0
        self.usable = True
        self.whole = False  # every packet since a keyframe has come
        self.key_ms = self.whole_ms = now_ms
        self._retimer = retimer
        self._tick_ms, self._extradata = Fraction(0), b""
        self._waiting: deque[_Waiting] = deque()  # in decoding order
        self._last: _Waiting | None = None  # to leave `_waiting`
        self._times_ms: dict[int, int] = {}  # by index
        self._unproven: deque[Packet] | None = deque(maxlen=REMEMBERED)  # held until a frame has come of them
        self._shown, self._reorders = -1, False

    def note_arrival(self, index: int, arrived_ms: int) -> None:
        # A stream without keyframes could be neither searched nor divided into parts.
        self.whole &= index == self._next_index and arrived_ms - self.key_ms < LONGEST_GROUP_MS
        self._next_index = index + 1

    def break_off(self) -> None:
        self.whole = False

    def abandon(self) -> None:
        self.usable = False

    def describe(self, described: StreamFormat, data: bytes) -> Coding:
        self._tick_ms = 1000 * Fraction(*described.time_base)
        self.usable &= described.codec in COPIED_CODECS
        # What the stream announced at its start may be missing, or out of date after a change of size.
        self._extradata = parameter_sets(described.codec, data) or self._extradata
        announced = described.extradata
        length_prefixed = announced.startswith(b"\1")
        extradata = announced if length_prefixed else self._extradata or announced
        return Coding(described.codec, extradata, described.width, described.height, Fraction(*described.pixel_aspect))

    def add(self, message: VideoPacket, arrived_ms: int, coding: Coding | None) -> None:
        stamp_ms = message.pts * self._tick_ms
        self._waiting.append(_Waiting(message.index, stamp_ms, arrived_ms, message.data, coding, self.whole))
        self.whole, self.whole_ms, self.key_ms = True, arrived_ms, arrived_ms if coding else self.key_ms

    def show(self, index: int) -> int | None:
        """The time of that packet's frame. None if the packet is not being kept."""
        self._reorders |= index < self._shown
        self._shown = index
        shown = next((each for each in self._waiting if each.index == index and each.t_ms is None), None)
        if shown:
            earlier = [each for each in self._waiting if each.index < index] if shown.coding else []
            for each in earlier:
                self._place_unshown(each)
            self._place_next(shown)
        return self._times_ms.get(index)

    def release(self, most_waiting: int = MOST_REORDERED) -> list[Packet]:
        packets = []
        while self._waiting and (self._waiting[0].t_ms is not None or len(self._waiting) > most_waiting):
            self._place_unshown(self._waiting[0])
            if (first := self._waiting.popleft()).t_ms is not None:
                packets.append(Packet(first.t_ms, first.data, first.coding, first.follows))
                self._last = first
        if self._unproven is None:
            return packets
        self._unproven.extend(packets)
        if self._shown in self._times_ms:
            packets, self._unproven = list(self._unproven), None
            return packets
        return []

    def _place_unshown(self, packet: _Waiting) -> None:
        """Its frame is damaged, or the decoder has skipped it to catch up."""
        if packet.t_ms is not None:
            return
        if not any(each.t_ms is not None and each.index > packet.index for each in self._waiting):
            before = [each for each in self._waiting if each.t_ms is None and each.stamp_ms < packet.stamp_ms]
            for each in (*sorted(before if self._reorders else [], key=lambda each: each.stamp_ms), packet):
                self._place_next(each)
            return
        last = self._last
        # An open group's leading frames need what came before the stream began, and nothing needs them.
        needed = last and (last.follows or packet.stamp_ms > last.stamp_ms)
        if needed and last and last.t_ms is not None and last.t_ms + 1 not in self._times_ms.values():
            self._place(packet, last.t_ms + 1)

    def _place_next(self, packet: _Waiting) -> None:
        """Frames take the times of arrival in turn, which undoes the order of decoding."""
        first = min((each for each in self._waiting if each.t_ms is None), key=lambda each: each.arrived_ms)
        first.arrived_ms, packet.arrived_ms = packet.arrived_ms, first.arrived_ms
        self._place(packet, self._retimer.place(packet.arrived_ms, packet.stamp_ms))

    def _place(self, packet: _Waiting, t_ms: int) -> None:
        packet.t_ms = self._times_ms[packet.index] = t_ms
        if len(self._times_ms) > REMEMBERED:
            del self._times_ms[next(iter(self._times_ms))]


class PacketIngest:
    def __init__(self, frames: Frames, after_ms: int) -> None:
        self.retimer = Retimer(after_ms)
        self._frames = frames
        self._stream: _Stream | None = None
        self._encoder: Encoder | None = None

    def packet(self, message: VideoPacket, arrived_ms: int) -> list[Packet]:
        packets = []
        if self._stream is None or self._stream.number != message.stream:
            packets, self._stream = self.end_stream(), _Stream(message.stream, arrived_ms, self.retimer)
        stream, described = self._stream, message.format
        stream.note_arrival(message.index, arrived_ms)
        coding = stream.describe(described, message.data) if described and described.width else None
        if not stream.usable:
            return packets
        if not stream.whole:
            packets += stream.release(0)
        if stream.whole or coding:
            self._encoder = None
            stream.add(message, arrived_ms, coding)
        return packets + stream.release()

    def frame(self, ready: FrameReady, arrived_ms: int, wanted: bool) -> tuple[int, list[Packet]]:
        """The frame's time in the video, and the packets that are now ready. Nothing is encoded unless `wanted`."""
        stream = self._stream
        if stream and ready.packet is not None and stream.usable:
            if (t_ms := stream.show(ready.packet)) is not None:
                return t_ms, stream.release()
            patient = arrived_ms - stream.whole_ms < KEYFRAME_PATIENCE_MS
            if stream.whole or (patient and arrived_ms - stream.key_ms < LONGEST_GROUP_MS):
                return arrived_ms, []
        t_ms = self.retimer.place(arrived_ms)
        if not wanted:
            self._encoder = None
        return t_ms, self._encode(ready.frame, t_ms) if wanted else []

    def end_stream(self) -> list[Packet]:
        """The packets whose frames the decoder still held."""
        packets = self._stream.release(0) if self._stream and self._stream.usable else []
        self.retimer.restart()
        return packets

    def await_keyframe(self) -> None:
        """The packets since the last keyframe were not kept. If none comes soon, frames are encoded instead."""
        self._encoder = None
        if self._stream:
            self._stream.break_off()

    def give_up_copying(self) -> None:
        self._encoder = None
        if self._stream:
            self._stream.abandon()

    def _encode(self, number: int, t_ms: int) -> list[Packet]:
        if (frame := self._frames.get(number)) is None:
            return []
        if self._encoder is None or self._encoder.size != frame.size:
            self._encoder = Encoder(frame.size)
        return self._encoder.encode(av.VideoFrame.from_numpy_buffer(frame.i420(), "yuv420p"), t_ms)
