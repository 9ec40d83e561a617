"""What the operator's and control's messages do to the contacts."""

from collections import deque

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Point
from workers.model.messages.control import Attend, Release
from workers.model.messages.operator import GoHome, HandBack, Pick, Reject
from workers.model.messages.tracking import TrackingReport, TrackStatus
from workers.model.stage import Message
from workers.tracking.contact import CLEAR, NEARBY_S, Contact
from workers.tracking.contacts import Contacts
from workers.tracking.picture import Grey, carry, centre_of, inside, pair
from workers.tracking.spots import find_spots
from workers.tracking.stage import PICK_REACH_PX

REMEMBERED_FRAMES = 120
SAME_OVERLAP = 0.3


def on_command(message: Message, contacts: Contacts) -> None:
    match message:
        case HandBack(track=None) | GoHome():
            if contacts.followed:
                contacts.followed.dismissed = True
            contacts.followed = None
        case HandBack():
            follow(contacts.numbered(message.track), contacts)
        case Attend():
            contacts.attended = contacts.numbered(message.track)
        case Reject(undo=True) if contact := contacts.numbered(message.track):
            if contact.status is TrackStatus.IGNORED:
                contact.status, contact.dismissed = TrackStatus.CANDIDATE, False
        case Reject() | Release(ignore=True) if contact := contacts.numbered(message.track):
            contact.status, contact.chosen = TrackStatus.IGNORED, False
            contacts.followed = None if contact is contacts.followed else contacts.followed
        case Release() if contact := contacts.numbered(message.track):
            contact.dismissed |= not contact.evidence.flight.moved  # a flier may come nearer, and get another look
            if contact is contacts.followed:
                contacts.remove(contact)


def follow(contact: Contact | None, contacts: Contacts) -> None:
    contacts.followed = contact
    if contact and contact.status is not TrackStatus.CONFIRMED:
        contact.status, contact.chosen = TrackStatus.CONFIRMED, True


def resume(last: TrackingReport, frame: Frame, contacts: Contacts) -> None:
    """After a restart the followed track counts as lost, so that it gets its number back when it is found."""
    if (target := last.target) and (box := inside(target.box, frame.size)):
        contact = contacts.add(box, Grey(frame.y), min(target.seen_s, frame.time_s - 1.01 * NEARBY_S), target.source)
        contact.number, contact.status = target.number, TrackStatus.CONFIRMED
        contacts.followed = contact


class Shown:
    """The last few reports. A pick is judged against the one that the operator was looking at."""

    def __init__(self) -> None:
        self._reports: deque[TrackingReport] = deque(maxlen=REMEMBERED_FRAMES)
        self._warps: deque[tuple[int, np.ndarray]] = deque(maxlen=REMEMBERED_FRAMES)

    def add_frame(self, number: int, warp: np.ndarray) -> None:
        self._warps.append((number, warp))

    def add_report(self, report: TrackingReport) -> None:
        self._reports.append(report)

    def picked(self, pick: Pick, frame: Frame, contacts: Contacts) -> tuple[Contact | None, Box | None]:
        """The contact and, if it is new, its box in `frame`: the one that they saw, or the newest if that has gone."""
        if contact := self._tracked(pick, contacts):
            contact.chosen |= pick.box is not None
            return contact, None
        grey = Grey(frame.y)
        box = pick.box or (_box_at(pick.point, grey) if pick.point else None)
        if box is None:
            return None, None
        # The picture may have gone, but not the knowledge of how the camera has turned since.
        for number, warp in self._warps:
            if pick.frame < number <= frame.number:
                box = Box.around(pair(carry(warp, centre_of(box))), box.w, box.h)
        if (box := inside(box, frame.size)) is None:
            return None, None
        contact = contacts.add(box, grey, frame.time_s, "operator")
        for number, warp in self._warps:
            if number > frame.number:
                contact.carry(warp, grey)
        return contact, box

    def _tracked(self, pick: Pick, contacts: Contacts) -> Contact | None:
        report = next((report for report in self._reports if report.frame >= pick.frame), None)
        tracks = [track for track in report.tracks if contacts.numbered(track.number)] if report else []
        if pick.box:
            near = [track for track in tracks if track.observed and track.box.overlap(pick.box) > SAME_OVERLAP]
            aim = centre_of(pick.box)
        elif pick.point:
            near = [track for track in tracks if track.box.contains(pick.point, PICK_REACH_PX)]
            aim = complex(*pick.point)
        else:
            return None
        return contacts.numbered(min(near, key=lambda track: abs(centre_of(track.box) - aim)).number) if near else None


def _box_at(point: Point, grey: Grey) -> Box | None:
    if not grey.holds(complex(*point)):
        return None
    spots = (spot for length in (8, 24) for spot in find_spots(grey, complex(*point), length, PICK_REACH_PX))
    spot = max(spots, key=lambda spot: spot.clearance, default=None)
    if spot and spot.clearance > CLEAR:
        return Box.around(pair(spot.centre), 2 * spot.length, 2 * spot.length)
    return Box.around(point, PICK_REACH_PX, PICK_REACH_PX)
