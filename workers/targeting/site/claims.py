"""Which broadcast belongs to which object. A claim is shown and logged, and changes no verdict."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from workers.model.messages.health import Notice, Tone
from workers.targeting.site.agreement import WORST, Agreements
from workers.targeting.site.association import LOYALTY
from workers.targeting.site.broadcasts import Sender, SenderId
from workers.targeting.site.rays import NEAREST_M, Ray

MATCHED_AFTER_S = 1.0
RATE_RAD_S, RATE_SHARE = 0.002, 0.08  # the error of a track's angular motion
MOST_TOLD = 3  # names for one object, since a forger could change them without end


class Claims:
    def __init__(self) -> None:
        self.of: dict[int, SenderId] = {}  # by object
        self._agreements: Agreements[tuple[int, SenderId]] = Agreements()
        self._told: dict[int, set[str]] = {}

    def match(
        self, objects: Mapping[int, Sequence[Ray]], senders: Mapping[SenderId, Sender], time_s: float, now_s: float
    ) -> None:
        """`time_s` is the moment of the rays."""
        mismatches = {}
        for key, sender in senders.items():
            point_m, error_m = sender.at(time_s), sender.error_m(time_s)
            for number, rays in objects.items():
                if (miss := max(ray.miss(point_m, error_m) for ray in rays)) < 2 * WORST:
                    drift = max(_drift(ray, point_m, sender, time_s) for ray in rays)
                    mismatches[number, key] = max(miss, drift)
        costs = {
            (number, key): agreement.doubt - LOYALTY * (self.of.get(number) == key)
            for (number, key), agreement in self._agreements.update(mismatches, now_s).items()
            if agreement.holds and agreement.age_s >= MATCHED_AFTER_S
        }
        self.of = {}
        for number, key in sorted(costs, key=costs.__getitem__):
            # A drone may be heard on two links, but on each it is one sender and one object.
            if number not in self.of and key not in self.of.values():
                self.of[number] = key

    def news(self, drones: Sequence[int], senders: Mapping[SenderId, Sender], now_s: float) -> list[Notice]:
        self._told = {number: self._told.get(number, set()) for number in drones}
        notices = []
        for number, told in self._told.items():
            cue = senders[self.of[number]].cue if number in self.of else None
            if cue and cue.name not in told and len(told) < MOST_TOLD:
                told.add(cue.name)
                what = "a crewed aircraft's broadcast" if cue.crewed else "a broadcast"
                notices.append(Notice(now_s, Tone.INFO, f"It matches {what}, which claims to be: {cue.name}", number))
        return notices


def _drift(ray: Ray, point_m: np.ndarray, sender: Sender, time_s: float) -> float:
    """By how many standard deviations their angular motions differ. A drone can cross an airliner's bearing."""
    range_m, velocity = max(math.dist(point_m, ray.origin_m), NEAREST_M), sender.velocity_mps
    rate = (velocity - ray.direction * (velocity @ ray.direction)) / range_m
    error = math.hypot(RATE_RAD_S, RATE_SHARE * math.hypot(*rate), sender.error_mps(time_s) / range_m)
    return math.dist(rate, ray.rate) / error
