"""All the objects being tracked."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations

import numpy as np

from workers.model.geometry import Box
from workers.model.messages.tracking import TrackStatus
from workers.tracking import identity
from workers.tracking.clutter import Clutter, is_dormant, is_scenery
from workers.tracking.contact import NEARBY_S, Contact
from workers.tracking.evidence import PLAIN_PX, SURE_FLIER
from workers.tracking.picture import Grey, stretch
from workers.tracking.recall import Recall

MOST_CONTACTS = 50
LOCATED_A_FRAME = 6  # the rest take turns, which bounds the time that a frame can take
DORMANT_EVERY_S = 0.12

# For how long each kind may go unseen.
CANDIDATE_LIFE_S = 0.5
CONFIRMED_LIFE_S = 5.0
OUT_OF_VIEW_LIFE_S = 10.0
FOLLOWED_LIFE_S = 30.0  # longer than control's search, after which it is no longer followed


class Contacts:
    def __init__(self, new_number: Callable[[], int]) -> None:
        self._new_number = new_number
        self._all: list[Contact] = []
        self.clutter = Clutter()
        self._recall = Recall()
        self.followed: Contact | None = None
        self.attended: Contact | None = None

    def __iter__(self) -> Iterator[Contact]:
        """The most important first."""
        return iter(sorted(self._all, key=self._rank))

    def _rank(self, contact: Contact) -> tuple[bool, ...]:
        return contact is not self.followed, contact is not self.attended, contact.status is not TrackStatus.CONFIRMED

    def numbered(self, number: int | None) -> Contact | None:
        return next((contact for contact in self._all if contact.number == number), None)

    def locked(self, time_s: float) -> bool:
        return self.followed is not None and time_s - self.followed.seen_s < 0.2

    def fliers(self, time_s: float) -> list[Box]:
        """What must not be taken for scenery."""
        return [
            contact.box(time_s)
            for contact in self._all
            if contact.status is TrackStatus.CONFIRMED or contact.evidence.afloat or contact.evidence.flight.moved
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

    def is_tracked(self, place: complex, time_s: float) -> bool:
        return any(
            abs(place - contact.expected(time_s)) < 0.75 * contact.length + 4
            for contact in self._all
            if time_s - contact.seen_s < CANDIDATE_LIFE_S / 2 and contact.covers(PLAIN_PX)
        )

    def carry(self, warp: np.ndarray, grey: Grey, time_s: float, measured: bool) -> None:
        for contact in self._all:
            contact.carry(warp, grey, measured)
        self._recall.carry(warp)
        self.clutter.carry(warp, abs(stretch(warp, complex(*grey.size) / 2)), time_s)

    def locate(self, grey: Grey, time_s: float, but: Contact | None = None) -> None:
        sought = [contact for contact in self._all if contact.chosen or time_s - contact.seen_s <= NEARBY_S]
        expected = {contact: contact.expected(time_s) for contact in sought}
        due = [one for one in sought if time_s - one.sought_s >= DORMANT_EVERY_S or not is_dormant(one)]
        for contact in sorted((one for one in due if one is not but), key=self._turn)[:LOCATED_A_FRAME]:
            rivals = (other for other in contact.beside if time_s - other.seen_s < CANDIDATE_LIFE_S)
            if any(identity.hides(other, contact, time_s) for other in rivals if other in expected):
                contact.crossed_s = time_s
            contact.locate(grey, time_s, self._recall, partial(self._is_taken, contact, expected))
        seen = [contact for contact in sought if contact.held_s == time_s > contact.evidence.born_s + 0.08]
        for one, other in permutations(seen, 2):
            if identity.are_apart(one, other, time_s):
                one.beside.add(other)
        self._recall.keep(grey, time_s, {contact.number: contact.place for contact in sought})

    def _turn(self, contact: Contact) -> tuple[bool, float]:
        """The camera's own target goes first, and then whichever has waited longest, with a start for the likely."""
        start = (
            contact.evidence.flight.moved
            + 2 * (contact.evidence.promising or contact.evidence.flier >= SURE_FLIER)
            + 3 * (contact.status is TrackStatus.CONFIRMED)
        )
        return contact not in (self.followed, self.attended), contact.sought_s - 0.05 * start

    def _is_taken(self, contact: Contact, expected: dict[Contact, complex], place: complex) -> bool:
        away_px = abs(place - expected[contact])
        if away_px < 0.5 * contact.extent + 2:
            return False
        rivals = (other for other in contact.beside if other in expected)
        if any(abs(place - expected[other]) < min(away_px, other.extent + 3) for other in rivals):
            return True
        return contact.evidence.flight.moved and self.clutter.holds(place, contact.length)

    def prune(self, grey: Grey, time_s: float) -> list[tuple[int, int]]:
        """Drop what has gone, what is scenery and what is tracked twice. Returns the doubles' numbers: (from, to)."""
        kept: list[Contact] = []
        doubles = []
        for contact in self:
            gone = time_s - contact.seen_s > self._life_s(contact, grey, time_s)
            if gone or (contact is not self.attended and is_scenery(contact)):
                self.clutter.remember(contact, time_s)
                self.remove(contact)
            elif double := next((other for other in kept if identity.is_double(contact, other, time_s)), None):
                if identity.is_part_of(double, contact):
                    kept[kept.index(double)] = contact
                    contact, double = double, contact
                if double not in contact.beside:  # or its past is another object's
                    doubles.append((contact.number, double.number))
                self.remove(contact)
            else:
                kept.append(contact)
        return doubles

    def _life_s(self, contact: Contact, grey: Grey, time_s: float) -> float:
        if contact is self.followed:
            return math.inf if contact.chosen else FOLLOWED_LIFE_S
        if contact is self.attended or contact.status is TrackStatus.CONFIRMED:
            return CONFIRMED_LIFE_S if grey.holds(contact.expected(time_s)) else OUT_OF_VIEW_LIFE_S
        pushed_out = contact.evidence.flight.moved and not grey.holds(contact.place, contact.length)
        return OUT_OF_VIEW_LIFE_S if pushed_out else CANDIDATE_LIFE_S

    def lost_match(self, contact: Contact, is_drone: bool) -> Contact | None:
        """The lost track that this one is."""
        missed = (lost for lost in self if lost.status is TrackStatus.CONFIRMED or lost is self.attended)
        return next((lost for lost in missed if identity.is_return_of(contact, lost, self._all, is_drone)), None)

    def inherit(self, contact: Contact, lost: Contact) -> None:
        """`contact` is `lost`, found again."""
        followed, attended = self.followed, self.attended
        self.remove(lost)
        contact.number, contact.status, contact.chosen = lost.number, lost.status, lost.chosen
        contact.shown = True
        if lost.evidence.looks > contact.evidence.looks and lost.evidence.odds > contact.evidence.odds:
            contact.evidence = lost.evidence
        for other in list(lost.beside):
            contact.beside.add(other)
            other.beside.add(contact)
        self.followed = contact if followed is lost else followed
        self.attended = contact if attended is lost else attended
