"""Fills a file's track in with what was learned of each object afterwards."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import takewhile

from msgspec.structs import replace

from workers.model.errors import BadInput
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.offline.clips import sighting_of

HINDSIGHT_S = 20.0
MOST_HELD_REPORTS = 2400
PATIENCE_S = 1.0  # for how long the followed track may be unseen before another takes its place


def with_hindsight(reports: Iterable[TrackingReport], picked: bool = False) -> Iterator[TrackingReport]:
    """The same reports, with a drone that was confirmed later filled in wherever the live station showed none.

    What the station did show always stands: a later verdict is no surer than an earlier one, and a drone that flies off
    until it looks like a bird was still a drone.

    With `picked`, only what the tracker itself followed is ever given. If the video breaks off, all that came before is
    given before the error is raised.
    """
    hindsight = _Hindsight(picked)
    try:
        for report in reports:
            yield from hindsight.add(report)
    except BadInput:
        yield from hindsight.finish()
        raise
    yield from hindsight.finish()


class _Hindsight:
    def __init__(self, picked: bool) -> None:
        self._picked = picked
        self._held: deque[TrackingReport] = deque()
        self._verdicts: dict[int, tuple[TrackStatus, float]] = {}  # each track's last status, and when
        self._became: dict[int, int] = {}
        self._ever_followed: set[int | None] = set()
        self._followed: int | None = None

    def add(self, report: TrackingReport) -> Iterator[TrackingReport]:
        self._held.append(report)
        self._ever_followed.add(report.followed)
        self._became.update(report.renumbered)
        self._verdicts.update((track.number, (track.status, report.time_s)) for track in report.tracks)
        while report.time_s - self._held[0].time_s > HINDSIGHT_S or len(self._held) > MOST_HELD_REPORTS:
            yield self._revise(self._held.popleft())

    def finish(self) -> Iterator[TrackingReport]:
        while self._held:
            yield self._revise(self._held.popleft())

    def _final(self, number: int) -> int:
        while number in self._became:
            number = self._became[number]
        return number

    def _status(self, track: Track) -> TrackStatus:
        return self._verdicts.get(self._final(track.number), (track.status,))[0]

    def _trust(self, track: Track) -> tuple[bool, ...]:
        """Which box stands, where several tracks proved to be one."""
        return track.observed, track.source != "mosse", track.number not in self._became

    def _revise(self, report: TrackingReport) -> TrackingReport:
        tracks = {}
        proved = (track for track in report.glimpsed if self._status(track) is TrackStatus.CONFIRMED)
        for track in sorted((*proved, *report.tracks), key=self._trust):
            number = self._final(track.number)
            tracks[number] = replace(track, number=number, status=self._status(track))
        if shown := sighting_of(report):
            self._followed = self._final(shown.number)
            tracks[self._followed] = replace(shown, number=self._followed)
        seen = [number for number, track in tracks.items() if track.observed and track.status is TrackStatus.CONFIRMED]
        if self._picked:
            seen = [number for number in seen if number in self._ever_followed]
        if seen and not shown and self._followed not in seen and not self._returns(report.time_s):
            self._followed = seen[-1]
        for number, _ in report.renumbered:
            self._became.pop(number, None)
        if report.frame % 256 == 0:
            self._verdicts = {number: last for number, last in self._verdicts.items() if last[1] >= report.time_s}
        target = tracks.get(self._followed) if self._followed is not None else None
        followed = target.number if target and target.status is TrackStatus.CONFIRMED else None
        return replace(report, tracks=tuple(tracks.values()), followed=followed, glimpsed=())

    def _returns(self, time_s: float) -> bool:
        """Whether the followed track is soon seen again."""
        soon = takewhile(lambda report: report.time_s - time_s <= PATIENCE_S, self._held)
        seen = (track for report in soon for track in report.tracks if track.observed)
        return any(self._final(track.number) == self._followed for track in seen)
