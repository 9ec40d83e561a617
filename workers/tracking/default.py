"""The default profile: many numbered tracks, and a verdict on each."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from workers.model.frame import Frame, Frames
from workers.model.geometry import Pose
from workers.model.messages.detection import DetectionJob, EarlierFrame
from workers.model.messages.health import Tone
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Priorities, Track, TrackStatus, TrackUpdate
from workers.model.site import Site
from workers.tracking import lifecycle, orders
from workers.tracking.background import Background, motion_of, warp_between
from workers.tracking.boxed import BoxedThing
from workers.tracking.classify.answers import take_answer
from workers.tracking.classify.evidence import DETECTED, TrackFeatures
from workers.tracking.classify.scheduler import Jobs, VerifyScheduler
from workers.tracking.classify.verdict import load_classifier
from workers.tracking.history import Past
from workers.tracking.identity import company_of
from workers.tracking.picture import STILL, GreyPyramid, pair
from workers.tracking.propose.proposer import Proposer
from workers.tracking.stage import Found, TrackingStage
from workers.tracking.store import Renumbered, TrackStore
from workers.tracking.track import NEARBY_S, TrackState

CHANGE_SPAN_S = 0.08  # the networks are shown what has changed in about this time
MOST_SPANNED = 5  # frames, since the earlier one must still be there
BIRDLIKE_UNDER = 0.5  # probability of a drone: a closer look at it can wait


class DefaultTracker(TrackingStage):
    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self._store, self._classify = TrackStore(self.new_number), load_classifier(site.model)
        self._background, self._shown = Background(rests=True), orders.Shown()
        self._proposer, self._scheduler = Proposer(self._store, self._is_ignored), VerifyScheduler(self._store)
        self._grey, self._time_s = GreyPyramid(np.zeros((2, 2), np.uint8)), -math.inf
        self._measured: np.ndarray | None = None
        self._recent: deque[tuple[int, float, np.ndarray]] = deque(maxlen=MOST_SPANNED + 1)  # each with its warp
        self._asked: tuple[Past, Jobs] | None = None
        self._boxed: BoxedThing | None = None
        self._moving: list[complex] = []
        self._doubted_s = -math.inf

    def see(self, frame: Frame) -> None:
        grey, previous_s = GreyPyramid(frame.y), self._time_s
        expected = self._expected_warp(grey, frame.time_s)
        foreseen = expected if self.forecast else None
        self._measured = self._background.measure(grey, foreseen, self._store.fliers(previous_s))
        warp = expected if self._measured is None else self._measured
        self._grey, self._time_s = grey, frame.time_s
        self._shown.add_frame(frame.number, warp)
        self._recent.append((frame.number, frame.time_s, warp))
        if self._asked:
            self._asked[0].carry(warp)
        self._store.carry(warp, grey, frame.time_s, self._measured is not None)
        if self._boxed and (self._boxed.is_flier or self._boxed.track not in self._store):
            self._boxed = None
        if self._boxed:
            self._boxed.locate(frame, grey, expected)
        self._store.locate(grey, frame.time_s, previous_s, but=self._boxed.track if self._boxed else None)
        self._moving = self._proposer.watch(grey, frame.time_s, warp)

    def _expected_warp(self, grey: GreyPyramid, time_s: float) -> np.ndarray:
        if grey.size != self._grey.size:
            return np.diag([grey.size[0] / self._grey.size[0], grey.size[1] / self._grey.size[1], 1.0])
        if self.forecast:
            return warp_between(self.forecast.at(self._time_s), self.forecast.at(time_s), grey.size)
        return STILL

    def _is_ignored(self, place: complex) -> bool:
        if not self.site.ignored:
            return False
        pose = self.forecast.at(self._time_s) if self.forecast else self.site.watch or Pose()
        bearing = pose.bearing_of(pair(place), self._grey.size)
        return any(sector.contains(bearing) for sector in self.site.ignored)

    def ask(self, frame: Frame) -> Sequence[DetectionJob]:
        jobs = self._scheduler.due(self._grey, frame.time_s)
        places = {track.id: track.expected(frame.time_s) for track in self._store}
        self._asked = Past(frame.time_s, self._grey, places, STILL), jobs
        return [job for _, job in jobs] + self._proposer.jobs(self._grey, frame.time_s)

    def earlier_frame(self) -> EarlierFrame | None:
        earlier, since = None, STILL
        for (*_, warp), (number, time_s, _) in pairwise(reversed(self._recent)):
            since = since @ warp
            earlier = EarlierFrame(number, tuple(since.ravel().tolist()))
            if self._time_s - time_s >= CHANGE_SPAN_S:
                break
        return earlier

    def learn(self, found: Found) -> None:
        if self._asked is None:
            return
        (then, jobs), self._asked = self._asked, None
        spare = [one for detections in found[len(jobs) :] for one in detections]
        for (track, job), detections in zip(jobs, found, strict=False):
            if track in self._store:
                spare += take_answer(track, job, detections, then)
        self._proposer.take(spare, then, self._grey)

    def prioritise(self, before: Priorities) -> None:
        if self._boxed and self._boxed.track.number == before.followed != self.priorities.followed:
            self._boxed = None
        orders.prioritise(self.priorities, before, self._store)

    def resume(self, followed: Track, frame: Frame) -> None:
        orders.resume(followed, frame, self._store)

    def pick(self, pick: Pick, frame: Frame) -> int | None:
        track, box = self._shown.picked(pick, frame, self._store)
        if track is None:
            return None
        orders.vouch_for(track, boxed=pick.box is not None)
        self._store.prioritise(track.number, None)  # as it will be, so that it outranks its doubles meanwhile
        if box and BoxedThing.suits(track, box):
            self._boxed = BoxedThing(track, frame, box)
        return track.number

    def features(self) -> Iterator[tuple[TrackState, TrackFeatures]]:
        """Of the tracks that were seen in the newest frame."""
        for track in self._store:
            if track.seen_s == self._time_s:
                yield track, track.evidence.features(self._time_s, track.extent, company_of(track))

    def report(self, frame: Frame) -> TrackUpdate:
        for track, features in self.features():
            track.take_verdict(self._classify(features))
        renumbered = self._store.prune(self._grey, frame.time_s)
        for track in self._store:
            if track.seen_s == frame.time_s and track in self._store:
                renumbered += self._advance(track)
            if lifecycle.is_worth_showing(track):
                track.show()
        self._warn_of_crossing()
        report = TrackUpdate(
            frame.number,
            frame.time_s,
            frame.size,
            tuple(self._describe(track) for track in self._store if track.shown),
            None if self._measured is None else motion_of(self._measured, frame.size),
            moving_points=tuple(map(pair, self._moving)),
            renumbered=tuple(renumbered),
            glimpsed=tuple(self._describe(one) for one in self._store if not one.shown and one.seen_s == frame.time_s),
        )
        self._shown.add_report(report)
        return report

    def _advance(self, track: TrackState) -> Renumbered:
        ignored = self._is_ignored(track.place)
        unknown = track.status is TrackStatus.CANDIDATE and not ignored
        if unknown and (renumbered := self._store.recognise(track, self._grey)):
            return renumbered
        can_inspect = self.forecast is not None and self.forecast.looks_closer
        inspected = track.number == self.priorities.inspected
        now = lifecycle.Circumstances(self.site.sensitivity, can_inspect, inspected, ignored)
        track.conviction.add(track.seen_s, track.verdict.drone, lifecycle.threshold_for(track, now))
        track.mark(lifecycle.next_status(track, now), track.chosen)
        return []

    def _warn_of_crossing(self) -> None:
        followed = self._store.followed
        if followed and followed.is_crossed(self._time_s) and followed.seen_s < self._time_s:
            if self._time_s - self._doubted_s > NEARBY_S:
                text = "Something crossed the drone: check that the right one is followed."
                self.announce(self._time_s, Tone.INFO, text, followed.number)
            self._doubted_s = self._time_s

    def _describe(self, track: TrackState) -> Track:
        verdict, candidate = track.verdict, track.status is TrackStatus.CANDIDATE
        ignored = candidate and self._is_ignored(track.place)
        unidentified = candidate and track.shown and not ignored
        return Track(
            track.number,
            track.box(self._time_s),
            TrackStatus.IGNORED if ignored else track.status,
            track.seen_s == self._time_s,
            track.source.value,
            1.0 if track.chosen else verdict.drone,
            track.seen_s,
            worth_a_look=unidentified and lifecycle.is_worth_inspecting(track),
            birdlike=unidentified and verdict.drone < BIRDLIKE_UNDER,
            stationary=not track.evidence.motion.moved,
            picked=track.chosen and track.evidence.verify.means[0] < DETECTED,
            beside=frozenset() if candidate else frozenset(other.number for other in track.beside),
        )
