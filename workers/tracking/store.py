"""All the objects being tracked."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations

import numpy as np

from workers.model.geometry import Box
from workers.model.messages.tracking import TrackStatus
from workers.tracking import identity
from workers.tracking.history import FrameHistory
from workers.tracking.jobs import Budget
from workers.tracking.lifecycle import CANDIDATE_LIFE_S, is_dormant, is_scenery, life_s
from workers.tracking.locate.locators import Search, locate
from workers.tracking.picture import GreyPyramid
from workers.tracking.propose.clutter import Clutter
from workers.tracking.track import NEARBY_S, Source, TrackState

MOST_TRACKS = 40
LOCATED_PER_S = 180  # the rest take turns, which bounds the time that a frame can take
LOCATED_A_FRAME = (6, 20)
UNLIKELY_PER_S, SAVED_UNLIKELY = 30, 24  # of those that are not known to fly
DORMANT_EVERY_S = 0.16
DOT_PX = 12.0

Renumbered = list[tuple[int, int]]  # from, and to


class TrackStore:
    def __init__(self, new_number: Callable[[], int]) -> None:
        self._new_number = new_number
        self._all: list[TrackState] = []
        self._history = FrameHistory()
        self._followed: int | None = None
        self._inspected: int | None = None
        self._unlikely = Budget(SAVED_UNLIKELY)
        self.clutter = Clutter()

    def __iter__(self) -> Iterator[TrackState]:
        """The most important first."""
        return iter(sorted(self._all, key=self._rank))

    def __contains__(self, track: TrackState) -> bool:
        return track in self._all

    def _rank(self, track: TrackState) -> tuple[bool, ...]:
        confirmed = track.status is TrackStatus.CONFIRMED
        return track.number != self._followed, track.number != self._inspected, not confirmed

    def prioritise(self, followed: int | None, inspected: int | None) -> None:
        self._followed, self._inspected = followed, inspected

    def numbered(self, number: int | None) -> TrackState | None:
        return next((track for track in self._all if track.number == number), None)

    @property
    def followed(self) -> TrackState | None:
        return self.numbered(self._followed)

    def is_urgent(self, track: TrackState) -> bool:
        return track.number in (self._followed, self._inspected)

    def locked(self, time_s: float) -> bool:
        return (followed := self.followed) is not None and time_s - followed.held_s < 0.25

    def fliers(self, time_s: float) -> list[Box]:
        """What must not be taken for scenery."""
        return [
            track.box(time_s)
            for track in self._all
            if track.status is TrackStatus.CONFIRMED or track.evidence.isolated or track.verdict.is_flier
            if time_s - track.seen_s < NEARBY_S
        ]

    def add(self, box: Box, grey: GreyPyramid, time_s: float, source: Source, number: int | None = None) -> TrackState:
        if len(self._all) >= MOST_TRACKS:
            self._all.remove(max(self._all, key=lambda track: (self._rank(track), -track.verdict.drone)))
        self._all.append(TrackState.start(number or self._new_number(), box, grey, time_s, source))
        return self._all[-1]

    def is_tracked(self, place: complex, time_s: float) -> bool:
        return any(
            abs(place - track.expected(time_s)) < 0.75 * track.length + 4
            for track in self._all
            if time_s - track.seen_s < CANDIDATE_LIFE_S / 2 and track.covers(DOT_PX)
        )

    def carry(self, warp: np.ndarray, grey: GreyPyramid, time_s: float, measured: bool) -> None:
        for track in self._all:
            track.carry(warp, grey, measured)
        self._history.carry(warp)
        self.clutter.carry(warp, grey, time_s)

    def locate(self, grey: GreyPyramid, time_s: float, previous_s: float, but: TrackState | None = None) -> None:
        sought = [track for track in self._all if track.chosen or previous_s - track.seen_s <= NEARBY_S]
        expected = {track: track.expected(time_s) for track in sought}
        due = [one for one in sought if time_s - one.sought_s >= DORMANT_EVERY_S or not is_dormant(one)]
        self._unlikely.earn(time_s, UNLIKELY_PER_S)
        most = round(np.clip((time_s - previous_s) * LOCATED_PER_S, *LOCATED_A_FRAME))
        for track in sorted((one for one in due if one is not but), key=self._turn)[:most]:
            if not (track.verdict.is_flier or track.evidence.isolated or self.is_urgent(track)):
                if not self._unlikely.affords(track.promise):
                    continue
                self._unlikely.spend(1)
            rivals = (other for other in track.beside if time_s - other.seen_s < CANDIDATE_LIFE_S)
            if any(identity.hides(other, track, time_s) for other in rivals if other in expected):
                track.cross(time_s)
            search = Search(track, grey, time_s, previous_s, self._history, partial(self._is_taken, track, expected))
            track.take_location(locate(search), grey, time_s)
        seen = [track for track in sought if track.held_s == time_s > track.evidence.born_s + 0.08]
        fliers = [track for track in seen if track.verdict.is_flier or track.evidence.isolated or track.chosen]
        for one, other in permutations(fliers, 2):
            if identity.are_apart(one, other, time_s):
                one.beside.add(other)
        self._history.keep(grey, time_s, {track.number: track.place for track in sought})

    def _turn(self, track: TrackState) -> tuple[bool, float]:
        """The camera's own target goes first, and then whichever has waited longest, with a start for the likely."""
        start_s = 0.05 * track.verdict.flier + 0.3 * (track.verdict.drone + track.chosen) ** 0.5
        return not self.is_urgent(track), track.sought_s - start_s

    def _is_taken(self, track: TrackState, expected: dict[TrackState, complex], place: complex) -> bool:
        away_px = abs(place - expected[track])
        if away_px < 0.5 * track.extent + 2:
            return False
        rivals = (other for other in track.beside if other in expected)
        if any(abs(place - expected[other]) < min(away_px, other.extent + 3) for other in rivals):
            return True
        return track.evidence.motion.moved and self.clutter.holds(place, track.length)

    def prune(self, grey: GreyPyramid, time_s: float) -> Renumbered:
        """Drop what has gone, what is scenery and what is tracked twice."""
        kept: list[TrackState] = []
        renumbered = []
        for track in self:
            followed, inspected = track.number == self._followed, track.number == self._inspected
            gone = time_s - track.seen_s > life_s(track, followed, inspected, grey, time_s)
            if gone or (is_scenery(track) and not inspected):
                self.clutter.remember(track, time_s)
            elif (double := next((other for other in kept if identity.is_double(track, other, time_s)), None)) is None:
                kept.append(track)
            else:
                if double not in track.beside:  # or its past is another object's
                    renumbered.append((track.number, double.number))
                if identity.is_part_of(double, track):
                    track.take_over(double)
                    kept[kept.index(double)] = track
        self._all = [track for track in self._all if track in kept]
        return renumbered

    def recognise(self, track: TrackState, grey: GreyPyramid) -> Renumbered:
        """If this candidate is a lost track, give it that track's number and status."""
        number = track.number
        for lost in self:
            missed = lost.status is TrackStatus.CONFIRMED or lost.number == self._inspected
            if missed and identity.is_return_of(track, lost, self._all, grey.size[0]):
                self._all.remove(lost)
                track.take_over(lost)
                return [(number, lost.number)]
        return []
