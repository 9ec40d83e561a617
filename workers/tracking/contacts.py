"""All the objects being tracked, and the memory of those that turned out to be scenery."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from workers.model.geometry import Box
from workers.model.messages.tracking import Standing
from workers.tracking.contact import COAST_S, NEARBY_S, Contact
from workers.tracking.evidence import PLAIN_PX
from workers.tracking.picture import Grey, carry
from workers.tracking.recall import Recall

MOST_CONTACTS = 50
LOCATED_A_FRAME = 6  # the rest take turns, which bounds the time that a frame can take
MOST_CLUTTER = 200
CLUTTER_LIFE_S = 20.0
REJECTED_LIFE_S = 600.0
CANDIDATE_LIFE_S = 0.5  # unseen
CONFIRMED_LIFE_S = 5.0
OUT_OF_VIEW_LIFE_S = 10.0
FOLLOWED_LIFE_S = 30.0  # longer than control's search, which ends with a Release
DORMANT_EVERY_S = 0.12
SETTLED_S = 1.5
TOP_SPEED = 15.0  # lengths a second


@dataclass(slots=True)
class _Clutter:
    place: complex
    length: float
    until_s: float
    printed: bool  # fixed to the picture, not to the world


class Contacts:
    def __init__(self, new_number: Callable[[], int]) -> None:
        self._new_number = new_number
        self._all: list[Contact] = []
        self._clutter: list[_Clutter] = []
        self._recall = Recall()
        self.followed: Contact | None = None
        self.attended: Contact | None = None

    def __iter__(self) -> Iterator[Contact]:
        """The most important first."""
        return iter(sorted(self._all, key=self._rank))

    def _rank(self, contact: Contact) -> tuple[bool, ...]:
        return contact is not self.followed, contact is not self.attended, contact.standing is not Standing.CONFIRMED

    def numbered(self, number: int | None) -> Contact | None:
        return next((contact for contact in self._all if contact.number == number), None)

    def locked(self, time_s: float) -> bool:
        return self.followed is not None and time_s - self.followed.seen_s < 0.2

    def fliers(self, time_s: float) -> list[Box]:
        """What must not be taken for scenery."""
        return [
            contact.box(time_s)
            for contact in self._all
            if contact.standing is Standing.CONFIRMED or contact.evidence.afloat or contact.evidence.flight.moved
            if time_s - contact.seen_s < NEARBY_S
        ]

    def add(self, box: Box, grey: Grey, time_s: float, source: str) -> Contact:
        if len(self._all) >= MOST_CONTACTS:
            self.remove(max(self._all, key=lambda contact: (self._rank(contact), -contact.evidence.odds)))
        self._all.append(Contact(self._new_number(), box, grey, time_s, source))
        return self._all[-1]

    def remove(self, contact: Contact) -> None:
        self._all.remove(contact)
        self.followed = None if contact is self.followed else self.followed
        self.attended = None if contact is self.attended else self.attended

    def is_clutter(self, place: complex, length: float) -> bool:
        return any(abs(place - known.place) < 0.5 * min(length, known.length) + 3 for known in self._clutter)

    def is_tracked(self, place: complex, time_s: float) -> bool:
        return any(
            abs(place - contact.expected(time_s)) < 0.75 * contact.length + 4
            for contact in self._all
            if time_s - contact.seen_s < CANDIDATE_LIFE_S / 2 and contact.covers(PLAIN_PX)
        )

    def carry(self, warp: np.ndarray, grey: Grey, measured: bool) -> None:
        for contact in self._all:
            contact.carry(warp, grey, measured)
        self._recall.carry(warp)
        for known in self._clutter:
            known.place = known.place if known.printed else carry(warp, known.place)

    def locate(self, grey: Grey, time_s: float) -> None:
        sought = [contact for contact in self._all if contact.chosen or time_s - contact.seen_s <= NEARBY_S]
        expected = {contact: contact.expected(time_s) for contact in sought}
        sought.sort(
            key=lambda one: (
                self._rank(one),
                one.sought_s - 0.1 * (one.evidence.flight.moved + 2 * one.evidence.promising),
            )
        )
        due = [
            contact for contact in sought if not _is_dormant(contact) or time_s - contact.sought_s >= DORMANT_EVERY_S
        ]
        for contact in due[:LOCATED_A_FRAME]:
            if any(_hides(other, contact, time_s) for other in contact.beside if other in expected):
                contact.crossed_s = time_s

            def taken(place: complex, contact: Contact = contact) -> bool:
                away = abs(place - expected[contact])
                if away < 0.5 * contact.extent + 2:
                    return False
                rivals = (other for other in sought if other in contact.beside)
                return any(abs(place - expected[other]) < min(away, other.extent + 3) for other in rivals) or (
                    contact.evidence.flight.moved and self.is_clutter(place, contact.length)
                )

            contact.locate(grey, time_s, self._recall, taken)
        seen = [contact for contact in sought if contact.seen_s == time_s > contact.evidence.born_s + 0.08]
        for one, other in permutations(seen, 2):
            if abs(one.place - other.place) > 0.45 * (one.length + other.length) or _outgrown(one, other, time_s):
                one.beside.add(other)
        self._recall.keep(grey, time_s, {contact.number: contact.place for contact in sought})

    def prune(self, grey: Grey, time_s: float) -> list[tuple[int, int]]:
        """Drop what has gone, what is tracked twice and what is scenery. Returns the doubles' numbers: (from, to)."""
        self._clutter = [known for known in self._clutter[-MOST_CLUTTER:] if known.until_s > time_s]
        kept: list[Contact] = []
        doubles = []
        for contact in self:
            double = next((other for other in kept if self._is_double(contact, other, time_s)), None)
            if double and _is_part_of(double, contact):
                kept[kept.index(double)] = contact
                contact, double = double, contact
            if double:
                doubles.append((contact.number, double.number))
            if double or time_s - contact.seen_s > self._life_s(contact, grey, time_s) or self._is_scenery(contact):
                if not double and not contact.evidence.flight.moved and contact.evidence.looks:
                    self._remember(contact, time_s)
                self.remove(contact)
            else:
                kept.append(contact)
        return doubles

    def _remember(self, contact: Contact, time_s: float) -> None:
        life_s = REJECTED_LIFE_S if contact.standing is Standing.IGNORED else CLUTTER_LIFE_S
        printed = contact.evidence.flight.printed
        place = contact.place_in_picture if printed else contact.place
        self._clutter.append(_Clutter(place, contact.length, time_s + life_s, printed))

    def _is_double(self, contact: Contact, other: Contact, time_s: float) -> bool:
        if contact.seen_s != time_s or other.seen_s != time_s or not _touch(contact, other, time_s):
            return False
        # Two that were seen apart are crossing, for as long as they move differently.
        if _outgrown(contact, other, time_s):
            return False
        return other not in contact.beside or abs(contact.velocity - other.velocity) < 0.3 * other.extent

    def _life_s(self, contact: Contact, grey: Grey, time_s: float) -> float:
        if contact is self.followed:
            return float("inf") if contact.chosen else FOLLOWED_LIFE_S
        if contact is self.attended or contact.standing is Standing.CONFIRMED:
            return CONFIRMED_LIFE_S if grey.holds(contact.expected(time_s)) else OUT_OF_VIEW_LIFE_S
        pushed_out = contact.evidence.flight.moved and not grey.holds(contact.place, contact.length)
        return OUT_OF_VIEW_LIFE_S if pushed_out else CANDIDATE_LIFE_S

    def _is_scenery(self, contact: Contact) -> bool:
        evidence = contact.evidence
        if contact.standing is not Standing.CANDIDATE or contact is self.attended or evidence.afloat:
            return False
        age_s = contact.seen_s - evidence.born_s
        if evidence.looks and evidence.drone + evidence.other < 0.1 and contact.source != "contrast":
            return age_s > SETTLED_S or not evidence.flight.moved
        return age_s > SETTLED_S and evidence.looks >= 6 and not (evidence.flight.moved or evidence.recognised)

    def lost_match(self, contact: Contact, time_s: float, is_drone: bool) -> Contact | None:
        """The lost track that this one is, by its time of appearing, its place, its size and its looks."""
        evidence = contact.evidence
        is_drone |= evidence.recognised and evidence.by_looks > 0  # less will do for one that is expected
        if not is_drone and (evidence.looks < 3 or not (evidence.afloat or evidence.flight.moved)):
            return None
        for lost in self:
            gap_s, known = time_s - lost.seen_s, lost.evidence
            missed = gap_s >= 0.1 and (lost.standing is Standing.CONFIRMED or lost is self.attended)
            if not missed or not _fits(contact, lost, time_s):
                continue
            # Unless it is a drone in its own right, it must look as the lost one did, and come soon and close by.
            alike = abs(evidence.drone - known.drone) + abs(evidence.other - known.other) < 0.3 and gap_s < COAST_S
            wanted = is_drone and (known.recognised or not lost.chosen)
            speed_px_s = TOP_SPEED * lost.length * (1.0 if is_drone else 0.3) + abs(lost.velocity) / 2
            rivals = (
                one for one in self._all if one.evidence.drone > evidence.drone - 0.2 and _fits(one, lost, time_s)
            )
            expected = lost.expected(time_s)
            nearest = min(rivals, key=lambda one: abs(one.place - expected))
            if (
                (alike or wanted)
                and nearest is contact
                and abs(contact.place - expected) < 3 * lost.length + gap_s * speed_px_s
            ):
                return lost
        return None

    def inherit(self, contact: Contact, lost: Contact) -> None:
        """`contact` is `lost`, found again."""
        followed, attended = self.followed, self.attended
        self.remove(lost)
        contact.number, contact.standing, contact.chosen = lost.number, lost.standing, lost.chosen
        contact.dismissed, contact.shown = lost.dismissed, True
        if lost.evidence.looks > contact.evidence.looks and lost.evidence.odds > contact.evidence.odds:
            contact.evidence = lost.evidence
        for other in list(lost.beside):
            contact.beside.add(other)
            other.beside.add(contact)
        self.followed = contact if followed is lost else followed
        self.attended = contact if attended is lost else attended


