"""What is known for and against one object being a drone. It builds up over time; no single frame decides."""

import math
from dataclasses import dataclass, field

from workers.tracking.flight import Flight

MEMORY_S = 8.0
DOT_PX = 7.0  # below this a detector cannot tell one flier from another
DOUBT_LOOKS = 2.0  # the mean starts as if this many looks had shown nothing
LEAST_AGE_S = 0.3
AFLOAT_CLEARANCE = 4.0
BAR = {"low": 0.42, "normal": 0.3, "high": 0.2}


@dataclass(slots=True)
class Evidence:
    born_s: float
    flight: Flight = field(default_factory=Flight)
    looks: int = 0
    looked_s: float = -math.inf
    clearance: float = 0.0  # a running mean; high for a thing with only sky round it
    _weight: float = 0.0
    _drone: float = 0.0
    _other: float = 0.0

    def add_look(self, time_s: float, drone: float, other: float, length_px: float) -> None:
        kept = math.exp(-max(time_s - self.looked_s, 0.0) / MEMORY_S)
        weight = min(max(length_px / (2 * DOT_PX), 0.3), 2.0)
        self._weight = kept * self._weight + weight
        self._drone = kept * self._drone + weight * drone
        self._other = kept * self._other + weight * other
        self.looks, self.looked_s = self.looks + 1, time_s

    def add_clearance(self, clearance: float) -> None:
        self.clearance += 0.15 * (min(clearance, 3 * AFLOAT_CLEARANCE) - self.clearance)

    @property
    def drone(self) -> float:
        return self._drone / (self._weight or 1.0)

    @property
    def other(self) -> float:
        return self._other / (self._weight or 1.0)

    @property
    def afloat(self) -> bool:
        return self.clearance >= AFLOAT_CLEARANCE

    @property
    def score(self) -> float:
        """Over the bar for a drone; below zero for another flier."""
        score = (self._drone - self._other) / (self._weight + DOUBT_LOOKS)
        if not self.flight.moved:  # lamps, masts and roof corners never do, and few of them hang in the air
            score -= 0.1 if self.afloat else 0.4
        return score

    def is_drone(self, time_s: float, sensitivity: str) -> bool:
        return time_s - self.born_s >= LEAST_AGE_S and self.score >= BAR[sensitivity]

    @property
    def is_other_flier(self) -> bool:
        return self._other - self._drone > 0.15 * (self._weight + DOUBT_LOOKS)
