"""The memory of what turned out to be scenery or burned-in text, so that it costs no more looks."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from workers.model.messages.tracking import TrackStatus
from workers.tracking.contact import Contact
from workers.tracking.picture import carry

MOST_PIECES = 200
LIFE_S = 20.0
REJECTED_LIFE_S = 600.0
SETTLED_S = 1.5


@dataclass(slots=True)
class _Piece:
    place: complex
    length: float
    until_s: float
    printed: bool  # fixed to the picture, not to the world


class Clutter:
    def __init__(self) -> None:
        self._pieces: deque[_Piece] = deque(maxlen=MOST_PIECES)

    def holds(self, place: complex, length: float) -> bool:
        """A bush is no reason to overlook something much smaller in front of it."""
        return any(
            abs(place - piece.place) < 0.5 * min(length, piece.length) + 3 and piece.length < 3 * length
            for piece in self._pieces
        )

    def carry(self, warp: np.ndarray, zoom: float, time_s: float) -> None:
        self._pieces = deque((piece for piece in self._pieces if piece.until_s > time_s), MOST_PIECES)
        for piece in self._pieces:
            if not piece.printed:
                piece.place, piece.length = carry(warp, piece.place), piece.length * zoom

    def remember(self, contact: Contact, time_s: float) -> None:
        """Note a contact that is being dropped, unless it flew or may be a hovering drone."""
        evidence, rejected = contact.evidence, contact.status is TrackStatus.IGNORED
        if evidence.flight.moved or not evidence.looks or (evidence.promising and not rejected):
            return
        printed = evidence.flight.printed
        place = contact.place_in_picture if printed else contact.place
        self._pieces.append(_Piece(place, contact.length, time_s + (REJECTED_LIFE_S if rejected else LIFE_S), printed))


def is_scenery(contact: Contact) -> bool:
    evidence = contact.evidence
    if contact.status is not TrackStatus.CANDIDATE or evidence.afloat:
        return False
    settled = contact.seen_s - evidence.born_s > SETTLED_S
    if evidence.looks and evidence.flier < 0.1 and contact.source != "contrast":
        return settled or not evidence.flight.moved
    return settled and evidence.looks >= 6 and not (evidence.flight.moved or evidence.promising)


def is_dormant(contact: Contact) -> bool:
    """It is not moving and the detector sees no flier in it, so it need not be placed in every frame."""
    evidence = contact.evidence
    idle = evidence.looks >= 2 and evidence.flier < 0.2 and abs(contact.velocity) < contact.extent
    return idle and contact.status is not TrackStatus.CONFIRMED and not evidence.flight.moved