def _is_dormant(contact: Contact) -> bool:
    """A thing that is not moving, and in which the detector sees no flier."""
    evidence = contact.evidence
    idle = evidence.looks >= 2 and evidence.drone + evidence.other < 0.2 and abs(contact.velocity) < contact.extent
    return idle and contact.standing is not Standing.CONFIRMED and not evidence.flight.moved


def _is_part_of(part: Contact, whole: Contact) -> bool:
    likelier = whole.evidence.drone + whole.evidence.other > part.evidence.drone + part.evidence.other
    return part.standing is Standing.CANDIDATE and whole.length > 1.5 * part.length and likelier


def _fits(contact: Contact, lost: Contact, time_s: float) -> bool:
    """Whether it has the size of the lost one, and was never seen beside it."""
    sized = 0.4 < contact.length / lost.length < 2.5 and not lost.is_outgrown_by(contact.length, time_s)
    return sized and contact.seen_s == time_s and lost not in contact.beside


def _outgrown(one: Contact, other: Contact, time_s: float) -> bool:
    """Whether these are two drones of plainly different sizes."""
    small, large = sorted((one, other), key=lambda contact: contact.length)
    return small.is_crossed(time_s) and small.is_outgrown_by(large.length, time_s)


def _hides(other: Contact, contact: Contact, time_s: float) -> bool:
    """Whether another flier, not much smaller, overlaps this one."""
    flier = other.evidence.flight.moved or other.evidence.recognised or other.standing is Standing.CONFIRMED
    apart = other.expected(time_s) - contact.expected(time_s)
    overlaps = 2 * abs(apart.real) < other.width + contact.width and 2 * abs(apart.imag) < other.height + contact.height
    return flier and overlaps and 1.35 * other.extent > contact.extent and time_s - other.seen_s < CANDIDATE_LIFE_S


def _touch(one: Contact, other: Contact, time_s: float) -> bool:
    near = abs(one.expected(time_s) - other.expected(time_s)) < 0.5 * max(one.length, other.length)
    return near and one.covers(other.length) and other.covers(one.length)
