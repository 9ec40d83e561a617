"""The default profile: many numbered candidates, and the evidence gathered for each."""

import math
from collections.abc import Sequence

import numpy as np

from workers.model.frame import Frame, Frames
from workers.model.geometry import Pose
from workers.model.messages.detection import DetectionJob
from workers.model.messages.health import Tone
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Priorities, Track, TrackStatus, TrackUpdate
from workers.model.site import Site
from workers.tracking import orders
from workers.tracking.background import Background, motion_of, warp_between
from workers.tracking.boxed import BoxedThing
from workers.tracking.checks import FIND, Checks, take_check
from workers.tracking.contact import NEARBY_S, Contact
from workers.tracking.contacts import Contacts
from workers.tracking.identity import flock_mates
from workers.tracking.picture import STILL, Grey, pair
from workers.tracking.recall import Past
from workers.tracking.scout import Scout
from workers.tracking.stage import Found, TrackingStage

STEADY_S = 0.4  # a candidate must last this long before it is shown, or the camera sent to look at it


class DefaultTracker(TrackingStage):
    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self._contacts = Contacts(self.new_number)
        self._background, self._checks, self._shown = Background(rests=True), Checks(), orders.Shown()
        self._scout = Scout(self._contacts, self._is_ignored)
        self._grey, self._time_s = Grey(np.zeros((2, 2), np.uint8)), -math.inf
        self._measured: np.ndarray | None = None
        self._asked: tuple[Past, list[tuple[Contact, DetectionJob]]] | None = None
        self._boxed: BoxedThing | None = None
        self._moving: list[complex] = []
        self._doubted_s = -math.inf

    def see(self, frame: Frame) -> None:
        grey = Grey(frame.y)
        expected = self._expected_warp(grey, frame.time_s)
        foreseen = expected if self.forecast else None
        self._measured = self._background.measure(grey, foreseen, self._contacts.fliers(self._time_s))
        warp = expected if self._measured is None else self._measured
        self._grey, self._time_s = grey, frame.time_s
        self._shown.add_frame(frame.number, warp)
        if self._asked:
            self._asked[0].warp = warp @ self._asked[0].warp
        self._contacts.carry(warp, grey, frame.time_s, self._measured is not None)
        if self._boxed and (self._boxed.is_flier or self._boxed.contact not in self._contacts):
            self._boxed = None
        if self._boxed:
            self._boxed.locate(frame, grey, expected)
        self._contacts.locate(grey, frame.time_s, but=self._boxed.contact if self._boxed else None)
        self._moving = self._scout.watch(grey, frame.time_s, warp)

    def _expected_warp(self, grey: Grey, time_s: float) -> np.ndarray:
        if grey.size != self._grey.size:
            return np.diag([grey.size[0] / self._grey.size[0], grey.size[1] / self._grey.size[1], 1.0])
        if self.forecast:
            return warp_between(self.forecast.at(self._time_s), self.forecast.at(time_s), grey.size)
        return STILL

    def _is_ignored(self, place: complex) -> bool:
        if not self.site.ignored:
            return False
        pose = self.forecast.at(self._time_s) if self.forecast else self.site.watch or Pose()
        bearing = pose.bearing_of(pair(place), self._grey.size)
        return any(sector.contains(bearing) for sector in self.site.ignored)

    def ask(self, frame: Frame) -> Sequence[DetectionJob]:
        checks = self._checks.due(self._contacts, self._grey, frame.time_s)
        places = {contact.id: contact.expected(frame.time_s) for contact in self._contacts}
        self._asked = Past(frame.time_s, self._grey, places, STILL), checks
        return [look for _, look in checks] + self._scout.looks(self._grey, frame.time_s)

    def learn(self, found: Found) -> None:
        if self._asked is None:
            return
        (then, checked), self._asked = self._asked, None
        spare = [one for detections in found[len(checked) :] for one in detections]
        for (contact, look), detections in zip(checked, found, strict=False):
            if look.patches:
                for verdict in detections:
                    contact.evidence.outline.add(verdict.drone, contact.extent)
            elif self._contacts.numbered(contact.number) is contact and contact.id in then.places:
                own = take_check(contact, detections, then)
                spare += [one for one in detections if one is not own and one.drone >= FIND]
        self._scout.take(spare, then, self._grey)

    def prioritise(self, before: Priorities) -> None:
        if self._boxed and self._boxed.contact.number == before.followed != self.priorities.followed:
            self._boxed = None
        orders.prioritise(self.priorities, before, self._contacts)

    def resume(self, followed: Track, frame: Frame) -> None:
        orders.resume(followed, frame, self._contacts)

    def pick(self, pick: Pick, frame: Frame) -> int | None:
        contact, box = self._shown.picked(pick, frame, self._contacts)
        if contact is None:
            return None
        orders.vouch_for(contact)
        self._contacts.followed = contact  # as it will be, so that it outranks its doubles meanwhile
        if box and BoxedThing.suits(contact, box):
            self._boxed = BoxedThing(contact, frame, box)
        return contact.number

    def report(self, frame: Frame) -> TrackUpdate:
        renumbered = self._contacts.prune(self._grey, frame.time_s)
        for contact in self._contacts:
            if contact.seen_s == frame.time_s and not contact.chosen:
                renumbered += self._judge(contact)
            contact.shown |= self._is_worth_showing(contact)
        self._warn_of_crossing()
        report = TrackUpdate(
            frame.number,
            frame.time_s,
            frame.size,
            tuple(self._describe(contact) for contact in self._contacts if contact.shown),
            None if self._measured is None else motion_of(self._measured, frame.size),
            moving_points=tuple(map(pair, self._moving)),
            renumbered=tuple(renumbered),
            glimpsed=tuple(
                self._describe(one) for one in self._contacts if not one.shown and one.seen_s == frame.time_s
            ),
        )
        self._shown.add_report(report)
        return report

    def _judge(self, contact: Contact) -> list[tuple[int, int]]:
        """Confirm it, take that back, or recognise it as a lost track. Returns any change of number."""
        evidence, number, mates = contact.evidence, contact.number, flock_mates(contact)
        if contact.status is TrackStatus.CONFIRMED and evidence.is_no_drone(self.site.sensitivity, mates):
            contact.status = TrackStatus.CANDIDATE
        if contact is self._contacts.attended and contact.status is TrackStatus.CANDIDATE and evidence.is_other_flier:
            contact.status = TrackStatus.IGNORED  # which ends the inspection
        if contact.status is not TrackStatus.CANDIDATE or self._is_ignored(contact.place):
            return []
        looks_closer = self.forecast is not None and self.forecast.looks_closer
        drone = evidence.is_drone(self._time_s, self.site.sensitivity, looks_closer, mates)
        if lost := self._contacts.lost_match(contact, drone):
            self._contacts.inherit(contact, lost)
            return [(number, lost.number)]
        if drone:
            contact.status = TrackStatus.CONFIRMED
        return []

    def _warn_of_crossing(self) -> None:
        followed = self._contacts.followed
        if followed and followed.is_crossed(self._time_s) and followed.seen_s < self._time_s:
            if self._time_s - self._doubted_s > NEARBY_S:
                text = f"Something crossed track {followed.number}: check that the right one is followed."
                self.announce(self._time_s, Tone.INFO, text, followed.number)
            self._doubted_s = self._time_s

    def _is_worth_showing(self, contact: Contact) -> bool:
        evidence = contact.evidence
        flier = evidence.flight.moved and (evidence.afloat or evidence.flier >= FIND)
        likely = evidence.drone >= FIND and (evidence.afloat or evidence.drone > 1.5 * FIND)
        steady = contact.seen_s - evidence.born_s >= STEADY_S
        return contact.status is not TrackStatus.CANDIDATE or (steady and (flier or likely or evidence.unlike_a_bird))

    def _describe(self, contact: Contact) -> Track:
        evidence, candidate = contact.evidence, contact.status is TrackStatus.CANDIDATE
        ignored = candidate and self._is_ignored(contact.place)
        worth_a_look = candidate and contact.shown and evidence.undecided and not ignored
        return Track(
            contact.number,
            contact.box(self._time_s),
            TrackStatus.IGNORED if ignored else contact.status,
            contact.seen_s == self._time_s,
            contact.source,
            1.0 if contact.chosen else 1 / (1 + math.exp(-evidence.odds)),
            contact.seen_s,
            worth_a_look,
            birdlike=(worth_a_look or (candidate and contact.shown and evidence.flight.moved)) and evidence.birdlike,
            stationary=not evidence.flight.moved,
            picked=contact.chosen and not evidence.recognised and evidence.drone < FIND,
            beside=frozenset() if candidate else frozenset(other.number for other in contact.beside),
        )
