"""The elliptical kernel: mean-shift for its place, and second moments for its size and shape."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from workers.model.geometry import Box, clamp
from workers.tracking.colour.window import offsets
from workers.tracking.picture import pair

_MOST_SHIFTS = 4
_SETTLED = 0.2  # cells
_MOST_SLANT = 0.8
_MOMENT_REACH = 1.6  # radii: the moments must see past the ellipse, or it could never grow


@dataclass(frozen=True, slots=True)
class Ellipse:
    w: float  # of the upright box round it
    h: float
    slant: float = 0.0  # the correlation of x and y, which tilts it

    @property
    def side(self) -> float:
        return math.sqrt(self.w * self.h)

    def scaled(self, factor: float) -> "Ellipse":
        return Ellipse(self.w * factor, self.h * factor, self.slant)

    def towards(self, other: "Ellipse", share: float) -> "Ellipse":
        w, h = (mine * (theirs / mine) ** share for mine, theirs in ((self.w, other.w), (self.h, other.h)))
        return Ellipse(w, h, self.slant + share * (other.slant - self.slant))

    def box(self, centre: complex) -> Box:
        return Box.around(pair(centre), self.w, self.h)

    def radius_squared(self, side: int, place: complex = 0j) -> np.ndarray:
        """For each cell of a window: 0 at `place`, and 1 on the rim."""
        x, y = (offsets(side) - place.real) * (2 / self.w), (offsets(side)[:, None] - place.imag) * (2 / self.h)
        return (x - self.slant * y) ** 2 / (1 - self.slant**2) + y**2


class Blob(NamedTuple):
    place: complex
    shape: Ellipse


def mean_shift(weights: np.ndarray, start: complex, shape: Ellipse) -> Blob | None:
    """Climb to the nearest mode of a back-projection, and measure the blob there. None if it is empty."""
    place, middle = start, len(weights) // 2 * (1 + 1j)
    for _ in range(_MOST_SHIFTS):
        kernel = np.clip(_MOMENT_REACH**2 - shape.radius_squared(len(weights), place), 0, 1)
        moments = cv2.moments(weights * kernel)
        if (mass := moments["m00"]) < 1:
            return None
        before, place = place, complex(moments["m10"], moments["m01"]) / mass - middle
        if abs(place - before) < _SETTLED:
            break
    # A filled ellipse is four standard deviations across.
    sigma_x, sigma_y = (math.sqrt(moments[name] / mass + 0.1) for name in ("mu20", "mu02"))
    slant = clamp(moments["mu11"] / mass / (sigma_x * sigma_y), -_MOST_SLANT, _MOST_SLANT)
    return Blob(place, Ellipse(4 * sigma_x, 4 * sigma_y, slant))
