"""What has been seen of one object. It builds up over time, and judges nothing."""

import math
from typing import NamedTuple

from workers.model.geometry import clamp
from workers.model.messages.detection import Detection
from workers.tracking.classify.motion import MotionFeatures
from workers.tracking.locate.spots import Spot

WEIGHTY_PX = (5.0, 48.0)  # an answer weighs as the object's area, between these lengths
RESOLVED_PX = 10.0  # from here on the detector sees a thing whenever it is there
NAMEABLE_PX = 24.0  # and from here on the judge can say what it is
DETECTED = 0.4
ISOLATED = 4.0  # the clearance of a thing with only sky round it
MOST_LOG_ODDS = 6.0


class TrackFeatures(NamedTuple):
    """The classifier's input. Each is 0 while nothing is known of it."""

    size_px: float  # at which it has been seen, the closest looks counting most
    age: float  # rises to 1 in the first seconds
    verify_drone: float
    verify_other: float
    judged: float  # rises to 1 with the judge's answers, so that the fit can find which of them is neutral
    judge_flier: float  # log odds, against nothing
    judge_drone: float  # log odds, against another flier
    sequence: float  # the same
    isolation: float
    moved: float
    overlay: float
    company: float  # other fliers of its size
    flutter: float
    watched: float  # how much of a path there is, by which each of the rest is multiplied
    manoeuvre: float
    hovering: float
    shape_change: float
    flicker: float
    aspect: float


class ScoreMean:
    """One network's answers. A close look outweighs many from afar, whether it comes after them or before."""

    def __init__(self, memory: float) -> None:
        self.count = 0
        self.means = 0.0, 0.0
        self.size_px = self.best_px = 0.0
        self._memory, self._weight = memory, 0.0

    def add(self, first: float, second: float, size_px: float) -> None:
        self.best_px = max(size_px, self.best_px * (1 - 1 / (4 * self._memory)))
        weight = clamp(size_px, *WEIGHTY_PX) ** 2
        self._weight = weight + self._weight * (1 - weight / clamp(self.best_px, *WEIGHTY_PX) ** 2 / self._memory)
        share, (one, other) = weight / self._weight, self.means
        self.means = one + share * (first - one), other + share * (second - other)
        self.size_px += share * (size_px - self.size_px)
        self.count += 1

    @property
    def trusted(self) -> tuple[float, float, float]:
        """The trust that the answers have earned, and their means as if one more had said nothing."""
        trust = self.count / (self.count + 1)
        return trust, self.means[0] * trust, self.means[1] * trust


def log_odds(this: float, that: float) -> float:
    return clamp(math.log((this + 1e-6) / (max(that, 0.0) + 1e-6)), -MOST_LOG_ODDS, MOST_LOG_ODDS)


class Evidence:
    def __init__(self, born_s: float) -> None:
        self.born_s = born_s
        self.motion = MotionFeatures()
        self.verify, self.judge, self.sequence = ScoreMean(25), ScoreMean(8), ScoreMean(25)
        self.detectable = False  # if the detector sees nothing where it should be, it is not there
        self._clearance = 0.0

    def add_look(self, found: Detection | None, size_px: float) -> None:
        self.verify.add(found.drone if found else 0.0, found.other if found else 0.0, size_px)
        self.detectable |= self.looks >= 3 and self.verify.size_px >= RESOLVED_PX and self.detected >= DETECTED

    def add_view(self, found: Detection, size_px: float) -> None:
        flier = found.drone + found.other
        self.judge.add(log_odds(flier, 1 - flier), log_odds(found.drone, found.other), size_px)

    def add_sequence(self, found: Detection, size_px: float) -> None:
        self.sequence.add(log_odds(found.drone, found.other), 0.0, size_px)

    def add_spot(self, time_s: float, spot: Spot | None) -> None:
        """How it stood out in a frame in which it was seen. None if it did not."""
        self._clearance += 0.15 * (min(spot.clearance if spot else 0.0, 3 * ISOLATED) - self._clearance)
        if spot:
            self.motion.add_shape(time_s, spot)

    @property
    def looks(self) -> int:
        return self.verify.count

    @property
    def detected(self) -> float:
        """The detector's mean score for the kind of flier that it prefers."""
        return max(self.verify.means)

    @property
    def isolated(self) -> bool:
        return self._clearance >= ISOLATED

    @property
    def nameable(self) -> bool:
        return self.judge.size_px >= NAMEABLE_PX

    def features(self, time_s: float, size_px: float, company: int) -> TrackFeatures:
        motion = self.motion
        return TrackFeatures(
            self.judge.size_px if self.nameable else self.verify.size_px or size_px,
            1 - math.exp(self.born_s - time_s),
            *self.verify.trusted[1:],
            *self.judge.trusted,
            self.sequence.trusted[1],
            min(self._clearance / ISOLATED, 1.5),
            float(motion.moved),
            float(motion.is_overlay),
            math.log1p(company),
            motion.flutter,
            *motion.manner,
        )
