"""Where new candidates come from: the scanning network, and whatever moves."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from workers.model.geometry import Box
from workers.model.messages.detection import Detection, DetectionJob
from workers.model.messages.tracking import TrackStatus
from workers.tracking.contact import CLEAR, Contact
from workers.tracking.contacts import Contacts
from workers.tracking.novelty import Novelty
from workers.tracking.picture import Grey, carry, centre_of, pair
from workers.tracking.recall import Past
from workers.tracking.spots import find_spots
from workers.tracking.sweep import Sweep

# Each while searching, and while locked.
SCAN_PIXELS_PER_S = (3.6e6, 0.9e6)
SCAN_EVERY_S = (0.3, 1.0)
NOVELTY_EVERY_S = (0.13, 0.5)

PROPOSAL = 0.25  # the least drone score that starts a candidate
MOST_PROPOSALS = 8  # from one answer
SPOT_LENGTHS_PX = (6.0, 14.0)


class Scout:
    def __init__(self, contacts: Contacts, is_ignored: Callable[[complex], bool]) -> None:
        self._contacts, self._is_ignored = contacts, is_ignored
        self._novelty = Novelty()
        self._sweep: Sweep | None = None
        self._proposed_s = -math.inf

    def watch(self, grey: Grey, time_s: float, warp: np.ndarray) -> list[complex]:
        """Call for every frame. Returns the places at which something new was seen."""
        self._novelty.carry(warp)
        if time_s - self._proposed_s < NOVELTY_EVERY_S[self._contacts.locked(time_s)]:
            return []
        self._proposed_s, places = time_s, self._novelty.propose(grey, time_s)
        unclear: list[Box] = []
        for place, plain in places:
            if self._contacts.is_tracked(place, time_s) or self._is_ignored(place):
                continue
            spots = (spot for length in SPOT_LENGTHS_PX for spot in find_spots(grey, place, length, 4))
            if spot := next((spot for spot in spots if spot.clearance >= 1.5 * CLEAR), None):
                box = Box.around(pair(spot.centre), spot.length + 3, spot.length + 3)
                self._contacts.add(box, grey, time_s, "motion")
            elif plain and not self._contacts.clutter.holds(place, SPOT_LENGTHS_PX[-1]):
                unclear.append(Box.around(pair(place), SPOT_LENGTHS_PX[-1], SPOT_LENGTHS_PX[-1]))
        if unclear:  # most are leaves, and each costs a look
            self._contacts.add(unclear[0], grey, time_s, "motion")
        return [place for place, plain in places if plain]

    def looks(self, grey: Grey, time_s: float) -> list[DetectionJob]:
        if self._sweep is None or self._sweep.size != grey.size:
            self._sweep = Sweep(grey.size)
        locked = self._contacts.locked(time_s)
        return self._sweep.looks(grey, time_s, SCAN_PIXELS_PER_S[locked], SCAN_EVERY_S[locked])

    def take(self, found: Iterable[Detection], then: Past, grey: Grey) -> None:
        """Start a candidate for each detection that is not already accounted for."""
        room = MOST_PROPOSALS
        for detection in sorted(found, key=lambda one: -one.drone):
            if detection.drone < PROPOSAL or not room:
                return
            box, now = detection.box, carry(then.warp, centre_of(detection.box))
            known = any(_accounts_for(contact, box, then) for contact in self._contacts)
            if not known and not self._contacts.clutter.holds(now, box.length) and not self._is_ignored(now):
                contact = self._contacts.add(box, then.grey, then.time_s, "scan")
                then.places[contact.id] = contact.place
                contact.carry(then.warp, grey)
                room -= 1


def _accounts_for(contact: Contact, box: Box, then: Past) -> bool:
    was = then.places.get(contact.id)
    if was is None or then.time_s - contact.seen_s > 0.25 or not contact.covers(box.length):
        return False
    if contact.is_outgrown_by(box.length, then.time_s):
        return False
    # A rotor or a leg may be tracked as if it were the drone; but a thing with sky all round it is whole.
    whole = box.length < 2 * contact.length or contact.evidence.afloat or contact.status is not TrackStatus.CANDIDATE
    return whole and abs(was - centre_of(box)) < 0.6 * max(box.length, contact.length)
