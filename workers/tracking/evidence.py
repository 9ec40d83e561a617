"""What is known for and against one object being a drone. It builds up over time; no single frame decides."""

import numpy as np

from workers.model.geometry import clamp
from workers.tracking.flight import Flight
from workers.tracking.outline import Outline
from workers.tracking.spots import Spot

DOT_PX = 5.0  # at this length a detector can hardly tell one flier from another
PLAIN_PX = 12.0  # and at this one it can
AFLOAT_CLEARANCE = 4.0
SURE_FLIER, CERTAIN_FLIER = 0.75, 0.95  # the detector's two scores together; a wisp of cloud can reach the first
MEMORY_LOOKS = 25.0
DOUBT_LOOKS = 1.5  # the mean starts as if this many looks had shown nothing
LEAST_AGE_S = (0.8, 0.3)  # of a dot, and of a thing in plain view
# What a look at a dot counts for, against and for: far drones are often taken for birds. One that flutters gets only
# the first, since a bird has a drone's shape at some point of its wingbeat.
DOT_TRUST = (0.12, 0.6)

# Log odds.
BAR = {"low": 2.2, "normal": 1.3, "high": 0.6}
RETRACTION = 1.5  # how far below the bar a confirmed drone must fall to lose its standing
SMALL_DOUBT = 1.0
FLOCK_DOUBT, MOST_MATES = 0.5, 4  # among many birds, one will look like a drone for a moment
WIDE_DOT = 0.6  # of dots that manoeuvre, drones are wider than high and birds are round
PER_MARGIN = 6.0
MANNER_RANGE = (-1.5, 3.0)
NEVER_MOVED = (-2.5, -0.7)  # among other things, and in the clear


def _flock_doubt(mates: int) -> float:
    return FLOCK_DOUBT * min(mates, MOST_MATES)


