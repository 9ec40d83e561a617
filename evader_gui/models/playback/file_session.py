"""A video file while it is being searched: its session as far as that has come, and the file itself beyond."""

import math
from collections.abc import Iterator
from pathlib import Path

import av

from workers.capture.clip import Clip
from workers.capture.feeds import PixelAspect
from workers.model.decode import with_square_pixels
from workers.recording.read.footage import Decoded, Footage
from workers.recording.reader import Session

LONGEST_RUN_S = 2.0  # further ahead than this, seeking is quicker than decoding on


class FileFootage(Footage):
    """The frames that are not recorded yet are taken to come at the file's average rate."""

    def __init__(self, folder: Path, clip: Clip) -> None:
        super().__init__(folder)
        self.unsearched = clip.frame_count or 0  # 0 once the search has ended
        self._clip = clip
        self._pictures: Iterator[tuple[float, av.VideoFrame]] = iter(())
        self._sought_s = self._reached_s = math.inf

    @property
    def first_ms(self) -> int:
        return self.parts[0].stretches[0][0] if self.parts else 0

    @property
    def recorded_ms(self) -> int:
        return self.parts[-1].stretches[-1][1] if self.parts else -1

    @property
    def last_ms(self) -> int:
        return max(self.recorded_ms, self._time_ms(self.unsearched - 1))

    def end_search(self) -> None:
        self.unsearched = 0

    def before(self, t_ms: int) -> int | None:
        ahead_ms = self._time_ms(min(math.floor(self._index(t_ms + 0.499)), self.unsearched - 1))
        return ahead_ms if ahead_ms > self.recorded_ms else super().before(t_ms)

    def after(self, t_ms: int) -> int | None:
        if t_ms <= self.recorded_ms:
            return super().after(t_ms)
        index = max(0, math.ceil(self._index(t_ms - 0.499)))
        return self._time_ms(index) if index < self.unsearched else None

    def picture(self, t_ms: int, most_pixels: float = math.inf) -> Decoded | None:
        if t_ms <= self.recorded_ms:
            return super().picture(t_ms, most_pixels)
        wanted_s = (self._index(t_ms) - 0.5) / self._clip.fps
        if not self._reached_s < wanted_s <= max(self._reached_s, self._sought_s) + LONGEST_RUN_S:
            self._sought_s, self._pictures = wanted_s, self._from(wanted_s)
        for time_s, picture in self._pictures:
            self._reached_s, most_pixels = time_s, most_pixels - picture.width * picture.height
            if time_s >= wanted_s or most_pixels <= 0:
                at_ms = min(t_ms, self._time_ms(round(time_s * self._clip.fps)))
                shown = with_square_pixels(picture, PixelAspect(self._clip.video)())
                return t_ms if time_s >= wanted_s else at_ms, shown
        return None

    def _index(self, t_ms: float) -> float:
        return (t_ms - self.first_ms) * self._clip.fps / 1000

    def _time_ms(self, index: int) -> int:
        return self.first_ms + round(1000 * index / self._clip.fps)

    def _from(self, time_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """From the keyframe before. A bare stream has no index, and gives nothing."""
        clip, video = self._clip, self._clip.video
        tick_s, start = float(video.time_base or 1), video.start_time or 0
        try:
            video.container.seek(start + round(max(0.0, time_s) / tick_s), stream=video)  # type: ignore[attr-defined]
        except av.FFmpegError:
            return
        for picture in clip.pictures():
            if picture.pts is None:
                return
            yield (picture.pts - start) * tick_s, picture


class FileSession(Session):
    footage: FileFootage

    def __init__(self, folder: Path, clip: Clip) -> None:
        super().__init__(folder)
        self.footage = FileFootage(folder, clip)
        self.refresh()

    @property
    def duration_s(self) -> float:
        return max(0, self.footage.last_ms) / 1000
