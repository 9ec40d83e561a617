"""What targeting's priorities and the operator's picks do to the tracks."""

from collections import deque

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Point
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Priorities, Track, TrackStatus, TrackUpdate
from workers.tracking.locate.spots import CLEAR, find_spots
from workers.tracking.picture import GreyPyramid, carry, centre_of, inside, pair
from workers.tracking.stage import PICK_REACH_PX
from workers.tracking.store import TrackStore
from workers.tracking.track import NEARBY_S, Source, TrackState

REMEMBERED_FRAMES = 120
SAME_OVERLAP = 0.3


def prioritise(now: Priorities, before: Priorities, store: TrackStore) -> None:
    store.prioritise(now.followed, now.inspected)
    for track in store:
        if track.number in now.ignored:
            track.mark(TrackStatus.IGNORED)
        elif track.number in before.ignored and track.status is TrackStatus.IGNORED:
            track.mark(TrackStatus.CANDIDATE)
    if now.vouched and store.followed:
        vouch_for(store.followed)


def vouch_for(track: TrackState, boxed: bool = False) -> None:
    track.mark(TrackStatus.CONFIRMED, track.chosen or boxed or track.status is not TrackStatus.CONFIRMED)


def resume(followed: Track, frame: Frame, store: TrackStore) -> None:
    """After a restart the followed track counts as lost, so that it gets its number back when it is found."""
    if box := inside(followed.box, frame.size):
        seen_s = min(followed.seen_s, frame.time_s - 1.01 * NEARBY_S)
        store.add(box, GreyPyramid(frame.y), seen_s, Source.SCAN, followed.number).mark(TrackStatus.CONFIRMED)


class Shown:
    """The last few reports. A pick is judged against the one that the operator was looking at."""

    def __init__(self) -> None:
        self._reports: deque[TrackUpdate] = deque(maxlen=REMEMBERED_FRAMES)
        self._warps: deque[tuple[int, np.ndarray]] = deque(maxlen=REMEMBERED_FRAMES)

    def add_frame(self, number: int, warp: np.ndarray) -> None:
        self._warps.append((number, warp))

    def add_report(self, report: TrackUpdate) -> None:
        self._reports.append(report)

    def picked(self, pick: Pick, frame: Frame, store: TrackStore) -> tuple[TrackState | None, Box | None]:
        """The track and, if it is new, its box in `frame`: the one that they saw, or the newest if that has gone."""
        if track := self._tracked(pick, store):
            return track, None
        grey = GreyPyramid(frame.y)
        box = pick.box or (_box_at(pick.point, grey) if pick.point else None)
        if box is None:
            return None, None
        # The picture may have gone, but not the knowledge of how the camera has turned since.
        for number, warp in self._warps:
            if pick.frame < number <= frame.number:
                box = Box.around(pair(carry(warp, centre_of(box))), box.w, box.h)
        if (box := inside(box, frame.size)) is None:
            return None, None
        track = store.add(box, grey, frame.time_s, Source.OPERATOR)
        for number, warp in self._warps:
            if number > frame.number:
                track.carry(warp, grey)
        return track, box

    def _tracked(self, pick: Pick, store: TrackStore) -> TrackState | None:
        report = next((report for report in self._reports if report.frame >= pick.frame), None)
        tracks = [track for track in report.tracks if store.numbered(track.number)] if report else []
        if pick.box:
            near = [track for track in tracks if track.observed and track.box.overlap(pick.box) > SAME_OVERLAP]
            aim = centre_of(pick.box)
        elif pick.point:
            near = [track for track in tracks if track.box.contains(pick.point, PICK_REACH_PX)]
            aim = complex(*pick.point)
        else:
            return None
        return store.numbered(min(near, key=lambda track: abs(centre_of(track.box) - aim)).number) if near else None


def _box_at(point: Point, grey: GreyPyramid) -> Box | None:
    if not grey.holds(complex(*point)):
        return None
    spots = (spot for length in (8, 24) for spot in find_spots(grey, complex(*point), length, PICK_REACH_PX))
    spot = max(spots, key=lambda spot: spot.clearance, default=None)
    if spot and spot.clearance > CLEAR:
        return Box.around(pair(spot.centre), 2 * spot.length, 2 * spot.length)
    return Box.around(point, PICK_REACH_PX, PICK_REACH_PX)