class Evidence:
    def __init__(self, born_s: float) -> None:
        self.born_s = born_s
        self.flight, self.outline = Flight(), Outline()
        self.looks = 0
        self.recognised = False  # the detector has taken it for a drone, and can be relied on to do so again
        self._recognised_close = False  # ever, and at a size that left no doubt
        self.drone = self.other = 0.0  # the detector's mean scores
        self._clearance = 0.0
        self._weight = self._plainness = self._best_px = self._first_px = self._last_px = 0.0

    def add_look(self, drone: float, other: float, length_px: float) -> None:
        """A close look outweighs many from afar, whether it comes after them or before."""
        self._first_px, self._last_px = self._first_px or length_px, length_px
        self._best_px = max(length_px, self._best_px * (1 - 1 / (4 * MEMORY_LOOKS)))
        weight = clamp(length_px, DOT_PX, 4 * PLAIN_PX) ** 2
        self._weight = weight + self._weight * (1 - min(length_px / self._best_px, 1.0) ** 2 / MEMORY_LOOKS)
        share = weight / self._weight
        self.drone += share * (drone - self.drone)
        self.other += share * (other - self.other)
        self._plainness += share * (clamp((length_px - DOT_PX) / (PLAIN_PX - DOT_PX), 0.0, 1.0) - self._plainness)
        self.looks += 1
        self.recognised = self.drone > self.other and (
            self.recognised or (self.plain and self.looks >= 3 and self.drone >= 0.4)
        )
        self._recognised_close |= self.recognised and length_px >= 2 * PLAIN_PX and self.by_looks > BAR["low"]

    def add_spot(self, time_s: float, spot: Spot | None) -> None:
        """How it stood out in a frame in which it was seen. None if it did not."""
        self._clearance += 0.15 * (min(spot.clearance if spot else 0.0, 3 * AFLOAT_CLEARANCE) - self._clearance)
        if spot:
            self.flight.add_shape(time_s, spot)

    @property
    def flier(self) -> float:
        return self.drone + self.other

    def resembles(self, other: Evidence) -> bool:
        flies = self.looks >= 3 and (self.afloat or self.flight.moved)
        return flies and abs(self.drone - other.drone) + abs(self.other - other.other) < 0.3

    @property
    def afloat(self) -> bool:
        """There is only sky round it."""
        return self._clearance >= AFLOAT_CLEARANCE

    @property
    def plain(self) -> bool:
        """It has been seen large enough for the detector's word to stand."""
        return self._plainness > 0.7

    @property
    def _seen_px(self) -> float:
        """The best view of it, unless that was far larger than it is now: a first box may take in a bush as well."""
        return min(self._best_px, 2 * self._last_px)

    @property
    def unlike_a_bird(self) -> bool:
        """The detector is sure of a flier, whichever kind it prefers, and this one hovers or has a drone's outline."""
        hovers = self.flight.flutter <= 0.5 and not self.flight.moved and self.plain and self._clearance > 1.0
        sure = self.flier >= (SURE_FLIER if self.flight.moved or self.afloat else CERTAIN_FLIER)
        return sure and self.drone >= 0.2 and (hovers or self.outline.mean > 1.0)

    @property
    def detectable(self) -> bool:
        """If the detector sees nothing where it should be, it is not there."""
        return self.recognised or (self.plain and self.looks >= 3 and self.flier >= SURE_FLIER)

    @property
    def by_looks(self) -> float:
        as_dot = DOT_TRUST[self.drone > self.other and self.flight.flutter < 0.8]
        trust = (as_dot + (1 - as_dot) * self._plainness) * self.looks / (self.looks + DOUBT_LOOKS)
        odds = PER_MARGIN * trust * (self.drone - self.other)
        if not self.flight.moved:  # lamps, masts and roof corners never do, and few of them hang in the air
            odds += float(np.interp(self._clearance, (1.0, AFLOAT_CLEARANCE), NEVER_MOVED))
        return odds

    @property
    def by_outline(self) -> float:
        unsurpassed = clamp(3 - self._seen_px / PLAIN_PX, 0, 1)  # by a view in which one picture says more
        return unsurpassed * self.outline.odds(self.flight.moved)

    @property
    def odds(self) -> float:
        # Flight tells one flier from another. It cannot make a flier of a leaf or a car, in which a detector sees none.
        most = MANNER_RANGE[1] * float(np.interp(max(self.drone, self.other), (0.2, 0.4), (0, 1)))
        most *= float(np.interp(self.flight.aspect, (-0.2, -0.05), (0.4, 1.0)))  # no multirotor is taller than wide
        wide = clamp(self.flight.manner, 0, 1) * clamp((self.flight.aspect - 0.1) / 0.15, 0, 1) * (1 - self._plainness)
        return self.by_looks + self.by_outline + clamp(self.flight.manner + WIDE_DOT * wide, MANNER_RANGE[0], most)

    def is_drone(self, time_s: float, sensitivity: str, looks_closer: bool, flock_mates: int) -> bool:
        """Where the camera can zoom in to make sure, a small thing needs more, and its manner raises no alarm."""
        odds = self.odds
        if looks_closer:
            # What has never moved may be a gap in a tree, which seldom looks like a drone at two sizes.
            sure_px = 2 * PLAIN_PX if self.flight.moved else clamp(1.4 * self._first_px, 2 * PLAIN_PX, 3.5 * PLAIN_PX)
            doubt = SMALL_DOUBT * (2 - self._plainness) if self._seen_px < sure_px else 0.0
            odds = min(odds, self.by_looks + self.by_outline) - doubt
        return time_s - self.born_s >= LEAST_AGE_S[self.plain] and odds - _flock_doubt(flock_mates) >= BAR[sensitivity]

    def is_no_drone(self, sensitivity: str, flock_mates: int) -> bool:
        # Edge on, a multirotor has the outline of an aeroplane. Mere doubt does not undo what a close look showed.
        known = self._recognised_close and self.flight.moved and not self.is_other_flier
        slack = RETRACTION if self.flight.moved or self.afloat else RETRACTION / 2
        return (self.odds - _flock_doubt(flock_mates) < BAR[sensitivity] - slack and not known) or self.flier < 0.25

    @property
    def promising(self) -> bool:
        """It goes before other candidates when there is not time for all."""
        likely = self.drone >= 0.4 or (self.drone >= 0.3 and self.flier >= SURE_FLIER and self.plain)
        return likely and (self.flight.moved or self._clearance > 1.0 or self.flier >= CERTAIN_FLIER)

    @property
    def birdlike(self) -> bool:
        """The detector's word goes before an unsteady outline, once it has had a plain view."""
        if self.unlike_a_bird:
            return False
        if self.plain and not self.in_doubt and self.other > self.drone:
            return True
        if self.plain and self.drone - self.other > 0.25:
            return False
        return self.outline.is_birdlike(self.flight.flutter)

    @property
    def undecided(self) -> bool:
        """A closer look could still make a drone of it. A small one that banks is much like a bird."""
        possible = self.unlike_a_bird or (self.afloat and self.other - self.drone < 0.45)
        small = self._best_px < 2 * PLAIN_PX and possible
        open_case = (self.afloat or self.drone >= 0.4) and (not self.plain or self.by_looks > -0.5)
        return (small or open_case or self.in_doubt) and self.by_outline + max(self.by_looks, 0.0) / 2 > -1.0

    @property
    def in_doubt(self) -> bool:
        """The detector sees a flier in the clear, and gives a drone nearly as much as anything else."""
        return self.afloat and self.drone >= 0.4 and self.other - self.drone < 0.2

    @property
    def is_other_flier(self) -> bool:
        return self._best_px >= 2 * PLAIN_PX and self.other - self.drone > 0.35

    @property
    def is_solid_flier(self) -> bool:
        return self.flight.moved and self.by_looks > 1.0
