"""One number for each object. Every camera's tracker counts its own, and never hears of the site's."""

import math
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from workers.model.messages.situation import NumbersGiven
from workers.model.messages.tracking import Priorities, TrackStatus, TrackUpdate
from workers.targeting.site.bearings import TrackId

REMEMBERED_S = 30.0  # a lost track may return under its old number

type Renumbering = tuple[TrackId, int, int]  # from and to


class Numbering:
    """With one camera, its tracker's numbers are the site's."""

    def __init__(self, alone: bool) -> None:
        self._alone, self._last = alone, 0
        self._numbers: dict[TrackId, int] = {}
        self._listed_s: dict[TrackId, float] = {}
        self._confirmed_s: dict[TrackId, float] = {}

    @property
    def numbers(self) -> Mapping[TrackId, int]:
        return self._numbers

    @property
    def confirmed(self) -> Collection[TrackId]:
        return self._confirmed_s.keys()

    @property
    def given(self) -> NumbersGiven:
        return NumbersGiven(self._last, tuple((*key, number) for key, number in self._numbers.items()))

    def resume(self, given: NumbersGiven, now_s: float) -> None:
        self._last, self._numbers = given.last, {TrackId(name, local): number for name, local, number in given.tracks}
        self._listed_s = dict.fromkeys(self._numbers, now_s)

    def admit(self, camera: str, update: TrackUpdate, followed: int | None, now_s: float) -> bool:
        """Number what is new. True if a track has just been confirmed."""
        news = False
        for track in update.tracks:
            key = TrackId(camera, track.number)
            # One whose number passed to its successor stays out of the reports, unless it is seen again.
            if key not in self._numbers and (track.observed or key not in self._listed_s):
                self._numbers[key] = self._fresh(key)
            self._listed_s[key] = now_s
            if track.status is not TrackStatus.CONFIRMED or key not in self._numbers:
                self._confirmed_s.pop(key, None)
            elif key not in self._confirmed_s:
                self._confirmed_s[key], news = now_s, True
        for key in [key for key, listed_s in self._listed_s.items() if now_s - listed_s > REMEMBERED_S]:
            if key.camera == camera and (followed is None or self._numbers.get(key) != followed):
                del self._listed_s[key]
                self._numbers.pop(key, None)
                self._confirmed_s.pop(key, None)
        return news

    def regroup(self, groups: Iterable[frozenset[TrackId]]) -> list[Renumbering]:
        """Each group takes the number of its senior member. Gives every change."""
        changes, taken = [], set()
        for members in sorted((sorted(group, key=self._seniority) for group in groups), key=self._rank):
            held = (self._numbers[key] for key in members if key in self._numbers)
            number = next((each for each in held if each not in taken), None) or self._fresh(members[0])
            taken.add(number)
            changes += [(key, self._numbers[key], number) for key in members if self._numbers[key] != number]
        for key, _, number in changes:
            self._numbers = {
                other: each for other, each in self._numbers.items() if (other.camera, each) != (key.camera, number)
            }
        self._numbers |= {key: number for key, _, number in changes}
        return changes

    def to_site(self, camera: str, update: TrackUpdate) -> TrackUpdate:
        if self._alone:
            return update
        numbers = self._of_camera(camera)
        tracks = tuple(
            replace(track, number=numbers[track.number], beside=_each(numbers, track.beside))
            for track in update.tracks
            if track.number in numbers
        )
        return replace(update, tracks=tracks, pick=numbers.get(update.pick), glimpsed=(), renumbered=())

    def translate(self, camera: str, priorities: Priorities, to_site: bool) -> Priorities:
        if self._alone:
            return priorities
        numbers = self._of_camera(camera)
        if not to_site:
            numbers = {number: local for local, number in numbers.items() if local is not None}
        return replace(
            priorities,
            followed=numbers.get(priorities.followed),
            inspected=numbers.get(priorities.inspected),
            ignored=_each(numbers, priorities.ignored),
            dismissed=_each(numbers, priorities.dismissed),
        )

    def _of_camera(self, camera: str) -> dict[int | None, int]:
        return {key.local: number for key, number in self._numbers.items() if key.camera == camera}

    def _fresh(self, key: TrackId) -> int:
        self._last = key.local if self._alone else self._last + 1
        return self._last

    def _seniority(self, key: TrackId) -> tuple[float, int]:
        return self._confirmed_s.get(key, math.inf), self._numbers[key]

    def _rank(self, members: list[TrackId]) -> tuple[float, int]:
        return self._seniority(members[0])


def _each(numbers: Mapping[int | None, int], chosen: frozenset[int]) -> frozenset[int]:
    return frozenset(numbers[number] for number in chosen if number in numbers)
