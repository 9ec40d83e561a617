"""Which lead a free PTZ is sent to, and when it gives up. A lead that comes to nothing must rest, longer each time."""

import math
from collections.abc import Callable, Container, Hashable, Mapping
from enum import IntEnum, auto
from typing import NamedTuple

from workers.model.messages.tracking import CueAim

LOOK_S = 8.0
GONE_S = 1.0  # a lead may blink for this long
FORGOTTEN_S = 60.0
LONGEST_REST_S = 300.0
LEAD_REST_S, LINK_REST_S = 10.0, 15.0


class Urgency(IntEnum):
    BIRDLIKE = auto()
    SECOND_VIEW = auto()  # another PTZ has it, and a second would give its position
    BROADCAST = auto()
    CANDIDATE = auto()
    DRONE = auto()

    def interrupts(self, other: Urgency) -> bool:
        return self > other and (self is Urgency.DRONE or other is Urgency.BIRDLIKE)


_KIND_RESTS_S = {Urgency.CANDIDATE: 2.0, Urgency.BIRDLIKE: 12.0}


class Lead(NamedTuple):
    urgency: Urgency
    kind: Hashable  # leads of one kind rest together: the senders on one link, or all candidates
    tracks: frozenset[int]  # those of the PTZ's own that may be it
    aim: Callable[[float], CueAim]  # from how long the look has lasted


class Rest(NamedTuple):
    until_s: float = -math.inf
    failures: int = 0

    def longer(self, first_s: float, now_s: float) -> Rest:
        return Rest(now_s + min(first_s * 2 ** min(self.failures, 10), LONGEST_REST_S), self.failures + 1)


class _Look(NamedTuple):
    key: Hashable
    lead: Lead
    started_s: float
    heard_s: float


class Dispatcher:
    """One for each PTZ."""

    def __init__(self) -> None:
        self._look: _Look | None = None
        self._rests: dict[Hashable, Rest] = {}
        self._kind_rests: dict[Hashable, Rest] = {}
        self._offered_s: dict[Hashable, float] = {}

    @property
    def looking_for(self) -> Hashable:
        return self._look.key if self._look else None

    def dismiss(self, key: Hashable, now_s: float) -> None:
        """The operator has let it go, for as long as it lasts."""
        self._rests[key], self._offered_s[key] = Rest(math.inf), now_s
        if key == self.looking_for:
            self._look = None

    def recall(self) -> None:
        """The operator wants everything looked at afresh."""
        self._rests, self._kind_rests = {}, {}

    def stand_down(self, followed: int | None) -> None:
        """The camera is no longer free."""
        if self._look and followed in self._look.lead.tracks:
            self._rests.pop(self._look.key, None)
            self._kind_rests.pop(self._look.lead.kind, None)
        self._look = None

    def note(self, keys: Container[Hashable], now_s: float) -> None:
        """These exist still, so their rests must not be forgotten."""
        self._offered_s = {
            key: now_s if key in keys else offered_s
            for key, offered_s in self._offered_s.items()
            if key in self._rests and (key in keys or now_s - offered_s < FORGOTTEN_S)
        }
        self._rests = {key: rest for key, rest in self._rests.items() if key in self._offered_s}

    def choose(self, leads: Mapping[Hashable, Lead], now_s: float) -> tuple[CueAim, frozenset[int]] | None:
        if look := self._look:
            look = self._look = look._replace(lead=leads[look.key], heard_s=now_s) if look.key in leads else look
            if now_s - look.started_s > LOOK_S or now_s - look.heard_s > GONE_S:
                self._give_up(look, now_s)
        ready = [key for key, lead in leads.items() if self._is_rested(key, lead, now_s)]
        key = max(ready, key=lambda each: (leads[each].urgency, -self._rests.get(each, Rest()).failures), default=None)
        if key is not None and (not self._look or leads[key].urgency.interrupts(self._look.lead.urgency)):
            self._look = _Look(key, leads[key], now_s, now_s)
        return (self._look.lead.aim(now_s - self._look.started_s), self._look.lead.tracks) if self._look else None

    def _is_rested(self, key: Hashable, lead: Lead, now_s: float) -> bool:
        own = self._rests.get(key, Rest())
        # A candidate that was looked for in vain gets another look as soon as it is confirmed.
        promoted = lead.urgency is Urgency.DRONE and own.failures == 1 and own.until_s < math.inf
        return (promoted or now_s >= own.until_s) and now_s >= self._kind_rests.get(lead.kind, Rest()).until_s

    def _give_up(self, look: _Look, now_s: float) -> None:
        self._look, kind = None, look.lead.kind
        self._rests[look.key] = self._rests.get(look.key, Rest()).longer(LEAD_REST_S, now_s)
        self._offered_s[look.key] = now_s
        if look.lead.urgency is Urgency.BROADCAST:
            self._kind_rests[kind] = self._kind_rests.get(kind, Rest()).longer(LINK_REST_S, now_s)
        elif rest_s := _KIND_RESTS_S.get(look.lead.urgency):
            self._kind_rests[kind] = Rest(now_s + rest_s)
