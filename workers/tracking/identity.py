"""Whether two contacts are one thing: at the same moment, or before and after a gap."""

from collections.abc import Iterable

from workers.model.messages.tracking import TrackStatus
from workers.tracking.contact import COAST_S, OUTGROWN, Contact

PARTING_S = 0.6  # a drone that slips from under its filter turns up as a new contact within this time
TOP_SPEED = 15.0  # lengths a second
TOP_ACCELERATION = 14.0


def are_apart(one: Contact, other: Contact, time_s: float) -> bool:
    """Of two that were both seen in this frame."""
    return abs(one.place - other.place) > 0.45 * (one.length + other.length) or _differ_in_size(one, other, time_s)


def is_double(contact: Contact, other: Contact, time_s: float) -> bool:
    if contact.seen_s != time_s or other.seen_s != time_s or _differ_in_size(contact, other, time_s):
        return False
    near = abs(contact.place - other.place) < 0.5 * max(contact.length, other.length)
    # Two that were seen apart are crossing, for as long as they move differently.
    crossing = other in contact.beside and abs(contact.velocity - other.velocity) >= 0.3 * other.extent
    return near and not crossing and contact.covers(other.length) and other.covers(contact.length)


def is_part_of(part: Contact, whole: Contact) -> bool:
    """Of two doubles."""
    likelier = whole.evidence.flier > part.evidence.flier
    return part.status is TrackStatus.CANDIDATE and whole.length > 1.5 * part.length and likelier


def hides(other: Contact, contact: Contact, time_s: float) -> bool:
    """Whether another flier, not much smaller, overlaps this one."""
    flier = other.evidence.flight.moved or other.evidence.drone >= 0.6 or other.status is TrackStatus.CONFIRMED
    return flier and OUTGROWN * other.extent > contact.extent and other.box(time_s).overlap(contact.box(time_s)) > 0


def is_return_of(contact: Contact, lost: Contact, rivals: Iterable[Contact], is_drone: bool) -> bool:
    """Whether a contact seen in this frame is the lost one, by its place, its size and its looks."""
    time_s, evidence, known = contact.seen_s, contact.evidence, lost.evidence
    gap_s, expected = time_s - lost.held_s, lost.expected(time_s)
    if gap_s < 0.1 or not _fits(contact, lost, time_s):
        return False
    if time_s - lost.seen_s < 0.1 and abs(evidence.born_s - lost.held_s) > PARTING_S:
        return False
    is_drone |= evidence.recognised and evidence.by_looks > 0  # less will do for one that is expected
    if is_drone and (known.recognised or not lost.chosen):
        speed_px_s = min(TOP_SPEED, TOP_ACCELERATION * gap_s / 2) * lost.length
    elif gap_s < COAST_S and evidence.resembles(known):
        speed_px_s = TOP_SPEED * lost.length / 3
    elif evidence.unlike_a_bird and known.recognised:
        speed_px_s = 0.0  # only just where it was
    else:
        return False
    away_px = abs(contact.place - expected)
    return away_px < 3 * lost.length + gap_s * (speed_px_s + abs(lost.velocity) / 2) and not any(
        abs(rival.place - expected) < away_px and rival.evidence.drone > evidence.drone - 0.2
        for rival in rivals
        if _fits(rival, lost, time_s)
    )


def flock_mates(contact: Contact) -> int:
    """How many other fliers, much like this one and not known as drones, have been seen beside it."""
    return sum(
        other.evidence.flight.moved and other.evidence.resembles(contact.evidence)
        for other in contact.beside
        if other.status is not TrackStatus.CONFIRMED and 0.6 < other.extent / contact.extent < 1.6
    )


def _fits(contact: Contact, lost: Contact, time_s: float) -> bool:
    sized = 0.4 < contact.length / lost.length < 2.5 and not lost.is_outgrown_by(contact.length, time_s)
    return sized and contact.seen_s == time_s and lost not in contact.beside


def _differ_in_size(one: Contact, other: Contact, time_s: float) -> bool:
    small, large = (one, other) if one.length < other.length else (other, one)
    return small.is_crossed(time_s) and small.is_outgrown_by(large.length, time_s)
