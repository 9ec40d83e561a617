"""Compressed video on the session's clock, and how it gets in and out of containers."""

import io
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from statistics import median_low

import av
from av.container import OutputContainer
from msgspec import Struct

MILLISECOND = Fraction(1, 1000)
GAP_MS = 500
USUAL_INTERVAL_MS = 33


class Coding(Struct, frozen=True):
    codec: str
    extradata: bytes
    width: int
    height: int
    pixel_aspect: Fraction = Fraction(1)


class Packet(Struct, frozen=True):
    t_ms: int
    data: bytes
    coding: Coding | None = None  # given with every keyframe, and only then
    follows: bool = True  # nothing is missing between the packet before and this one

    def for_av(self, stream: av.stream.Stream | None = None, from_ms: int = 0) -> av.Packet:
        # Made straight from bytes, it would lack the zeros that decoders read past its end.
        packet: av.Packet = av.Packet(len(self.data))
        packet.update(self.data)
        if stream is not None:
            packet.stream = stream
        packet.pts, packet.time_base, packet.is_keyframe = self.t_ms - from_ms, MILLISECOND, self.coding is not None
        return packet


def parameter_sets(codec: str, data: bytes) -> bytes:
    """Those that an H.264 or H.265 keyframe carries between start codes."""
    if codec not in ("h264", "hevc") or not data.startswith((b"\0\0\1", b"\0\0\0\1")):
        return b""
    units = [unit.rstrip(b"\0") for unit in data.split(b"\0\0\1")]
    if codec == "h264":
        found = {unit: unit[0] & 31 for unit in units if unit and unit[0] & 31 in (7, 8)}
    else:
        found = {unit: unit[0] >> 1 for unit in units if unit and unit[0] >> 1 in (32, 33, 34)}
    whole = len(set(found.values())) == (2 if codec == "h264" else 3)
    return b"".join(b"\0\0\0\1" + unit for unit in found) if whole else b""


def add_copied_stream(container: OutputContainer, coding: Coding) -> av.VideoStream:
    """A stream that takes packets as they are."""
    # PyAV takes extradata only through a codec context, and opens that as an encoder unless it came from a template.
    with av.open(io.BytesIO(), "w", format="matroska") as scratch:
        template = scratch.add_stream(coding.codec, width=coding.width, height=coding.height)
        stream = container.add_stream_from_template(template)
    stream.codec_context.extradata, stream.time_base = coding.extradata or None, MILLISECOND
    assert isinstance(stream, av.VideoStream)
    stream.codec_context.sample_aspect_ratio = coding.pixel_aspect
    return stream


def interval_of(times_ms: Sequence[int]) -> int:
    """The usual time between these frames, which are in order."""
    return max(1, median_low([b - a for a, b in pairwise(times_ms)] or [USUAL_INTERVAL_MS]))


def is_gap(apart_ms: int, interval_ms: int) -> bool:
    return apart_ms > max(GAP_MS, 3 * interval_ms)
