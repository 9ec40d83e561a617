"""A session's video is a row of short Matroska files, each playable alone and named for the time at which it begins.

Timestamps are the session's, so video needs no log to be found, and short files need no index to be searched.
"""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import av
from msgspec.structs import replace

from workers.model.decode import pixel_aspect_of
from workers.recording.format.chain import digest_of_file
from workers.recording.format.disk import Sink
from workers.recording.format.folder import VIDEO, part_path
from workers.recording.format.packets import MILLISECOND, Coding, Packet, add_copied_stream, interval_of, is_gap
from workers.recording.format.records import Part

PART_MS, PART_BYTES = 30_000, 4_000_000  # a seek reads a whole part
_FLUSHED = {"cluster_time_limit": "100", "flush_packets": "1"}
_NO_PROBING = {"probesize": "32", "fpsprobesize": "0", "skip_frame": "all"}  # or opening decodes a keyframe


def describe(t_ms: int, size_bytes: int, times_ms: list[int]) -> Part:
    times_ms = sorted(times_ms)
    interval_ms = interval_of(times_ms)
    breaks = [at_ms for a, b in pairwise(times_ms) if is_gap(b - a, interval_ms) for at_ms in (a, b)]
    edges = [*times_ms[:1], *breaks, *times_ms[-1:]]
    return Part(t_ms, size_bytes, tuple(zip(edges[::2], edges[1::2], strict=True)), interval_ms)


def list_parts(folder: Path) -> dict[int, int]:
    """Size in bytes by starting time, in order."""
    paths = sorted((folder / VIDEO).glob("[0-9]" * 10 + ".mkv"))
    return {int(path.stem): path.stat().st_size for path in paths if path.is_file()}


def read_part(path: Path) -> list[Packet]:
    """All that can be read of it, in decoding order."""
    packets: list[Packet] = []
    with (
        suppress(av.FFmpegError, OSError, IndexError),
        path.open("rb") as file,
        av.open(file, "r", "matroska", _NO_PROBING, buffer_size=1 << 18) as container,
    ):
        stream = container.streams.video[0]
        if (codec := stream.codec_context) is None or stream.time_base != MILLISECOND:
            return []
        pixel_aspect = pixel_aspect_of(stream.sample_aspect_ratio)
        coding = Coding(codec.name, codec.extradata or b"", codec.width, codec.height, pixel_aspect)
        for packet in container.demux(stream):
            if packet.size and packet.pts is not None:
                packets.append(Packet(packet.pts, bytes(packet), coding if packet.is_keyframe or not packets else None))
    return packets


class _PartWriter:
    def __init__(self, folder: Path, t_ms: int, coding: Coding) -> None:
        self.t_ms, self.coding = t_ms, coding
        self._times_ms: list[int] = []
        (folder / VIDEO).mkdir(exist_ok=True)
        self.sink = Sink(part_path(folder, t_ms), "xb")
        self._container = av.open(self.sink, "w", "matroska", container_options=_FLUSHED)
        self._stream = add_copied_stream(self._container, coding)

    def write(self, packet: Packet) -> None:
        stored = packet.for_av(self._stream)
        stored.dts = self.t_ms  # Matroska stores none, but the muxer wants one that never falls and never passes pts
        self._container.mux_one(stored)
        self.sink.check()
        self._times_ms.append(packet.t_ms)

    def close(self) -> Part:
        """Gives no description of a file that met trouble, so that readers find out for themselves what it holds."""
        try:
            self._container.close()
            self.sink.check()
            part = describe(self.t_ms, self.sink.path.stat().st_size, self._times_ms)
            return replace(part, sha256=digest_of_file(self.sink.path))  # only now, as the muxer goes back to the start
        except OSError, av.FFmpegError:
            return Part(self.t_ms, 0, (), 1)
        finally:
            self.sink.close()


class SegmentWriter:
    """Writes packets into parts. Raises OSError for the disk, and FFmpegError for packets that Matroska refuses."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._part: _PartWriter | None = None
        self._previous: _PartWriter | None = None
        self._unshared_key: list[Packet] = []
        self._finished: list[Part] = []
        self.written_bytes = 0

    @property
    def sink(self) -> Sink | None:
        """None while it waits for a keyframe."""
        return self._part.sink if self._part else None

    def write(self, packet: Packet) -> None:
        if not packet.follows:
            self.close()
        if packet.coding and (self._part is None or self._is_done(self._part, packet)):
            self._begin(packet, packet.coding)
        elif self._part and packet.t_ms > self._part.t_ms:
            self._close_previous()
            self._write(self._part, packet)
        elif self._previous:
            # In an open group, frames shown before a keyframe are stored after it, and need both it and the past.
            for needed in (*self._unshared_key, packet):
                self._write(self._previous, needed)
            self._unshared_key = []

    def take_finished(self) -> list[Part]:
        finished, self._finished = self._finished, []
        return finished

    def close(self) -> None:
        self._close_previous()
        self._previous, self._part = self._part, None
        self._close_previous()

    @staticmethod
    def _is_done(part: _PartWriter, key: Packet) -> bool:
        return key.coding != part.coding or key.t_ms - part.t_ms >= PART_MS or part.sink.written_bytes >= PART_BYTES

    def _begin(self, key: Packet, coding: Coding) -> None:
        if self._part and self._part.coding != coding:
            self.close()
        self._close_previous()
        self._previous, self._part, self._unshared_key = self._part, None, [key]
        self._part = _PartWriter(self._folder, key.t_ms, coding)
        self._part.write(key)  # only the header goes out now, and that does not count as video

    def _write(self, part: _PartWriter, packet: Packet) -> None:
        before = part.sink.written_bytes
        part.write(packet)
        self.written_bytes += part.sink.written_bytes - before

    def _close_previous(self) -> None:
        if self._previous:
            self._finished.append(self._previous.close())
            self._previous = None
