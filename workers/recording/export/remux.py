"""Copies a span of a session's packets into MP4. Only where a cut falls between keyframes are frames encoded again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from workers.model.decode import to_frame
from workers.recording.format.disk import Sink
from workers.recording.format.packets import MILLISECOND, Coding, Packet, add_copied_stream, interval_of
from workers.recording.read.footage import Footage
from workers.recording.write.encode import Encoder


@dataclass(slots=True)
class Copy:
    """One MP4. A span needs several only if the camera changed its codec, or the shape of its pixels."""

    name: str
    coding: Coding
    times_ms: list[int] = field(default_factory=list)  # in decoding order
    encoded: int = 0  # how many of them were encoded again

    def add(self, t_ms: int, encoded: bool) -> None:
        self.times_ms.append(t_ms)
        self.encoded += encoded

    def takes(self, coding: Coding) -> bool:
        changeable = coding.codec in ("h264", "hevc")
        alike = (coding.codec, coding.pixel_aspect) == (self.coding.codec, self.coding.pixel_aspect)
        return alike and (changeable or coding.extradata == self.coding.extradata)


def copy_video(footage: Footage, first_ms: int, last_ms: int, folder: Path, tick: Callable[[], None]) -> list[Copy]:
    """`first_ms` is the time of a frame, which becomes time 0. `tick` is called for each packet."""
    copies: list[Copy] = []
    for packet, encoded in _cut(footage, first_ms, last_ms):
        if packet.coding and not (copies and copies[-1].takes(packet.coding)):
            copies.append(Copy(f"video-{len(copies) + 1}.mp4" if copies else "video.mp4", packet.coding))
        copies[-1].add(packet.t_ms, encoded)
        tick()
    packets = (packet for packet, _ in _cut(footage, first_ms, last_ms))
    for copy in copies:
        _write(folder / copy.name, copy, islice(packets, len(copy.times_ms)), tick)
    return copies


def _cut(footage: Footage, first_ms: int, last_ms: int) -> Iterator[tuple[Packet, bool]]:
    """The packets of those frames and of no other, each with whether it had to be encoded again."""
    copying = False
    for key, *others in _groups(joined(footage, first_ms, last_ms)):
        assert key.coding
        group = [key, *(each for each in others if each.t_ms >= min(first_ms, key.t_ms))]
        times_ms = [packet.t_ms for packet in group]
        # In an open group, the frames that are shown before the keyframe need the group before.
        copying = first_ms <= key.t_ms and max(times_ms) <= last_ms and (copying or min(times_ms) == key.t_ms)
        if copying:
            yield from ((packet, False) for packet in group)
            continue
        encoder = None
        for t_ms, picture in footage.pictures(max(first_ms, min(times_ms)), min(last_ms, max(times_ms))):
            frame = to_frame(picture, 0, 0.0)
            encoder = encoder or Encoder(frame.size, hevc=key.coding.codec == "hevc")
            packets = encoder.encode(av.VideoFrame.from_numpy_buffer(frame.i420(), "yuv420p"), t_ms)
            yield from ((packet, True) for packet in packets)


def _groups(packets: Iterator[Packet]) -> Iterator[list[Packet]]:
    group: list[Packet] = []
    for packet in packets:
        if packet.coding and group:
            yield group
            group = []
        group.append(packet)
    yield from [group] if group else []


def joined(footage: Footage, first_ms: int, last_ms: int) -> Iterator[Packet]:
    """The stream as the camera sent it: a keyframe that two parts share is given once."""
    latest_ms = -1
    for packets in footage.packets(first_ms, last_ms):
        yield from packets[1:] if packets[0].t_ms == latest_ms else packets
        latest_ms = max(packet.t_ms for packet in packets)


def decoding_times(times_ms: list[int]) -> list[int]:
    """Rising, evenly spaced, and never after a packet's own time. Matroska does not store them, and MP4 needs them."""
    ordered, interval_ms = sorted(times_ms), interval_of(sorted(times_ms))
    rank = {t_ms: index for index, t_ms in enumerate(ordered)}
    depth = max(0, *(index - rank[t_ms] for index, t_ms in enumerate(times_ms)))
    stamps = [*(ordered[0] - back * interval_ms for back in range(depth, 0, -1)), *ordered][: len(times_ms)]
    for index in reversed(range(len(stamps) - 1)):
        stamps[index] = min(stamps[index], stamps[index + 1] - 1)
    return stamps


def _announce(packet: av.Packet, extradata: bytes) -> None:
    """The muxer gives the packets from this one on a second description, as MP4 wants for a change of size."""
    kind = packet_sidedata_type_from_literal("new_extradata")
    change = PacketSideData(kind, len(extradata))  # type: ignore[call-arg]  # PyAV's stubs lack the constructor
    change.update(extradata)
    packet.set_sidedata(change)


def _write(path: Path, copy: Copy, packets: Iterator[Packet], tick: Callable[[], None]) -> None:
    zero_ms, extradata = min(copy.times_ms), copy.coding.extradata
    interval_ms = interval_of(sorted(copy.times_ms))
    sink = Sink(path, "xb")
    try:
        with av.open(sink, "w", "mp4") as container:
            stream = add_copied_stream(container, copy.coding)
            if copy.coding.codec == "hevc":
                stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's own choice
            for packet, decoding_ms in zip(packets, decoding_times(copy.times_ms), strict=True):
                stored = packet.for_av(stream, zero_ms)
                stored.dts, stored.duration, stored.time_base = decoding_ms - zero_ms, interval_ms, MILLISECOND
                if packet.coding and packet.coding.extradata != extradata:
                    extradata = packet.coding.extradata
                    _announce(stored, extradata)
                container.mux_one(stored)
                sink.check()
                tick()
        sink.check()
    finally:
        sink.close()
