"""A card for each sighting: what to say on the radio. It comes and goes with its drone."""

from dataclasses import dataclass

import numpy as np

from evader_gui.models.station.alarms import Alarms
from workers.model.frame import Frame
from workers.model.geometry import Bearing, Box
from workers.model.messages.health import Notice, Tone
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.overlay import bearing_text, elevation_text, sighting_name

PICTURE = 192, 144
PICTURE_EVERY_S = 1.0
UNSEEN_S = 2.0
KEPT_S = 25.0  # after the last sight, once it is acknowledged: a little longer than the search


@dataclass(slots=True, eq=False)
class SightingCard:
    track: int
    first_seen: str  # the time, in words
    seen_s: float
    number: int | None = None
    alarmed: bool = False  # else the operator picked it, and it may be anything
    loss: str = ""
    direction: Bearing | None = None  # where it is, or was last seen
    rough: bool = False
    range_m: float | None = None
    picture: np.ndarray | None = None  # BGR
    pictured_s: float = 0.0
    pictured_px: float = 0.0

    @property
    def subject(self) -> str:
        return f"track {self.track}"

    @property
    def title(self) -> str:
        return f"{'Drone' if self.alarmed else 'Your pick'}: {sighting_name(self.number)}"

    def see(self, time_s: float, direction: Bearing | None, rough: bool) -> None:
        self.seen_s, self.direction, self.rough, self.loss = time_s, direction, rough, ""

    def hear(self, notice: Notice) -> None:
        if notice.tone is Tone.SIGHTING:
            self.alarmed = True
        elif notice.tone is Tone.LOSS:
            self.loss = notice.text

    def photograph(self, frame: Frame, track: Track) -> None:
        """The picture keeps up with the drone, but a close-up is not given up for a dot."""
        box = track.box
        due = frame.time_s - self.pictured_s > PICTURE_EVERY_S and box.length > 0.8 * self.pictured_px
        if track.observed and box.usable and (due or self.picture is None):
            width = max(1.6 * box.w, 1.6 * box.h * PICTURE[0] / PICTURE[1], PICTURE[0] / 4)
            self.picture = frame.bgr(Box.around(box.centre, width, width * PICTURE[1] / PICTURE[0]), PICTURE)
            self.pictured_s, self.pictured_px = frame.time_s, min(PICTURE[0] / 2, max(box.length, self.pictured_px))

    def keep_up(self, numbers: dict[int, int], situation: Situation | None) -> None:
        self.number = numbers.get(self.track, self.number)
        placed = situation.find(self.track) if situation else None
        self.range_m = placed.position.range_m if placed and placed.position else None

    def whereabouts(self, now_s: float) -> str:
        return "Lost" if self.loss else "In view" if now_s - self.seen_s < UNSEEN_S else "Out of sight"

    def sentence(self, north_deg: float | None) -> str:
        way, rough = self.direction, self.rough
        place = f"bearing {bearing_text(way, north_deg, rough)}, elevation {elevation_text(way, rough)}" if way else ""
        distance = "" if self.range_m is None else f"range {self.range_m:.0f} m"
        facts = ", ".join(filter(None, (f"Drone sighted at {self.first_seen}", place, distance)))
        return f"{self.loss} It was last seen at {place}." if self.loss and way else self.loss or f"{facts}."


class SightingCards:
    def __init__(self, alarms: Alarms) -> None:
        self.by_track: dict[int, SightingCard] = {}  # the newest last
        self._alarms = alarms
        self._followed: int | None = None

    @property
    def shown(self) -> SightingCard | None:
        """One that waits to be acknowledged, else the one that is followed, else the newest."""
        cards = reversed(self.by_track.values())
        return max(cards, key=lambda c: (self._alarms.waits(c.subject), c.track == self._followed), default=None)

    def see(self, report: TrackingReport, clock: str, rough: bool) -> None:
        self._followed = report.followed
        for track in report.tracks:
            if track.status is not TrackStatus.CONFIRMED:
                self.drop(track.number)
            elif track.observed:
                card = self.by_track.setdefault(track.number, SightingCard(track.number, clock, report.time_s))
                card.see(report.time_s, track.direction, rough)

    def announce(self, notice: Notice, now_s: float) -> None:
        card = None if notice.track is None else self.by_track.get(notice.track)
        if card:
            card.hear(notice)
        # With no card, it was taken back before the window came to it.
        if card or notice.tone is not Tone.SIGHTING or notice.track is None:
            self._alarms.tell(notice.tone, notice.text, now_s, card.subject if card else "")

    def photograph(self, frame: Frame, track: Track) -> None:
        if card := self.by_track.get(track.number):
            card.photograph(frame, track)

    def drop(self, track: int) -> None:
        if card := self.by_track.pop(track, None):
            self._alarms.withdraw(card.subject)

    def clear(self) -> None:
        for track in list(self.by_track):
            self.drop(track)

    def keep_up(
        self, numbers: dict[int, int], situation: Situation | None, north_deg: float | None, now_s: float
    ) -> None:
        for card in list(self.by_track.values()):
            card.keep_up(numbers, situation)
            if self._alarms.waits(card.subject):
                self._alarms.reword(card.subject, card.sentence(north_deg))
            elif card.loss or (now_s - card.seen_s > KEPT_S and card.track != self._followed):
                self.drop(card.track)
