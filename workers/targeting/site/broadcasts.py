"""The senders that have been heard lately, and where each should be by now."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workers.model.geodesy import Place
from workers.model.messages.health import Notice, Tone
from workers.model.messages.situation import Cue, CuesHeard

DRONE_LIFE_S, CREWED_LIFE_S = 5.0, 12.0
FARTHEST_M = 30_000.0
MOST_DRONES, MOST_CREWED = 16, 96  # on one link
FLOOD_S, ERRATIC_S = 30.0, 15.0
FASTEST_DRONE_MPS = 60.0
TOLD_MPS, DERIVED_MPS, UNKNOWN_MPS = 1.0, 4.0, 8.0  # the error of a velocity
UNTIMED_S = 0.5
DRONE_MPS2, CREWED_MPS2 = 3.0, 1.0
PREDICTED_S = 3.0


class SenderId(NamedTuple):
    link: int
    key: str


@dataclass(frozen=True, slots=True, eq=False)
class Sender:
    cue: Cue
    point_m: np.ndarray
    velocity_mps: np.ndarray
    speed_error_mps: float
    erratic_until_s: float = -math.inf  # it has jumped further than a drone can

    def at(self, time_s: float) -> np.ndarray:
        age_s = time_s - self.cue.time_s
        return self.point_m + self.velocity_mps * (age_s if self.cue.crewed else min(age_s, PREDICTED_S))

    def error_m(self, time_s: float) -> float:
        age_s, timing_m = time_s - self.cue.time_s, (not self.cue.timed) * UNTIMED_S * math.hypot(*self.velocity_mps)
        return math.hypot(self.cue.error_m, self.speed_error_mps * age_s, self._swerve_mps2 * age_s**2 / 2, timing_m)

    def error_mps(self, time_s: float) -> float:
        return math.hypot(self.speed_error_mps, self._swerve_mps2 * (time_s - self.cue.time_s))

    @property
    def _swerve_mps2(self) -> float:
        return CREWED_MPS2 if self.cue.crewed else DRONE_MPS2


class Broadcasts:
    """A link that names more drones than can be believed is flooded, and none of its drones is then heeded."""

    def __init__(self, origin: Place) -> None:
        self._origin = origin
        self._senders: dict[SenderId, Sender] = {}
        self._flooded_until_s: dict[int, float] = {}

    def __len__(self) -> int:
        return len(self._senders)

    def believed(self, now_s: float) -> Iterator[tuple[SenderId, Sender]]:
        for key, sender in self._senders.items():
            doubted_until_s = max(sender.erratic_until_s, self._flooded_until_s.get(key.link, -math.inf))
            if _is_alive(sender.cue, now_s) and (sender.cue.crewed or now_s > doubted_until_s):
                yield key, sender

    def hear(self, heard: CuesHeard, now_s: float) -> list[Notice]:
        self._senders = {key: sender for key, sender in self._senders.items() if _is_alive(sender.cue, now_s)}
        counts = Counter(sender.cue.crewed for key, sender in self._senders.items() if key.link == heard.link)
        was_flooded = now_s < self._flooded_until_s.get(heard.link, -math.inf)
        for cue in heard.cues:
            old = self._senders.get(key := SenderId(heard.link, cue.key))
            if old is None and counts[cue.crewed] >= (MOST_CREWED if cue.crewed else MOST_DRONES):
                if not cue.crewed:
                    self._flooded_until_s[heard.link] = now_s + FLOOD_S
                continue
            newer = old is None or (cue.time_s > old.cue.time_s and cue.crewed == old.cue.crewed)
            if newer and math.hypot(*(point_m := self._origin.offset_to(cue.place))) < FARTHEST_M:
                self._senders[key] = _moved_on(old, cue, point_m, now_s)
                counts[cue.crewed] += old is None
        if was_flooded or now_s >= self._flooded_until_s.get(heard.link, -math.inf):
            return []
        text = f"Cue {heard.link + 1} names over {MOST_DRONES} drones, which may be forged. They are ignored meanwhile."
        return [Notice(now_s, Tone.INFO, text)]


def _is_alive(cue: Cue, now_s: float) -> bool:
    return now_s - cue.time_s < (CREWED_LIFE_S if cue.crewed else DRONE_LIFE_S)


def _moved_on(old: Sender | None, cue: Cue, point_m: np.ndarray, now_s: float) -> Sender:
    velocity, error_mps = (np.array(cue.velocity_mps), TOLD_MPS) if cue.velocity_mps else (np.zeros(3), UNKNOWN_MPS)
    if old is None:
        return Sender(cue, point_m, velocity, error_mps)
    since_s, step_m = cue.time_s - old.cue.time_s, point_m - old.point_m
    if not cue.crewed and math.hypot(*step_m) > FASTEST_DRONE_MPS * (since_s + UNTIMED_S):
        return Sender(cue, point_m, velocity, error_mps, now_s + ERRATIC_S)
    if cue.velocity_mps is None:
        share = 1.0 if old.speed_error_mps == UNKNOWN_MPS else min(since_s, 1.0)
        velocity = old.velocity_mps + share * (step_m / max(since_s, UNTIMED_S) - old.velocity_mps)
        error_mps = DERIVED_MPS
    return Sender(cue, point_m, velocity, error_mps, old.erratic_until_s)
