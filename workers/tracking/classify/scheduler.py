"""Which tracks the networks look at next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from workers.model.geometry import Box
from workers.model.messages.detection import VIEW_PX, DetectionJob
from workers.model.messages.tracking import TrackStatus
from workers.tracking.classify.evidence import NAMEABLE_PX
from workers.tracking.jobs import Budget, job_for
from workers.tracking.lifecycle import is_dormant
from workers.tracking.picture import GreyPyramid, pair
from workers.tracking.store import TrackStore
from workers.tracking.track import NEARBY_S, SECOND_OPINION_S, TrackState

CROP_PX = 96
CROP_LENGTHS = 3.0
LEAST_CROP_PX = 56.0
CROPS_PER_S, SAVED_CROPS = 20, 24
VERIFY_FLOOR = 0.08

VIEWS_PER_S, SAVED_VIEWS = 2.5, 8
LEAST_VIEWED_PX = 6.0
LEAST_VIEWED = 0.25  # the detector's mean score
VIEW_EVERY_S = (0.1, 2.0)  # at first, and at last
WIDER = 1.4  # every second view, since against scenery a box often leaves out the arms
GROWN = 1.4  # a view this much larger than the best is due at once

Jobs = list[tuple[TrackState, DetectionJob]]


@dataclass(slots=True)
class _Asked:
    verify_s: float = -math.inf
    judge_s: float = -math.inf


class VerifyScheduler:
    """The likeliest drones go first, and those that have waited longest."""

    def __init__(self, store: TrackStore) -> None:
        self._store = store
        self._crops, self._views = Budget(SAVED_CROPS), Budget(SAVED_VIEWS)
        self._asked: WeakKeyDictionary[TrackState, _Asked] = WeakKeyDictionary()

    def due(self, grey: GreyPyramid, time_s: float) -> Jobs:
        tracks = [
            track
            for track in self._store
            if track.status is not TrackStatus.IGNORED and (track.sought_s == time_s or not is_dormant(track))
            if time_s - track.seen_s <= NEARBY_S and grey.holds(track.expected(time_s))
        ]
        for track in tracks:
            self._asked.setdefault(track, _Asked())
        open_cases = [track for track in tracks if not track.chosen and track.seen_s == time_s]
        doubted = [track for track in tracks if track.needs_a_second_opinion and track not in open_cases]
        sequences = [track for track in open_cases if track.patches.ready and track.verdict.flier > 0.1]
        return [
            *self._due_crops(tracks, grey, time_s),
            *self._due_views(open_cases + doubted, time_s),
            *((track, track.patches.job(track.box(time_s))) for track in sequences),
        ]

    def _afforded(self, overdue: dict[TrackState, float], budget: Budget) -> Iterator[TrackState]:
        """The camera's own target is not charged for."""
        due = [track for track, share in overdue.items() if share >= 0.99]
        for track in sorted(due, key=lambda one: min(overdue[one], 10) * one.promise**2, reverse=True):
            if self._store.is_urgent(track):
                yield track
            elif budget.affords(track.promise):
                budget.spend(1)
                yield track

    def _due_crops(self, tracks: list[TrackState], grey: GreyPyramid, time_s: float) -> Jobs:
        self._crops.earn(time_s, CROPS_PER_S)
        overdue = {one: (time_s - self._asked[one].verify_s) / self._crop_interval_s(one, time_s) for one in tracks}
        jobs = []
        for track in self._afforded(overdue, self._crops):
            # A drone that has slipped away is sought further afield, at the same scale.
            room = 2 if track.is_likely and track.seen_s < time_s else 1
            side = max(CROP_LENGTHS * track.length, LEAST_CROP_PX)
            region = Box.around(pair(track.expected(time_s)), *(min(room * side, most) for most in grey.size))
            jobs.append((track, job_for("verify", region, CROP_PX / side, VERIFY_FLOOR)))
            self._asked[track].verify_s = time_s
        return jobs

    def _crop_interval_s(self, track: TrackState, time_s: float) -> float:
        urgent = self._store.is_urgent(track)
        if track.status is TrackStatus.CONFIRMED:
            if track.shape.strength and track.seen_s == time_s:
                return 0.2 if track.evidence.isolated else 0.1
            return 0.03 if urgent else 0.1
        if urgent or track.evidence.looks < 3 or (track.verdict.drone > 0.1 and track.evidence.looks < 12):
            return 0.06
        return 0.2 if track.verdict.flier > 0.1 else 0.6

    def _due_views(self, tracks: list[TrackState], time_s: float) -> Jobs:
        self._views.earn(time_s, VIEWS_PER_S)
        overdue = {
            track: (time_s - self._asked[track].judge_s) / _view_interval_s(track)
            for track in tracks
            if track.length >= LEAST_VIEWED_PX and track.evidence.looks >= 2 and track.evidence.detected >= LEAST_VIEWED
        }
        jobs = []
        for track in self._afforded(overdue, self._views):
            mirrored = track.evidence.judge.count % 2 == 1
            box = track.box(time_s)
            if mirrored and track.length >= NAMEABLE_PX and not track.needs_a_second_opinion:
                box = Box.around(box.centre, WIDER * box.w, WIDER * box.h)
            jobs.append((track, DetectionJob("judge", box, (VIEW_PX, VIEW_PX), mirrored=mirrored)))
            self._asked[track].judge_s = time_s
        return jobs


def _view_interval_s(track: TrackState) -> float:
    """Views come ever more seldom, the sooner the surer the verdict is."""
    judge, (shortest_s, longest_s) = track.evidence.judge, VIEW_EVERY_S
    if track.length > GROWN * judge.best_px:
        return shortest_s
    if track.needs_a_second_opinion:
        return SECOND_OPINION_S / 2
    doubt = 4 * track.verdict.drone * (1 - track.verdict.drone)
    return min(shortest_s * (2.5 - 1.3 * doubt) ** min(judge.count, 20), longest_s)
