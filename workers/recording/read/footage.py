"""Finds and decodes any frame of a session's video. A frame is known by its time in milliseconds."""

import math
from bisect import bisect_left, bisect_right
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import av

from workers.model.cores import cores
from workers.model.decode import with_square_pixels
from workers.model.frame import MAX_PIXELS
from workers.recording.format.folder import part_path
from workers.recording.format.packets import Packet
from workers.recording.format.records import Part
from workers.recording.format.segments import describe, list_parts, read_part

CACHED_PIXELS = 20 * 1920 * 1080
CACHED_FRAMES = 120
MOST_THREADS = 16
KEPT_BEFORE_MS, STEP_MS = 70, 1000
UNSETTLED_MS = 1000  # B-frames may yet be stored this far behind the newest frame
Decoded = tuple[int, av.VideoFrame]


def decode(packets: Sequence[Packet]) -> Iterator[Decoded]:
    """From the keyframe that comes first. Frames that are damaged, or need what came before it, are left out."""
    if not packets or (coding := packets[0].coding) is None:
        return
    codec = av.CodecContext.create(coding.codec, "r")
    assert isinstance(codec, av.VideoCodecContext)
    codec.extradata, codec.width, codec.height = coding.extradata or None, coding.width, coding.height
    codec.thread_type, codec.options = "AUTO", {"max_pixels": str(2 * MAX_PIXELS)}
    codec.thread_count = min(cores(), MOST_THREADS)  # FFmpeg's own choice is one more, which lengthens a seek
    last_ms = packets[0].t_ms - 1
    for packet in (*packets, None):
        pictures = []
        with suppress(av.FFmpegError):
            pictures = codec.decode(packet.for_av() if packet else None)
        for picture in pictures:
            if picture.pts is not None and picture.pts > last_ms:
                last_ms = picture.pts
                yield last_ms, with_square_pixels(picture, coding.pixel_aspect)


class _Loaded:
    """One part, in memory."""

    def __init__(self, folder: Path, part: Part) -> None:
        self.part = part
        self.packets = read_part(part_path(folder, part.t_ms))
        self.times_ms = sorted({packet.t_ms for packet in self.packets})
        self._keys = [index for index, packet in enumerate(self.packets) if packet.coding]

    def serves(self, part: Part, t_ms: int) -> bool:
        """A part that is still being written need be read again only near its end."""
        return part == self.part or (part.t_ms == self.part.t_ms and t_ms < self.part.stretches[-1][1] - UNSETTLED_MS)

    def key_before(self, t_ms: int) -> int:
        """The position of the keyframe from which that frame is decoded."""
        found = bisect_right(self._keys, t_ms, key=lambda index: self.packets[index].t_ms)
        return self._keys[found - 1] if found else 0


