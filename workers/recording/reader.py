"""Opens a session, finished or not. Reading changes nothing in its folder."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import av
from msgspec.structs import replace

from workers.model.decode import to_frame
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.messages.control import ControlStatus
from workers.model.messages.tracking import TrackingReport
from workers.model.overlay import Overlay
from workers.model.site import Site
from workers.recording.format.additions import append, read_all
from workers.recording.format.folder import LOG, NOTES, camera_folders, check_folder, is_session, read_manifest
from workers.recording.format.journal import Journal, read_lines
from workers.recording.format.records import Manifest, Note
from workers.recording.read.footage import Decoded, Footage
from workers.recording.read.log_reader import LogReader
from workers.recording.read.timeline import Span, survey

__all__ = ["Moment", "Session", "can_carry_on", "is_session"]


@dataclass(frozen=True, slots=True)
class Moment:
    """One frame and all that was known of it. Every time in here is in seconds from the session's start."""

    time_s: float
    utc_s: float
    frame: Frame | None  # None where the log goes on without video
    report: TrackingReport | None
    status: ControlStatus | None
    site: Site
    examined: bool  # False where tracking skipped this frame, and `report` is that of one just before
    sightings: Mapping[int, int] | None = None  # the number of each track's sighting
    rough: bool = False  # these three are as in Overlay
    doubt_s: float = 0.0
    file_s: float | None = None

    @property
    def overlay(self) -> Overlay:
        overlay = Overlay.of(self.report, self.status, self.site, self.utc_s, self.sightings, self.rough)
        return replace(overlay, doubt_s=self.doubt_s, file_s=self.file_s)


