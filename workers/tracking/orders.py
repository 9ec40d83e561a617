"""What targeting's priorities and the operator's picks do to the contacts."""

from collections import deque

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Point
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Priorities, Track, TrackStatus, TrackUpdate
from workers.tracking.contact import CLEAR, NEARBY_S, Contact
from workers.tracking.contacts import Contacts
from workers.tracking.picture import Grey, carry, centre_of, inside, pair
from workers.tracking.spots import find_spots
from workers.tracking.stage import PICK_REACH_PX

REMEMBERED_FRAMES = 120
SAME_OVERLAP = 0.3


def prioritise(now: Priorities, before: Priorities, contacts: Contacts) -> None:
    contacts.followed, contacts.attended = contacts.numbered(now.followed), contacts.numbered(now.inspected)
    for contact in contacts:
        if contact.number in now.ignored:
            contact.status, contact.chosen = TrackStatus.IGNORED, False
        elif contact.number in before.ignored and contact.status is TrackStatus.IGNORED:
            contact.status = TrackStatus.CANDIDATE
    if now.vouched and contacts.followed:
        vouch_for(contacts.followed)


def vouch_for(contact: Contact) -> None:
    if contact.status is not TrackStatus.CONFIRMED:
        contact.status, contact.chosen = TrackStatus.CONFIRMED, True


def resume(followed: Track, frame: Frame, contacts: Contacts) -> None:
    """After a restart the followed track counts as lost, so that it gets its number back when it is found."""
    if box := inside(followed.box, frame.size):
        seen_s = min(followed.seen_s, frame.time_s - 1.01 * NEARBY_S)
        contact = contacts.followed = contacts.add(box, Grey(frame.y), seen_s, followed.source)
        contact.number, contact.status = followed.number, TrackStatus.CONFIRMED


class Shown:
    """The last few reports. A pick is judged against the one that the operator was looking at."""

    def __init__(self) -> None:
        self._reports: deque[TrackUpdate] = deque(maxlen=REMEMBERED_FRAMES)
        self._warps: deque[tuple[int, np.ndarray]] = deque(maxlen=REMEMBERED_FRAMES)

    def add_frame(self, number: int, warp: np.ndarray) -> None:
        self._warps.append((number, warp))

    def add_report(self, report: TrackUpdate) -> None:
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
