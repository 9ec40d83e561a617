"""Which contacts the verifying network looks at next, and what its answers mean."""

import math
from collections.abc import Sequence

from workers.model.geometry import Box
from workers.model.messages.detection import Detection, DetectionJob
from workers.model.messages.tracking import TrackStatus
from workers.tracking.contact import NEARBY_S, Contact
from workers.tracking.contacts import Contacts
from workers.tracking.evidence import SURE_FLIER
from workers.tracking.picture import Grey, centre_of, pair
from workers.tracking.recall import Past
from workers.tracking.sweep import Budget, look_at

CROP = (96, 96)
CROP_LENGTHS = 3.0
JUDGING_LENGTHS = 2.1  # a candidate needs detail more than room to be found again in
LEAST_CROP_PX = 64.0
CHECK_PIXELS_PER_S = 50 * CROP[0] * CROP[1]
CHECK_FLOOR = 0.08
PROOF = 0.25  # the least score that says something is flying where the box is
FIND = 0.4  # and the least that may move the box to somewhere else


class Checks:
    def __init__(self) -> None:
        self._budget = Budget(4 * CROP[0] * CROP[1])

    def due(self, contacts: Contacts, grey: Grey, time_s: float) -> list[tuple[Contact, DetectionJob]]:
        self._budget.earn(time_s, CHECK_PIXELS_PER_S)
        waiting = []
        for contact in contacts:
            urgent = contact is contacts.followed or contact is contacts.attended
            overdue = (time_s - contact.asked_s + 1e-3) / _interval_s(contact, urgent, time_s)
            in_view = time_s - contact.seen_s <= NEARBY_S and grey.holds(contact.expected(time_s))
            if overdue >= 1 and in_view and contact.status is not TrackStatus.IGNORED:
                claim = min(overdue, 10) * (0.2 + contact.evidence.drone) * (5 if contact.evidence.promising else 1)
                waiting.append((not urgent, -claim, contact))
        chosen = []
        for *_, contact in sorted(waiting, key=lambda entry: entry[:2]):
            if self._budget.spent:
                break
            self._budget.spend(CROP)
            contact.asked_s = time_s
            lengths = JUDGING_LENGTHS if contact.status is TrackStatus.CANDIDATE else CROP_LENGTHS
            side = min(max(lengths * contact.length, LEAST_CROP_PX), max(grey.size))
            region = Box.around(pair(contact.expected(time_s)), min(side, grey.size[0]), min(side, grey.size[1]))
            chosen.append((contact, look_at("verify", region, CROP[0] / side, CHECK_FLOOR)))
        return chosen + [(one, one.filmstrip.look(one.box(time_s))) for one in contacts if _is_due_a_sequence(one)]


def _is_due_a_sequence(contact: Contact) -> bool:
    flying = contact.evidence.afloat or contact.evidence.flight.moved or contact.evidence.flier >= SURE_FLIER
    return contact.filmstrip.ready and flying and contact.status is not TrackStatus.IGNORED and not contact.chosen


def _interval_s(contact: Contact, urgent: bool, time_s: float) -> float:
    evidence = contact.evidence
    if contact.status is TrackStatus.CONFIRMED:
        if contact.source == "contrast" and contact.seen_s == time_s:
            return 0.2 if evidence.afloat else 0.1
        return 0.03 if urgent else 0.1
    if urgent or evidence.looks < 3 or (evidence.promising and evidence.looks < 12):
        return 0.06
    return 0.25 if evidence.flight.moved or evidence.by_looks > -0.5 else 0.6


def _is_a_neighbour_s(box: Box, contact: Contact, then: Past) -> bool:
    """Whether it lies on a smaller drone that was seen beside this one, and has that drone's size."""
    return any(
        abs(centre_of(box) - then.places[other.id]) < other.length
        and box.length < math.sqrt(other.length * contact.length) < contact.length / 1.15
        for other in contact.beside
        if other.evidence.recognised and other.id in then.places
    )


def take_check(contact: Contact, found: Sequence[Detection], then: Past) -> Detection | None:
    """Add a crop's answer to its contact. Returns the detection that was of that contact, if any."""
    place = then.places[contact.id]
    found = [one for one in found if not _is_a_neighbour_s(one.box, contact, then)]
    on_it = [one for one in found if abs(centre_of(one.box) - place) < 0.5 * max(one.box.length, contact.length) + 2]
    if any(one.drone >= FIND and contact.is_outgrown_by(one.box.length, then.time_s) for one in on_it):
        contact.crossed_s = then.time_s
    if contact.is_crossed(then.time_s):
        return None
    best = max(on_it, key=lambda one: max(one.drone, one.other), default=None)
    if contact.seen_s < then.time_s and (best is None or best.drone < FIND):
        rivals = [other for key, other in then.places.items() if key != contact.id]
        free = [one for one in found if all(abs(centre_of(one.box) - other) > one.box.length / 2 for other in rivals)]
        fitting = [
            one
            for one in free
            if one.drone >= max(FIND, 0.75 * contact.evidence.drone) and 0.5 < one.box.length / contact.length < 2
        ]
        fitting = [one for one in fitting if not contact.is_outgrown_by(one.box.length, then.time_s)]
        best = min(fitting, key=lambda one: abs(centre_of(one.box) - place), default=None)
        if best is None:
            return None  # hidden, which says nothing of what it is
    if best and contact.chosen and contact.evidence.drone < FIND and not 0.3 < best.box.length / contact.length < 2:
        best = None  # what the operator boxed may be no drone, with something that looks like one inside it
    contact.evidence.add_look(best.drone if best else 0.0, best.other if best else 0.0, contact.extent)
    if (
        best
        and max(best.drone, best.other) >= max(PROOF, contact.evidence.drone / 2)
        and (not contact.chosen or contact.evidence.drone >= FIND)
    ):
        contact.detected(best.box, then)
    else:
        contact.denied_s = then.time_s
    return best