class Session:
    """Raises BadInput for a folder that is no session, or is too damaged or too new. It holds no file open.

    One thread at a time: an export in the background opens its own.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest = read_manifest(folder)
        try:
            self._journal, self.footage = Journal(folder), Footage(folder)
            self.history = LogReader(self._journal)
            self.timeline = survey(folder, self._manifest, self._journal, self.footage)
        except OSError as error:
            raise BadInput(f"The session {folder} cannot be read: {error.strerror}.") from None
        if self.footage.after(0) is None and (self.footage.damaged or (self.damage and not self._journal.blocks)):
            raise BadInput(f"The session {folder} is damaged: none of its video can be read.")

    def refresh(self) -> None:
        """Catch up with a session that is still being written. This makes a new `timeline`."""
        try:
            self._journal.refresh()
            self.timeline = survey(self.folder, self._manifest, self._journal, self.footage)
        except OSError:
            return  # the disk has gone; what is already known still stands

    @property
    def manifest(self) -> Manifest:
        return self.timeline.manifest

    def others(self) -> tuple[list[Session], list[str]]:
        """The site's other cameras, newly opened, and why any cannot be."""
        sessions, faults = [], []
        for folder in camera_folders(self.folder):
            try:
                sessions.append(Session(folder))
            except BadInput as problem:
                faults.append(str(problem))
        return sessions, faults

    def camera(self, name: str) -> Session:
        others, faults = self.others()
        for each in (self, *others):
            if each.manifest.camera_name in ("", name):
                return each
        raise BadInput(" ".join([f"The session {self.folder} has no camera {name!r}.", *faults]))

    def time_in(self, other: Session, time_s: float) -> float:
        """The same moment in another camera's part of the session."""
        return time_s + self.timeline.utc_s(time_s) - other.timeline.utc_s(time_s)

    @property
    def duration_s(self) -> float:
        return self.timeline.duration_s

    @property
    def whole(self) -> Span:
        return Span(0.0, self.duration_s)

    @property
    def damage(self) -> list[str]:
        """What has happened to its files since they were written, as far as shows without `integrity.verify`."""
        found = [f"{path.name} is missing, cut short or altered." for path in self.footage.damaged]
        unreadable = not self._journal.blocks and bool(self.footage.parts or any(read_lines(self.folder / LOG)))
        cut_short = self._journal.cut_short and not self.timeline.closed
        return [*found, f"{LOG} is missing or cut short."] if cut_short or unreadable else found

    @property
    def frame_count(self) -> int:
        """A close guess."""
        return sum(1 + (last - first) // p.interval_ms for p in self.footage.parts for first, last in p.stretches)

    def moment(self, time_s: float, most_pixels: float = math.inf) -> Moment | None:
        """The last frame at or before that time, or else the first. `most_pixels` bounds the decoding, not exactly."""
        t_ms = self.footage.nearest(round(time_s * 1000))
        decoded = None if t_ms is None else self.footage.picture(t_ms, most_pixels)
        return self._moment(*decoded) if decoded else None

    def moments(self, span: Span | None = None) -> Iterator[Moment]:
        """Every frame of the video."""
        return (self._moment(t_ms, picture) for t_ms, picture in self._pictures(span or self.whole))

    def unfilmed_moments(self, span: Span) -> Iterator[Moment]:
        """The frames that the log knows and the video lacks."""
        for gap in self.timeline.gaps:
            last_ms = round(min(span.end_s, gap.end_s) * 1000) - (gap.end_s < self.duration_s)
            for t_ms in self.history.frame_times_ms(round(max(span.start_s, gap.start_s) * 1000), last_ms):
                yield self._moment(t_ms, None)

    def frames(self) -> Iterator[Frame]:
        """The video as a clip: numbered from 0, and timed from its first frame."""
        first_ms = self.footage.after(0) or 0
        for number, (t_ms, picture) in zip(count(), self._pictures(self.whole)):
            yield to_frame(picture, number, (t_ms - first_ms) / 1000)

    def _pictures(self, span: Span) -> Iterator[Decoded]:
        return self.footage.pictures(round(span.start_s * 1000), round(span.end_s * 1000))

    def _moment(self, t_ms: int, picture: av.VideoFrame | None) -> Moment:
        logged, time_s = self.history.about(t_ms), t_ms / 1000
        frame = None if picture is None else to_frame(picture, -1 if logged.frame is None else logged.frame, time_s)
        timeline, delay = self.timeline, self.timeline.delay_at(time_s)
        sureness = not timeline.camera(time_s)[1], delay.held_ms / 1000 if delay else 0.0, self.file_s(time_s)
        said = logged.report, logged.status, timeline.site(time_s), logged.examined, timeline.sighting_numbers(time_s)
        return Moment(time_s, timeline.utc_s(time_s), frame, *said, *sureness)

    def file_s(self, time_s: float) -> float | None:
        """The time in the video file that was played. None for a live camera."""
        if not self.timeline.from_file:
            return None
        t_ms = round(time_s * 1000)
        frame_ms = max(self.history.frame_times_ms(t_ms - 1000, t_ms), default=t_ms)
        if (file_ms := self.history.about(frame_ms).file_ms) is None:  # count from the first frame
            frame_ms, file_ms = self.footage.parts[0].t_ms if self.footage.parts else 0, 0
        return max(0, file_ms + t_ms - frame_ms) / 1000

    @property
    def notes(self) -> list[Note]:
        return read_all(self.folder / NOTES, Note)

    def add_note(self, text: str, utc_s: float, time_s: float | None = None, sighting: int | None = None) -> None:
        """A dated addition, about a moment, a sighting or the whole session. Nothing that was recorded is rewritten."""
        note = Note(round(utc_s, 3), text, None if time_s is None else round(time_s * 1000), sighting)
        try:
            append(self.folder / NOTES, note)
        except OSError as error:
            raise BadInput(f"The note cannot be saved in {self.folder}: {error.strerror}.") from None


def can_carry_on(folder: Path) -> bool:
    """Whether this is a session that was never closed, and that nobody is writing."""
    try:
        if Session(folder).timeline.closed:
            return False
        check_folder(folder, resume=True)
    except BadInput:
        return False
    return True
