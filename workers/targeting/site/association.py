"""Which tracks of different cameras are one object."""

from collections.abc import Collection, Mapping
from itertools import combinations, product
from typing import NamedTuple

from workers.targeting.site.agreement import GATE, PARTED, Agreement, Agreements
from workers.targeting.site.bearings import TrackId
from workers.targeting.site.rays import Ray, mismatch

JOINED_AFTER_S, SURE_AFTER_S = 0.15, 0.8
LOYALTY = 1.0  # a pair that already shares a number is preferred by this many standard deviations
CLEAR_BY = 1.5  # and one is sure only if every rival is worse by this many

TrackPair = frozenset[TrackId]


class Group(NamedTuple):
    members: frozenset[TrackId]
    sure: bool  # no other pairing would do, so its rays may be crossed


class Associator:
    def __init__(self) -> None:
        self._agreements: Agreements[TrackPair] = Agreements()

    def group(
        self, rays: Mapping[TrackId, Ray], numbers: Mapping[TrackId, int], confirmed: Collection[TrackId], now_s: float
    ) -> list[Group]:
        """Two `confirmed` tracks are joined at first sight, since waiting would raise a second alarm."""
        mismatches = {
            frozenset((one, other)): mismatch(rays[one], rays[other])
            for one, other in combinations(sorted(rays), 2)
            if one.camera != other.camera
        }
        pairs = self._agreements.update(mismatches, now_s)
        costs: dict[TrackPair, float] = {}
        for pair, agreement in pairs.items():
            if len({numbers[key] for key in pair}) == 1:
                if agreement.doubt < PARTED or agreement.age_s < JOINED_AFTER_S:
                    costs[pair] = agreement.doubt - LOYALTY
            elif agreement.holds and (agreement.age_s >= JOINED_AFTER_S or all(key in confirmed for key in pair)):
                costs[pair] = agreement.doubt
        groups = {key: frozenset([key]) for key in rays}
        for one, other in sorted(costs, key=costs.__getitem__):
            if all(frozenset(pair) in costs for pair in product(groups[one], groups[other])):
                joined = groups[one] | groups[other]
                groups |= dict.fromkeys(joined, joined)
        return [Group(members, _is_sure(members, pairs)) for members in dict.fromkeys(groups.values())]


def _is_sure(members: frozenset[TrackId], pairs: Mapping[TrackPair, Agreement]) -> bool:
    for pair in map(frozenset, combinations(members, 2)):
        own, cameras = pairs[pair], {key.camera for key in pair}
        if own.age_s < SURE_AFTER_S or max(own.doubt, own.latest) > GATE:
            return False
        for rival, agreement in pairs.items():
            contends = len(rival & pair) == 1 and {key.camera for key in rival} == cameras
            if contends and agreement.holds and agreement.doubt < own.doubt + CLEAR_BY:
                return False
    return len(members) > 1
