"""A track's life: when it is shown, confirmed, taken back and dropped."""

import math
from dataclasses import dataclass

from workers.model.messages.tracking import TrackStatus
from workers.tracking.picture import GreyPyramid
from workers.tracking.track import NEARBY_S, TrackState

# Probabilities of a drone.
CONFIRMED_FROM = {"low": 0.9, "normal": 0.7, "high": 0.5}
CONFIRMED_SMALL_FROM = {"low": 0.97, "normal": 0.88, "high": 0.7}  # a site has many more specks than near things
CONFIRMED_UNINSPECTED_FROM = 0.98
RETRACTED_UNDER = 0.1
RULED_OUT_UNDER = 0.02
DORMANT_UNDER = 0.3  # of a flier

CONVINCED_S = 0.3  # the surer the verdict, the sooner the alarm
LEAST_LOOKS = 3  # no single frame raises an alarm
STEADY_S = 0.4  # a candidate must last this long before it is shown, or the camera sent to look at it
SETTLED_S = 1.5
OUTLINED_PX = 14.0  # until the judge has seen it so large, any flier may be a drone

# For how long each kind may go unseen.
CANDIDATE_LIFE_S = 0.5
CONFIRMED_LIFE_S = 5.0
OUT_OF_VIEW_LIFE_S = 10.0
FOLLOWED_LIFE_S = 30.0  # longer than control's search, after which it is no longer followed


@dataclass(frozen=True, slots=True)
class Circumstances:
    sensitivity: str
    can_inspect: bool  # the camera would zoom in on it to make sure
    inspected: bool
    in_ignored_area: bool


def threshold_for(track: TrackState, now: Circumstances) -> float:
    if track.evidence.nameable:
        return CONFIRMED_FROM[now.sensitivity]
    return CONFIRMED_UNINSPECTED_FROM if now.can_inspect else CONFIRMED_SMALL_FROM[now.sensitivity]


def next_status(track: TrackState, now: Circumstances) -> TrackStatus:
    """For a track that was seen in this frame."""
    drone, small = track.verdict.drone, not track.evidence.nameable
    if track.chosen or track.status is TrackStatus.IGNORED:
        return track.status
    if track.status is TrackStatus.CONFIRMED:
        return TrackStatus.CANDIDATE if drone < RETRACTED_UNDER else TrackStatus.CONFIRMED
    if now.inspected and not small and drone < RULED_OUT_UNDER:
        return TrackStatus.IGNORED
    sure = track.conviction.sum_s >= CONVINCED_S and track.evidence.looks >= LEAST_LOOKS
    return TrackStatus.CONFIRMED if sure and not now.in_ignored_area else TrackStatus.CANDIDATE


def is_worth_showing(track: TrackState) -> bool:
    steady = track.seen_s - track.evidence.born_s >= STEADY_S
    return track.status is not TrackStatus.CANDIDATE or (steady and track.verdict.is_flier)


def is_worth_inspecting(track: TrackState) -> bool:
    """A closer look could still make a drone of it."""
    if track.evidence.nameable:
        return track.verdict.drone >= RETRACTED_UNDER
    return track.verdict.drone >= RULED_OUT_UNDER or track.evidence.judge.size_px < OUTLINED_PX


def is_dormant(track: TrackState) -> bool:
    """It is probably no flier, so it need not be placed in every frame."""
    unlikely = (
        track.evidence.looks >= 2
        and max(track.verdict.flier, track.promise) < DORMANT_UNDER
        and not track.evidence.isolated
    )
    return unlikely and track.status is not TrackStatus.CONFIRMED and not track.shown


def is_scenery(track: TrackState) -> bool:
    evidence = track.evidence
    if track.status is not TrackStatus.CANDIDATE or evidence.isolated or evidence.looks < 2:
        return False
    settled = track.seen_s - evidence.born_s > SETTLED_S
    return track.verdict.flier < (RETRACTED_UNDER if settled else 0 if evidence.motion.moved else RULED_OUT_UNDER)


def life_s(track: TrackState, followed: bool, inspected: bool, grey: GreyPyramid, time_s: float) -> float:
    if followed:
        return math.inf if track.chosen else FOLLOWED_LIFE_S
    if inspected or track.status is TrackStatus.CONFIRMED:
        return CONFIRMED_LIFE_S if grey.holds(track.expected(time_s)) else OUT_OF_VIEW_LIFE_S
    pushed_out = track.shown and not grey.holds(track.place, track.length)
    return OUT_OF_VIEW_LIFE_S if pushed_out else CANDIDATE_LIFE_S + NEARBY_S * track.verdict.drone