class Footage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._measured: dict[int, Part] = {}
        self._loaded: _Loaded | None = None
        self._cache: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._run: Iterator[Decoded] = iter(())
        self._run_ms: int | None = None  # the last frame that `_run` gave
        self._asked_ms = 0
        self._undecodable: set[int] = set()
        self.parts: list[Part] = []
        self._altered: set[int] = set()
        self._unreadable: set[int] = set()  # found out only when they are loaded

    @property
    def damaged(self) -> list[Path]:
        return [part_path(self._folder, t_ms) for t_ms in sorted(self._altered | self._unreadable)]

    def refresh(self, logged: Iterable[Part]) -> None:
        """Files are read only where the log does not vouch for them: after a crash, that is the last one."""
        sizes, described = list_parts(self._folder), {part.t_ms: part for part in logged if part.stretches}
        self._altered = {t_ms for t_ms, part in described.items() if sizes.get(t_ms) != part.size_bytes}
        self.parts = []
        for t_ms, size in sizes.items():
            known = (part for part in (described.get(t_ms), self._measured.get(t_ms)) if part)
            if (part := next((part for part in known if part.size_bytes == size), None)) is None:
                times_ms = [packet.t_ms for packet in read_part(part_path(self._folder, t_ms))]
                part = self._measured[t_ms] = describe(t_ms, size, times_ms)
            if part.stretches:
                self.parts.append(part)

    def before(self, t_ms: int) -> int | None:
        """The last frame at or before this time."""
        for index in reversed(range(bisect_right(self.parts, t_ms, key=lambda part: part.t_ms))):
            times_ms = self._load(self.parts[index], t_ms).times_ms
            if found := bisect_right(times_ms, t_ms):
                return times_ms[found - 1]
        return None

    def after(self, t_ms: int) -> int | None:
        """The first frame at or after this time."""
        for part in self._parts_in(t_ms, math.inf):
            times_ms = self._load(part, t_ms).times_ms
            if (found := bisect_left(times_ms, t_ms)) < len(times_ms):
                return times_ms[found]
        return None

    def nearest(self, t_ms: int) -> int | None:
        """The frame that is showing at this time, or else the first."""
        return self.after(t_ms) if (found_ms := self.before(t_ms)) is None else found_ms

    def picture(self, t_ms: int, most_pixels: float = math.inf) -> Decoded | None:
        """None if that frame is damaged. With `most_pixels` decoded, it gives the frame that it has got to."""
        asked_ms, self._asked_ms = self._asked_ms, t_ms
        if t_ms in self._cache:
            return t_ms, self._cache[t_ms]
        if t_ms in self._undecodable:
            return None
        loaded = self._load(self.parts[bisect_right(self.parts, t_ms, key=lambda part: part.t_ms) - 1], t_ms)
        if not loaded.packets:
            return None
        key = loaded.key_before(t_ms)
        if self._run_ms is None or not loaded.packets[key].t_ms - 1 <= self._run_ms < t_ms:
            self._run = decode(loaded.packets[key:])
        # Holding frames makes the decoder allocate new ones, so a jump keeps few and a walk backwards keeps all.
        keep_from_ms = 0 if 0 < asked_ms - t_ms <= STEP_MS else t_ms - KEPT_BEFORE_MS
        for at_ms, picture in self._run:
            self._run_ms, most_pixels = at_ms, most_pixels - picture.width * picture.height
            if at_ms >= keep_from_ms or most_pixels <= 0:
                self._remember(at_ms, picture)
            if at_ms > t_ms:
                break
            if at_ms == t_ms or most_pixels <= 0:
                return at_ms, picture
        else:
            self._run_ms = None
        self._undecodable.add(t_ms)
        return None

    def packets(self, first_ms: int, last_ms: int) -> Iterator[list[Packet]]:
        """For each part, the fewest packets from which its frames between these times can be decoded."""
        for part in self._parts_in(first_ms, last_ms):
            loaded = self._read(part)
            wanted = [index for index, packet in enumerate(loaded.packets) if first_ms <= packet.t_ms <= last_ms]
            if wanted:
                earliest_ms = min(loaded.packets[index].t_ms for index in wanted)
                yield loaded.packets[loaded.key_before(earliest_ms) : wanted[-1] + 1]

    def keyframe_before(self, t_ms: int) -> int | None:
        """The time of the keyframe that the frame at or after this time is decoded from."""
        return next((packets[0].t_ms for packets in self.packets(t_ms, t_ms + 1000)), None)

    def pictures(self, first_ms: int, last_ms: int) -> Iterator[Decoded]:
        next_ms = first_ms
        for packets in self.packets(first_ms, last_ms):
            for t_ms, picture in decode(packets):
                if next_ms <= t_ms <= last_ms:
                    next_ms = t_ms + 1
                    yield t_ms, picture

    def _parts_in(self, first_ms: int, last_ms: float) -> Iterator[Part]:
        return (part for part in self.parts if part.t_ms <= last_ms and part.stretches[-1][1] >= first_ms)

    def _load(self, part: Part, t_ms: int) -> _Loaded:
        if self._loaded is None or not self._loaded.serves(part, t_ms):
            self._run, self._run_ms, self._loaded = iter(()), None, None  # frees the old part before the new is read
            self._loaded = self._read(part)
        return self._loaded

    def _read(self, part: Part) -> _Loaded:
        loaded = _Loaded(self._folder, part)
        if part.stretches[-1][1] not in loaded.times_ms:
            self._unreadable.add(part.t_ms)
        return loaded

    def _remember(self, t_ms: int, picture: av.VideoFrame) -> None:
        """Stepping backwards would otherwise decode a whole group for every frame."""
        self._cache[t_ms] = picture
        while len(self._cache) > min(CACHED_FRAMES, CACHED_PIXELS // (picture.width * picture.height)):
            self._cache.popitem(last=False)
