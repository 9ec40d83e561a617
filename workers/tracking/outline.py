"""What the sequence network has made of one object, and how far that can be trusted at its size."""

import math

import numpy as np

from workers.model.geometry import clamp

POINT_PX = 3.8  # the blur of the lens alone, which twinkles from pixel to pixel whatever it is
SHAPED_PX = (4.8, 7.0)  # from a speck to a thing with an outline
MEMORY_VERDICTS = 25.0
DOUBT_VERDICTS = 1.5  # the mean counts as if this many had shown nothing

# Log odds.
OF_ANY_SPECK = -2.5  # the network gives even a drone about this; less is a wingbeat
TRUST = 0.6
AGAINST, FOR = -2.2, 1.0  # an aeroplane can have a drone's outline, but a drone seldom a bird's


class Outline:
    def __init__(self) -> None:
        self.mean = 0.0  # the network's log odds of a drone
        self._verdicts = 0
        self._weight = self._length_px = 0.0

    def add(self, drone: float, length_px: float) -> None:
        """The larger it was, the more the verdict weighs."""
        weight, odds = clamp(length_px, 4.0, 12.0) ** 2, 2 * math.atanh(clamp(2 * drone - 1, -0.97, 0.97))
        self._weight = weight + self._weight * (1 - 1 / MEMORY_VERDICTS)
        self.mean += weight / self._weight * (odds - self.mean)
        self._length_px += weight / self._weight * (length_px - self._length_px)
        self._verdicts += 1

    def odds(self, moved: bool) -> float:
        """Scenery can have any outline, so it speaks only for what has moved."""
        shaped = clamp((self._length_px - SHAPED_PX[0]) / (SHAPED_PX[1] - SHAPED_PX[0]), 0, 1)
        more_than_a_point = clamp(2 * (self._length_px - POINT_PX), 0, 1)
        as_shape = clamp(TRUST * self.mean, AGAINST, FOR * moved)
        as_speck = min(TRUST * (self.mean - OF_ANY_SPECK), 0.0) * more_than_a_point
        return self._verdicts / (self._verdicts + DOUBT_VERDICTS) * (shaped * as_shape + (1 - shaped) * as_speck)

    def is_birdlike(self, flutter: float) -> bool:
        """The more of the time it has fluttered, the surer of a drone the network must be. True until it has said."""
        if_steady = np.interp(self._length_px, (POINT_PX, 5.0), (-1.8, -0.3))
        return not self._verdicts or bool(self.mean < np.interp(flutter, (0.1, 0.6), (if_steady, 0.8)))
