"""The one place where the target is chosen: which track is followed, which is inspected, and which are ignored."""

import math

from msgspec.structs import replace

from workers.model.messages.control import ControlStatus, Mode, SearchEnded
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import GoHome, HandBack, LetGo, Pick, Reject
from workers.model.messages.tracking import Priorities, Track, TrackingReport, TrackStatus, TrackUpdate
from workers.model.stage import Message
from workers.targeting.inspection import Inspection, InspectionScheduler

REPLACED_AFTER_S = 1.0  # unseen for this long, the followed track gives way to another drone
MUCH_LIKELIER = 0.25
PICK_WAIT_S = 0.3  # for tracking to say what a pick fell on
_IDLE = Mode.WATCHING, Mode.CUED, Mode.SEARCHING, Mode.LOOKING


class TargetSelector:
    def __init__(self) -> None:
        self._followed: int | None = None
        self._vouched = False
        self._inspection: Inspection | None = None
        self._ignored: set[int] = set()
        self._dismissed: set[int] = set()
        self._tracks: dict[int, Track] = {}
        self._scheduler = InspectionScheduler()
        self._control = ControlStatus(-math.inf, Mode.WATCHING)
        self._pick_due_s = -math.inf
        self._cued: frozenset[int] | None = None

    @property
    def priorities(self) -> Priorities:
        inspected = self._inspection.track if self._inspection else None
        ignored, dismissed = frozenset(self._ignored), frozenset(self._dismissed)
        return Priorities(self._followed, self._vouched, inspected, ignored, dismissed)

    @property
    def tracks(self) -> tuple[Track, ...]:
        """Those of the last update, as they stand with the choices made here."""
        return tuple(map(self._as_chosen, self._tracks.values()))

    def note_cue(self, tracks: frozenset[int] | None) -> None:
        """While the camera is cued, only the tracks that may be what it was sent for are inspected."""
        if tracks is not None and self._cued is None:
            self._inspection = None
        self._cued = tracks

    def renumber(self, old: int, new: int) -> None:
        """The site has found that a track is, or is not, the object that another camera sees."""
        self._followed = new if self._followed == old else self._followed
        self._ignored = {new if number == old else number for number in self._ignored}
        self._dismissed = {new if number == old else number for number in self._dismissed}
        if self._inspection:
            self._inspection.renumber(old, new)

    def hand_over(self) -> None:
        """Another camera has the target."""
        self._follow(None)

    def on_message(self, message: Message, now_s: float) -> None:
        match message:
            case HandBack(track=None) | LetGo():
                self._dismiss_target()
                self._inspection = None
            case GoHome():
                self._dismissed -= {track.number for track in self.tracks if track.status is TrackStatus.CONFIRMED}
                self._follow(None)
                self._inspection = None
            case HandBack(track=int(number)):
                self._follow_on_request(number)
            case Pick():
                self._pick_due_s, self._inspection = now_s + PICK_WAIT_S, None
                if self._control.mode is not Mode.FOLLOWING:  # nothing may turn back to an old target meanwhile
                    self._follow(None)
            case Reject(track=number, undo=True):
                self._ignored.discard(number)
                self._dismissed.discard(number)
            case Reject(track=number):
                self._ignore(number)
            case SearchEnded(track=number) if number == self._followed:
                self._dismiss_target()
            case ControlStatus():
                self._control = message
            case Priorities():  # this and the next are our own last, from before a restart
                self._follow(message.followed, message.vouched)
                self._ignored, self._dismissed = set(message.ignored), set(message.dismissed)
            case TrackingReport():
                self._tracks = {track.number: track for track in message.tracks}

    def see(self, update: TrackUpdate, auto: bool, now_s: float) -> list[Notice]:
        """With `auto`, a confirmed drone is followed unasked."""
        known = {track.number for track in self.tracks if track.status is TrackStatus.CONFIRMED}
        self._tracks = {track.number: track for track in update.tracks}
        self._ignored &= self._tracks.keys()
        self._dismissed &= self._tracks.keys()
        if update.pick is not None:
            self._pick_due_s = -math.inf
            self._follow_on_request(update.pick)
            known.add(update.pick)
        notices = [notice for track in self.tracks if (notice := _news_of(track, track.number in known, update.time_s))]
        if (target := self._find(self._followed)) and target.status is not TrackStatus.CONFIRMED:
            self._follow(None)
        if auto and now_s >= self._pick_due_s:
            notices += self._choose(update.time_s)
        self._inspect(now_s)
        return notices

    def _follow(self, number: int | None, vouched: bool = False) -> None:
        self._followed, self._vouched = number, vouched

    def _follow_on_request(self, number: int) -> None:
        self._inspection = None
        if number == self._followed:
            return
        track = self._find(number)
        self._ignored.discard(number)
        self._dismissed.discard(number)
        self._follow(number if track else None, track is not None and track.status is not TrackStatus.CONFIRMED)

    def _dismiss_target(self) -> None:
        if self._followed is not None:
            self._dismissed.add(self._followed)
        self._follow(None)

    def _ignore(self, number: int) -> None:
        self._ignored.add(number)
        if number == self._followed:
            self._follow(None)

    def _find(self, number: int | None) -> Track | None:
        return self._as_chosen(self._tracks[number]) if number in self._tracks else None

    def _as_chosen(self, track: Track) -> Track:
        """Tracking hears of each choice a frame late, and its word must not undo one meanwhile."""
        if track.number in self._ignored:
            return replace(track, status=TrackStatus.IGNORED, worth_a_look=False, birdlike=False)
        if track.number == self._followed and self._vouched:
            return replace(track, status=TrackStatus.CONFIRMED, worth_a_look=False, birdlike=False)
        return replace(track, worth_a_look=False, birdlike=False) if track.number in self._dismissed else track

    def _choose(self, time_s: float) -> list[Notice]:
        """Follow a confirmed drone if nothing is followed, or in the place of one that is lost."""
        lost = self._find(self._followed)
        # A drone is no substitute for whatever else the operator wanted.
        if lost and (lost.picked or time_s - lost.seen_s <= REPLACED_AFTER_S):
            return []
        # One that flew beside ours is known not to be ours, and has to wait until the search is given up.
        # Ours may have been no drone, though, so one that is much likelier need not.
        for track in self.tracks:
            waits = lost and track.number in lost.beside and track.confidence < lost.confidence + MUCH_LIKELIER
            if (
                track.status is TrackStatus.CONFIRMED
                and track.observed
                and not (waits or track.number in self._dismissed)
            ):
                self._follow(track.number)
                if lost is None:
                    return []
                text = "The drone is lost. Following another instead."
                return [Notice(time_s, Tone.INFO, text, track.number)]
        return []

    def _inspect(self, now_s: float) -> None:
        target = self._find(self._followed)
        idle = self._control.mode in _IDLE and not (target and target.observed)
        dot = self._scheduler.choose(self.tracks, now_s, self._cued) if idle else None
        if not (idle and self._control.may_inspect) or now_s < self._pick_due_s:
            self._inspection = None
            return
        if self._inspection and (track := self._find(self._inspection.track)):
            if track.status is TrackStatus.IGNORED:
                self._inspection = None
            elif track.box.usable:
                self._inspection.see(track, now_s)
        if dot and (self._inspection is None or self._inspection.gives_way_to(dot)):
            self._inspection = Inspection(dot, now_s)
        if self._inspection and self._inspection.over(now_s):
            self._conclude(self._inspection, now_s)

    def _conclude(self, inspection: Inspection, now_s: float) -> None:
        """An inspection has shown no drone."""
        if inspection.judged:
            self._ignore(inspection.track)
        elif (track := self._find(inspection.track)) and track.stationary:  # a flier may come nearer, and get another
            self._dismissed.add(track.number)
        self._scheduler.found_nothing(inspection.track, now_s)
        self._inspection = None


def _news_of(track: Track, was_confirmed: bool, time_s: float) -> Notice | None:
    if was_confirmed == (track.status is TrackStatus.CONFIRMED):
        return None
    if was_confirmed:
        return Notice(time_s, Tone.INFO, "It is not a drone after all.", track.number)
    return Notice(time_s, Tone.SIGHTING, "Drone sighted.", track.number)
