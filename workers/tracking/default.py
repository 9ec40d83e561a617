"""The default profile: many numbered candidates, evidence gathered for each, and one of them followed."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box, Pose
from workers.model.messages.control import Attend, Release
from workers.model.messages.detection import Detection, Look
from workers.model.messages.health import Tone
from workers.model.messages.operator import GoHome, HandBack, Pick, Reject
from workers.model.messages.tracking import Standing, Track, TrackingReport
from workers.model.site import Site
from workers.model.stage import Message
from workers.tracking.background import Background, motion_of, warp_between
from workers.tracking.checks import Checks, take_check
from workers.tracking.contact import CLEAR, NEARBY_S, Contact
from workers.tracking.contacts import Contacts
from workers.tracking.evidence import DOT_PX
from workers.tracking.novelty import Novelty
from workers.tracking.picture import STILL, Grey, carry, centre_of, inside, pair
from workers.tracking.recall import Past
from workers.tracking.spots import find_spots
from workers.tracking.stage import PICK_REACH_PX, Found, TrackingStage
from workers.tracking.sweep import Sweep

# While searching and while locked.
SCAN_PIXELS_PER_S = (3.6e6, 0.9e6)
SCAN_EVERY_S = (0.3, 1.0)
NOVELTY_EVERY_S = (0.13, 0.5)
PROPOSAL = 0.25  # the least drone score that starts a candidate
REMEMBERED_FRAMES = 120


class DefaultTracker(TrackingStage):
    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self.contacts = Contacts(self.new_number)
        self._grey = Grey(np.zeros((2, 2), np.uint8))
        self._time_s = self._proposed_s = -math.inf
        self._background, self._novelty, self._checks = Background(), Novelty(), Checks()
        self._sweep = Sweep(self._grey.size)
        self._measured: np.ndarray | None = None
        self._asked: tuple[Past, list[Contact]] | None = None
        self._shown: deque[tuple[TrackingReport, np.ndarray]] = deque(maxlen=REMEMBERED_FRAMES)
        self._warp = STILL
        self._moving: list[complex] = []
        self._renumbered: list[tuple[int, int]] = []
        self._crossing = False

    @property
    def _locked(self) -> bool:
        return self.contacts.followed is not None and self._time_s - self.contacts.followed.seen_s < 0.2

    def see(self, frame: Frame) -> None:
        grey = Grey(frame.y)
        self._warp = self._camera_motion(grey, frame.time_s)
        self._grey, self._time_s = grey, frame.time_s
        self._novelty.carry(self._warp)
        if self._asked:
            self._asked[0].warp = self._warp @ self._asked[0].warp
        self.contacts.carry(self._warp, grey)
        self.contacts.locate(grey, frame.time_s)
        self._moving = []
        if frame.time_s - self._proposed_s >= NOVELTY_EVERY_S[self._locked]:
            self._proposed_s, self._moving = frame.time_s, self._novelty.propose(grey, frame.time_s)
            self._take_motion(self._moving)

    def _camera_motion(self, grey: Grey, time_s: float) -> np.ndarray:
        expected = STILL
        if grey.size != self._grey.size:
            self._sweep = Sweep(grey.size)
            expected = np.diag([grey.size[0] / self._grey.size[0], grey.size[1] / self._grey.size[1], 1.0])
        elif self.forecast:
            expected = warp_between(self.forecast.at(self._time_s), self.forecast.at(time_s), grey.size)
        if not np.isfinite(expected).all() or np.linalg.det(expected) <= 0:
            expected = STILL
        fliers = [
            contact.box(self._time_s)
            for contact in self.contacts
            if contact.standing is Standing.CONFIRMED or contact.evidence.afloat or contact.evidence.flight.moved
            if self._time_s - contact.seen_s < NEARBY_S
        ]
        self._measured = self._background.measure(grey, expected, fliers)
        return expected if self._measured is None else self._measured

    def _take_motion(self, places: Sequence[complex]) -> None:
        unclear = 0
        for place in places:
            if self.contacts.is_tracked(place, self._time_s) or self._is_ignored(place):
                continue
            spots = (spot for length in (6, 14) for spot in find_spots(self._grey, place, length, 4))
            spot = next((spot for spot in spots if spot.clearance >= 1.5 * CLEAR), None)
            if spot:
                self.contacts.add(Box.around(pair(spot.centre), spot.length + 3, spot.length + 3), *self._now, "motion")
            elif (unclear := unclear + 1) == 1 and not self.contacts.is_clutter(place, 2 * DOT_PX):
                self.contacts.add(Box.around(pair(place), 2 * DOT_PX, 2 * DOT_PX), *self._now, "motion")

    @property
    def _now(self) -> tuple[Grey, float]:
        return self._grey, self._time_s

    def _is_ignored(self, place: complex) -> bool:
        if not self.site.ignored:
            return False
        pose = self.forecast.at(self._time_s) if self.forecast else self.site.watch or Pose()
        bearing = pose.bearing_of(pair(place), self._grey.size)
        return any(sector.contains(bearing) for sector in self.site.ignored)

    def ask(self, frame: Frame) -> Sequence[Look]:
        checks = self._checks.due(self.contacts, *self._now)
        tiles = self._sweep.looks(*self._now, SCAN_PIXELS_PER_S[self._locked], SCAN_EVERY_S[self._locked])
        places = {contact.number: contact.expected(frame.time_s) for contact in self.contacts}
        self._asked = Past(frame.time_s, self._grey, places, STILL), [contact for contact, _ in checks]
        return [look for _, look in checks] + tiles

    def learn(self, found: Found) -> None:
        if self._asked is None:
            return
        (then, checked), self._asked = self._asked, None
        spare = [one for detections in found[len(checked) :] for one in detections]
        for contact, detections in zip(checked, found, strict=False):
            if self.contacts.numbered(contact.number) is contact and contact.number in then.places:
                own = take_check(contact, detections, then)
                spare += [one for one in detections if one is not own and one.drone >= 2 * PROPOSAL]
        for detection in sorted(spare, key=lambda one: -one.drone):
            if detection.drone >= PROPOSAL:
                self._take_proposal(detection, then)

    def _take_proposal(self, detection: Detection, then: Past) -> None:
        box, place = detection.box, centre_of(detection.box)
        for contact in self.contacts:
            was = then.places.get(contact.number)
            if was is None or then.time_s - contact.seen_s > 0.25:
                continue
            if abs(was - place) < 0.6 * max(box.length, contact.length):
                # A rotor or a leg can be tracked as if it were the whole drone.
                whole = box.length > 2 * contact.length and detection.drone > contact.evidence.drone + 0.1
                if not whole or contact.standing is Standing.CONFIRMED:
                    return
                contact.detected(box, then, "scan")
                return
        now = carry(then.warp, place)
        if not self.contacts.is_clutter(now, box.length) and not self._is_ignored(now):
            contact = self.contacts.add(box, then.grey, then.time_s, "scan")
            then.places[contact.number] = contact.place
            contact.carry(then.warp, self._grey)

    def report(self, frame: Frame) -> TrackingReport:
        self._renumbered = self.contacts.prune(*self._now)
        for contact in self.contacts:
            if contact.seen_s == frame.time_s and not contact.chosen:
                self._judge(contact)
        self._choose()
        followed = self.contacts.followed
        report = TrackingReport(
            frame.number,
            frame.time_s,
            frame.size,
            tuple(self._describe(contact) for contact in self.contacts if self._is_shown(contact)),
            followed.number if followed else None,
            None if self._measured is None else motion_of(self._measured, frame.size),
            moving_points=tuple(map(pair, self._moving)),
            renumbered=tuple(self._renumbered),
        )
        self._shown.append((report, self._warp))
        return report

    def _judge(self, contact: Contact) -> None:
        evidence = contact.evidence
        if contact.standing is Standing.CONFIRMED and evidence.is_other_flier:
            contact.standing = Standing.CANDIDATE
            self.announce(self._time_s, Tone.INFO, f"Track {contact.number} is not a drone after all.", contact.number)
            if contact is self.contacts.followed:
                self.contacts.followed = None
        if contact.standing is not Standing.CANDIDATE or self._is_ignored(contact.place):
            return
        drone = evidence.is_drone(self._time_s, self.site.sensitivity)
        plausible = evidence.looks >= 2 and evidence.drone - evidence.other > 0.3
        if (drone or (plausible and (evidence.afloat or evidence.flight.moved))) and (
            lost := self.contacts.lost_match(contact, self._time_s)
        ):
            self._renumbered.append((contact.number, lost.number))
            self.contacts.inherit(contact, lost)
        elif drone:
            contact.standing = Standing.CONFIRMED
            self.announce(self._time_s, Tone.SIGHTING, f"Drone sighted: track {contact.number}.", contact.number)

    def _choose(self) -> None:
        followed = self.contacts.followed
        if followed:
            other = self.contacts.crossing(followed, self._time_s)
            if other and not self._crossing:
                text = f"Track {followed.number} crossed track {other.number}: check that the right one is followed."
                self.announce(self._time_s, Tone.INFO, text, followed.number)
            self._crossing = other is not None
            no_drone = followed.chosen and followed.evidence.score < 0.2
            if no_drone or self._time_s - followed.seen_s <= NEARBY_S:
                return
        if not self.site.auto:
            return
        for contact in self.contacts:
            if contact.standing is not Standing.CONFIRMED or contact.dismissed or contact.seen_s != self._time_s:
                continue
            # One that flew beside ours is known not to be ours, and has to wait until the search is given up.
            if followed is None or contact not in followed.beside:
                self.contacts.followed = contact
                if followed:
                    text = f"Track {followed.number} is lost: following track {contact.number} instead."
                    self.announce(self._time_s, Tone.INFO, text, contact.number)
                return

    def _is_shown(self, contact: Contact) -> bool:
        return True

    def _describe(self, contact: Contact) -> Track:
        evidence = contact.evidence
        candidate = contact.standing is Standing.CANDIDATE
        ignored = candidate and self._is_ignored(contact.place)
        unresolved = contact.extent < 2 * DOT_PX and not evidence.is_other_flier
        steady = evidence.afloat and evidence.flight.moved and contact.seen_s - evidence.born_s > 0.5
        return Track(
            contact.number,
            contact.box(self._time_s),
            Standing.IGNORED if ignored else contact.standing,
            contact.seen_s == self._time_s,
            contact.source,
            1.0 if contact.chosen and not evidence.looks else float(evidence.drone),
            contact.seen_s,
            candidate and unresolved and steady and not ignored and not contact.dismissed,
        )

    def obey(self, message: Message, frame: Frame) -> None:
        contacts = self.contacts
        match message:
            case Pick():
                self._follow(self._picked(message, frame) or contacts.followed)
            case HandBack(track=None) | GoHome():
                if contacts.followed:
                    contacts.followed.dismissed = True
                contacts.followed = None
            case HandBack():
                self._follow(contacts.numbered(message.track))
            case Attend():
                contacts.attended = contacts.numbered(message.track)
            case Reject(undo=True) if contact := contacts.numbered(message.track):
                contact.standing, contact.dismissed = Standing.CANDIDATE, False
            case Reject() | Release(ignore=True) if contact := contacts.numbered(message.track):
                contact.standing, contact.chosen = Standing.IGNORED, False
                contacts.followed = None if contact is contacts.followed else contacts.followed
            case Release() if contact := contacts.numbered(message.track):
                contact.dismissed = True
                if contact is contacts.followed:
                    contacts.remove(contact)

    def _follow(self, contact: Contact | None) -> None:
        self.contacts.followed = contact
        if contact and contact.standing is not Standing.CONFIRMED:
            contact.standing, contact.chosen = Standing.CONFIRMED, True

    def _picked(self, pick: Pick, newest: Frame) -> Contact | None:
        """What the operator meant, judged against the frame that they saw."""
        frame = self.frames.get(pick.frame) or newest
        shown = next((report for report, _ in self._shown if report.frame >= pick.frame), None)
        tracks = [track for track in shown.tracks if self.contacts.numbered(track.number)] if shown else []
        grey, box = Grey(frame.y), pick.box
        if box is None:
            if pick.point is None or not grey.holds(point := complex(*pick.point)):
                return None
            near = [track for track in tracks if track.box.contains(pick.point, PICK_REACH_PX)]
            if near:
                return self.contacts.numbered(min(near, key=lambda t: abs(centre_of(t.box) - point)).number)
            spots = (spot for length in (8, 24) for spot in find_spots(grey, point, length, PICK_REACH_PX))
            spot = max(spots, key=lambda spot: spot.clearance, default=None)
            place, side = (spot.centre, 2 * spot.length) if spot and spot.clearance > CLEAR else (point, PICK_REACH_PX)
            box = Box.around(pair(place), side, side)
        elif same := next((track for track in tracks if track.observed and track.box.overlap(box) > 0.3), None):
            contact = self.contacts.numbered(same.number)
            if contact:
                contact.chosen = True
            return contact
        if (box := inside(box, frame.size)) is None:
            return None
        contact = self.contacts.add(box, grey, frame.time_s, "operator")
        for report, warp in self._shown:
            if frame.number < report.frame < newest.number:
                contact.carry(warp, self._grey)
        if frame.number < newest.number:
            contact.carry(self._warp, self._grey)
        return contact
