"""Tracks recorded video, with the station's own stages on a virtual clock."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from msgspec.structs import replace

from workers.detection.network import Network
from workers.detection.stage import DetectionStage
from workers.model.errors import BadInput
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Box
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Message, Role
from workers.runtime.lockstep import Lockstep
from workers.tracking.picture import inside
from workers.tracking.profiles import make_tracker

HINDSIGHT_S = 20.0
MOST_HELD_REPORTS = 2400
PATIENCE_S = 1.0  # for how long the followed track may be unseen before another takes its place


def track_frames(
    video: Iterable[Frame], site: Site, networks: Mapping[str, Network], box: Box | None = None
) -> Iterator[TrackingReport]:
    """A report for each frame, as the live station would have made it. `box` picks the target in the first."""
    frames = RecentFrames(2)
    stages = Lockstep({Role.DETECTION: DetectionStage(frames, networks), Role.TRACKING: make_tracker(site, frames)})
    for frame in video:
        frames.put(frame)
        messages: list[Message] = [FrameReady(frame.number, frame.time_s, *frame.size)]
        if box:
            if inside(box, frame.size) is None:
                raise BadInput(f"The box lies outside the picture, which is {frame.size[0]} x {frame.size[1]}.")
            messages.append(Pick(frame.number, box=box))
            box = None
        yield from (
            message for message in stages.advance(frame.time_s, messages) if isinstance(message, TrackingReport)
        )


def sighting_of(report: TrackingReport) -> Track | None:
    """The followed track, if it is confirmed and was observed in this very frame."""
    target = report.target
    return target if target and target.observed and target.status is TrackStatus.CONFIRMED else None


def with_hindsight(reports: Iterable[TrackingReport], picked: bool = False) -> Iterator[TrackingReport]:
    """The same reports, with each track standing as it was later judged, and a confirmed one followed from its start.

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
        self._verdicts: dict[int, tuple[TrackStatus, float]] = {}  # each track's last standing, and when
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
        seen = [number for number, track in tracks.items() if track.observed and track.status is TrackStatus.CONFIRMED]
        if self._picked:
            seen = [number for number in seen if number in self._ever_followed]
        if seen and self._followed not in seen and not self._returns(report.time_s):
            self._followed = report.followed if report.followed in seen else seen[-1]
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
        return any(t.observed and self._final(t.number) == self._followed for report in soon for t in report.tracks)
