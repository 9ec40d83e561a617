"""Inspections: which dot gets one, and when it has had enough.

An inspection blinds the camera to the rest of the sky for some four seconds, so dots that flutter like birds must wait.
"""

import math
from collections.abc import Iterable

from workers.model.messages.tracking import Track

LONGEST_S = 4.5
LOST_S = 0.8
JUDGED_PX, JUDGING_S = 26, 1.0  # at this size, for this long, the networks can tell what a thing is
DISMISSED_PX, DISMISSED_CONFIDENCE, DISMISSING_S = 14, 0.1, 0.2  # and here they may have seen enough already
POSSIBLE = 0.25  # with such confidence it gets all the time that an inspection may take
UNWANTED_S = 0.3  # each moment more of zooming in is another of zooming out
LONE_STEADY_S, FLOCK_STEADY_S = 0.5, 0.9  # a bird may only be gliding
LONE_BIRD_WAIT_S, FLOCK_WAIT_S = 1.0, 12.0
REST_S = 12.0  # after an inspection that found nothing, before one at something birdlike
UNSEEN_S, FLOCK_UNSEEN_S = 1.0, 5.0


class Inspection:
    def __init__(self, track: Track, now_s: float) -> None:
        self.track, self._birdlike = track.number, track.birdlike
        self._started_s = self._seen_s = self._small_s = self._hoped_s = self._wanted_s = now_s

    def see(self, track: Track, now_s: float) -> None:
        if track.observed:
            self._seen_s, self._birdlike = now_s, track.birdlike
        if track.box.length < JUDGED_PX or not track.observed or track.confidence > POSSIBLE:
            self._small_s = now_s
        dismissed = track.box.length >= DISMISSED_PX and track.confidence < DISMISSED_CONFIDENCE
        if track.worth_a_look or not dismissed or not track.observed:
            self._hoped_s = now_s
        if track.worth_a_look or track.confidence > POSSIBLE or not track.observed:
            self._wanted_s = now_s

    def renumber(self, old: int, new: int) -> None:
        self.track = new if self.track == old else self.track

    def gives_way_to(self, dot: Track) -> bool:
        return self._birdlike and not dot.birdlike and dot.number != self.track

    @property
    def judged(self) -> bool:
        return self._seen_s - self._small_s > JUDGING_S or self._seen_s - self._hoped_s > DISMISSING_S

    def over(self, now_s: float) -> bool:
        unwanted = self._seen_s - self._wanted_s > UNWANTED_S
        return self.judged or unwanted or now_s - self._seen_s > LOST_S or now_s - self._started_s > LONGEST_S


class InspectionScheduler:
    def __init__(self) -> None:
        self._dots: dict[int, tuple[float, float]] = {}  # when each was first and last worth one
        self._inspected_s: dict[int, float] = {}
        self._flock_s = -math.inf  # when several birds were last seen at once
        self._rested_s = -math.inf

    def found_nothing(self, track: int, now_s: float) -> None:
        self._inspected_s[track] = self._rested_s = now_s + REST_S

    def choose(self, tracks: Iterable[Track], now_s: float, cued: frozenset[int] | None = None) -> Track | None:
        """With `cued`, one of those, and at once."""
        tracks = [track for track in tracks if track.box.usable]
        if sum(track.birdlike for track in tracks) > 1:
            self._flock_s = now_s
        dots = [track for track in tracks if track.worth_a_look and track.observed]
        self._dots = {number: span for number, span in self._dots.items() if now_s - span[1] < UNSEEN_S}
        self._inspected_s = {number: until_s for number, until_s in self._inspected_s.items() if until_s > now_s}
        for dot in dots:
            self._dots[dot.number] = self._dots.get(dot.number, (now_s, now_s))[0], now_s
        fresh = [dot for dot in dots if dot.number not in self._inspected_s]
        ready = [dot for dot in fresh if (self._has_waited(dot, now_s) if cued is None else dot.number in cued)]
        return max(ready, key=lambda dot: (not dot.birdlike, dot.confidence), default=None)

    def _has_waited(self, dot: Track, now_s: float) -> bool:
        first_s = self._dots[dot.number][0]
        among_birds = now_s - self._flock_s < FLOCK_UNSEEN_S
        if not dot.birdlike:
            return now_s - first_s >= (FLOCK_STEADY_S if among_birds else LONE_STEADY_S)
        in_company = among_birds or len(self._dots) > 1
        return now_s >= self._rested_s and now_s - first_s >= (FLOCK_WAIT_S if in_company else LONE_BIRD_WAIT_S)
