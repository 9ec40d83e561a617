"""Copies a span of a session's packets into MP4, with no re-encoding."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from workers.recording.format.disk import Sink
from workers.recording.format.packets import MILLISECOND, Coding, Packet, add_copied_stream, interval_of
from workers.recording.read.footage import Footage


@dataclass(slots=True)
class Copy:
    """One MP4. A span needs several only if the camera changed its codec, or the shape of its pixels."""

    name: str
    coding: Coding
    times_ms: list[int] = field(default_factory=list)  # in decoding order
    hidden_ms: int = 0  # the lead-in from the keyframe before the span, which players skip

    def takes(self, coding: Coding) -> bool:
        changeable = coding.codec in ("h264", "hevc")
        alike = (coding.codec, coding.pixel_aspect) == (self.coding.codec, self.coding.pixel_aspect)
        return alike and (changeable or coding.extradata == self.coding.extradata)


def copy_video(footage: Footage, first_ms: int, last_ms: int, folder: Path, tick: Callable[[], None]) -> list[Copy]:
    """`first_ms` is the time of a frame, which becomes time 0. `tick` is called for each packet."""
    copies: list[Copy] = []
    for packet in _joined(footage, first_ms, last_ms):
        if packet.coding and not (copies and copies[-1].takes(packet.coding)):
            name = f"video-{len(copies) + 1}.mp4" if copies else "video.mp4"
            copies.append(Copy(name, packet.coding, hidden_ms=max(0, first_ms - packet.t_ms)))
        copies[-1].times_ms.append(packet.t_ms)
    packets = _joined(footage, first_ms, last_ms)
    for copy in copies:
        _write(folder / copy.name, copy, islice(packets, len(copy.times_ms)), tick)
    return copies


def _joined(footage: Footage, first_ms: int, last_ms: int) -> Iterator[Packet]:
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
    zero_ms, extradata = copy.times_ms[0] + copy.hidden_ms, copy.coding.extradata
    interval_ms = interval_of(sorted(copy.times_ms))
    sink = Sink(path, "xb")
    try:
        with av.open(sink, "w", "mp4") as container:
            stream = add_copied_stream(container, copy.coding)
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
