"""How well two things have kept together. One moment proves little: any two paths may cross."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

GATE, PARTED, WORST = 3.0, 4.0, 8.0  # standard deviations
RISE_S, FALL_S = 0.7, 3.0  # having once been apart is remembered
FORGOTTEN_S = 10.0


class Agreement(NamedTuple):
    doubt: float  # the mismatch, as a fading root mean square
    latest: float
    age_s: float  # for how long the two have been compared
    time_s: float

    @property
    def holds(self) -> bool:
        return self.doubt < GATE


class Agreements[Pair: Hashable]:
    def __init__(self) -> None:
        self._pairs: dict[Pair, Agreement] = {}

    def update(self, mismatches: Mapping[Pair, float], now_s: float) -> dict[Pair, Agreement]:
        """Gives those of the pairs that were just compared."""
        self._pairs = {pair: old for pair, old in self._pairs.items() if now_s - old.time_s < FORGOTTEN_S}
        for pair, mismatch in mismatches.items():
            latest = min(mismatch, WORST)
            old = self._pairs.get(pair, Agreement(latest, latest, 0.0, now_s))
            step_s = min(now_s - old.time_s, RISE_S)
            memory_s = min(old.age_s + step_s, RISE_S if latest > old.doubt else FALL_S)
            doubt = math.sqrt(old.doubt**2 + (latest**2 - old.doubt**2) * step_s / max(memory_s, 1e-9))
            self._pairs[pair] = Agreement(doubt, latest, old.age_s + step_s, now_s)
        return {pair: self._pairs[pair] for pair in mismatches}
