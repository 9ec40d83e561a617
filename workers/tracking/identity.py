"""Whether two tracks are one thing: at the same moment, or before and after a gap."""

import math
from collections.abc import Iterable

from workers.model.messages.tracking import TrackStatus
from workers.tracking.track import COAST_S, LIKELY, OUTGROWN, TrackState

PARTING_S = 0.6  # a drone that slips from under its filter turns up as a new track within this time
TOP_SPEED = 15.0  # lengths a second
TOP_SWING = 1.5  # pictures a second: a camera that is turned over blank sky leaves no trace of it


def are_apart(one: TrackState, other: TrackState, time_s: float) -> bool:
    """Of two that were both seen in this frame."""
    return abs(one.place - other.place) > 0.45 * (one.length + other.length) or _differ_in_size(one, other, time_s)


def is_double(track: TrackState, other: TrackState, time_s: float) -> bool:
    if track.seen_s != time_s or other.seen_s != time_s or _differ_in_size(track, other, time_s):
        return False
    near = abs(track.place - other.place) < 0.5 * max(track.length, other.length)
    # Two that were seen apart are crossing, for as long as they move differently.
    crossing = other in track.beside and abs(track.velocity - other.velocity) >= 0.3 * other.extent
    return near and not crossing and track.covers(other.length) and other.covers(track.length)


def is_part_of(part: TrackState, whole: TrackState) -> bool:
    """Of two doubles: a rotor may be tracked as if it were the drone. In company, the larger may be another."""
    likelier = whole.verdict.flier > min(part.verdict.flier, LIKELY)
    return whole.length > 1.5 * part.length and likelier and not part.chosen and not part.beside


def hides(other: TrackState, track: TrackState, time_s: float) -> bool:
    """Whether another flier, not much smaller, overlaps this one."""
    flier = other.verdict.is_flier or other.status is TrackStatus.CONFIRMED
    return flier and OUTGROWN * other.extent > track.extent and other.box(time_s).overlap(track.box(time_s)) > 0


def is_return_of(track: TrackState, lost: TrackState, rivals: Iterable[TrackState], width_px: int) -> bool:
    """Whether a track seen in this frame is the lost one, by its place, its size and its looks."""
    time_s = track.seen_s
    gap_s, expected = time_s - lost.held_s, lost.expected(time_s)
    if gap_s < 0.1 or not _fits(track, lost, time_s):
        return False
    if time_s - lost.seen_s < 0.1 and abs(track.evidence.born_s - lost.held_s) > PARTING_S:
        return False
    if track.verdict.drone >= LIKELY and (lost.evidence.detectable or not lost.chosen):
        speed_px_s = max(TOP_SPEED * lost.length, TOP_SWING * width_px)
    elif gap_s < COAST_S and _resembles(track, lost):
        speed_px_s = TOP_SPEED * lost.length / 3
    else:
        return False
    away_px = abs(track.place - expected)
    return away_px < 3 * lost.length + gap_s * (speed_px_s + abs(lost.velocity) / 2) and not any(
        abs(rival.place - expected) < away_px and _is_as_likely(rival, track)
        for rival in rivals
        if _fits(rival, lost, time_s)
    )


def _is_as_likely(rival: TrackState, track: TrackState) -> bool:
    """One that the judge has yet to see goes by the detector's scores."""
    if track.evidence.judge.count and not rival.evidence.judge.count and _looks_alike(rival, track):
        return True
    return rival.verdict.is_flier and rival.verdict.drone > track.verdict.drone - 0.2


def company_of(track: TrackState) -> int:
    """How many other things of about its size and looks, and not known as drones, are flying beside it."""
    return sum(
        0.5 < other.extent / track.extent < 2 and _looks_alike(track, other)
        for other in track.beside
        if other.evidence.motion.moved and other.evidence.isolated and other.status is not TrackStatus.CONFIRMED
    )


def _resembles(track: TrackState, other: TrackState) -> bool:
    flies = track.evidence.looks >= 3 and (track.verdict.is_flier or track.evidence.isolated)
    return flies and _looks_alike(track, other)


def _looks_alike(track: TrackState, other: TrackState) -> bool:
    return math.dist(track.evidence.verify.means, other.evidence.verify.means) < 0.25


def _fits(track: TrackState, lost: TrackState, time_s: float) -> bool:
    """The longer it has been away, the more its size may have changed."""
    sized = abs(math.log(track.length / lost.length)) < 0.9 + (time_s - lost.held_s)
    return sized and track.seen_s == time_s and lost not in track.beside and not _differ_in_size(track, lost, time_s)


def _differ_in_size(one: TrackState, other: TrackState, time_s: float) -> bool:
    small, large = (one, other) if one.length < other.length else (other, one)
    return small.is_crossed(time_s) and small.is_outgrown_by(large.length, time_s)
