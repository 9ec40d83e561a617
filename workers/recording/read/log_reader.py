"""What tracking and control said at any time, read from the log a few seconds at a time."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

from workers.model.messages.control import ControlStatus
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import TrackingReport
from workers.recording.format.journal import Journal
from workers.recording.format.records import Block, Picture, Pointing, SituationRecord, Tracks
from workers.recording.format.situations import situation_of
from workers.recording.format.translate import report_of, status_of

PAGES = 16
NEAR_MS = 1500  # how far from its frame a report or status may have been logged
REPORT_HELD_S, STATUS_HELD_S = 0.5, 0.25  # how long one stands in for the frames that got none


@dataclass(frozen=True, slots=True)
class FrameLog:
    """About one frame."""

    frame: int | None = None  # its number when it was live; None if the log does not know it
    report: TrackingReport | None = None  # that of a frame just before, if tracking skipped this one
    status: ControlStatus | None = None
    file_ms: int | None = None

    @property
    def examined(self) -> bool:
        return self.report is not None and self.report.frame == self.frame


class _ParsedBlock:
    def __init__(self, journal: Journal, block: Block) -> None:
        self.pictures: dict[int, Picture] = {}
        self.reports: list[TrackingReport] = []
        self.statuses: list[ControlStatus] = []
        self.situations: list[Situation] = []
        for record in journal.read(block):
            if isinstance(record, Picture):
                self.pictures[record.t_ms] = record
            elif isinstance(record, Tracks):
                self.reports.append(report_of(record))
            elif isinstance(record, SituationRecord):
                self.situations.append(situation_of(record))
            elif isinstance(record, Pointing) and (status := status_of(record)):
                self.statuses.append(status)
        self.report_by_frame: dict[object, TrackingReport] = {
            (report.frame, report.time_s): report for report in self.reports
        }
        self.status_by_frame: dict[object, ControlStatus] = {
            (status.frame, status.frame_time_s): status for status in self.statuses
        }


class LogReader:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._pages: OrderedDict[tuple[int, int], _ParsedBlock] = OrderedDict()

    def about(self, t_ms: int) -> FrameLog:
        """`t_ms` is the frame's time in the video."""
        pages = list(self._between(t_ms - NEAR_MS, t_ms + NEAR_MS))
        picture = next((page.pictures[t_ms] for page in pages if t_ms in page.pictures), None)
        frame, arrived_s = (picture.frame, picture.arrived_ms / 1000) if picture else (None, t_ms / 1000)
        key = frame, arrived_s  # numbers alone may repeat after a restart
        report = next((page.report_by_frame[key] for page in pages if key in page.report_by_frame), None)
        if report is None:
            earlier = (r for page in pages for r in page.reports if 0 <= arrived_s - r.time_s < REPORT_HELD_S)
            report = max(earlier, key=lambda r: r.time_s, default=None)
        status = next((page.status_by_frame[key] for page in pages if key in page.status_by_frame), None)
        if status is None:
            near = (s for page in pages for s in page.statuses if abs(s.time_s - arrived_s) < STATUS_HELD_S)
            status = min(near, key=lambda s: abs(s.time_s - arrived_s), default=None)
        return FrameLog(frame, report, status, picture.file_ms if picture else None)

    def frame_times_ms(self, first_ms: int, last_ms: int) -> Iterator[int]:
        return (t for page in self._between(first_ms, last_ms) for t in page.pictures if first_ms <= t <= last_ms)

    def reports(self, start_s: float, end_s: float) -> Iterator[TrackingReport]:
        pages = self._between(start_s * 1000, end_s * 1000)
        return (report for page in pages for report in page.reports if start_s <= report.time_s <= end_s)

    def statuses(self, start_s: float, end_s: float) -> Iterator[ControlStatus]:
        pages = self._between(start_s * 1000, end_s * 1000)
        return (status for page in pages for status in page.statuses if start_s <= status.time_s <= end_s)

    def situations(self, start_s: float, end_s: float) -> Iterator[Situation]:
        pages = self._between(start_s * 1000, end_s * 1000)
        return (each for page in pages for each in page.situations if start_s <= each.time_s <= end_s)

    def situation(self, time_s: float) -> Situation | None:
        return max(self.situations(time_s - NEAR_MS / 1000, time_s), key=lambda each: each.time_s, default=None)

    def _between(self, first_ms: float, last_ms: float) -> Iterator[_ParsedBlock]:
        for block in [b for b in self._journal.blocks if b.first_ms <= last_ms and b.last_ms >= first_ms]:
            key = block.start, block.end
            page = self._pages[key] = self._pages.get(key) or _ParsedBlock(self._journal, block)
            self._pages.move_to_end(key)
            if len(self._pages) > PAGES:
                self._pages.popitem(last=False)
            yield page
