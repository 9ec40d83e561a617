"""The elliptical kernel: mean-shift for its place, and second moments for its size and shape."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from workers.model.geometry import Box, clamp
from workers.tracking.colour.window import Window, offsets
from workers.tracking.picture import pair

_MOST_SHIFTS = 4
_SETTLED = 0.7  # cells
_MOST_SLANT = 0.8
_RING = (1.75, 2.8)  # radii
_GROWS_UP_TO = 1.6  # times its length in one frame
_CLEAR_LEAD = 0.15  # of the object's likeliest colours over the ring's
_CLUTTERED = 0.4  # the ring's mean likelihood, as a share of the object's
_THINNEST = 0.3  # of the blob's thickest part


@dataclass(frozen=True, slots=True)
class Ellipse:
    w: float  # of the upright box round it
    h: float
    slant: float = 0.0  # the correlation of x and y, which tilts it

    @property
    def side(self) -> float:
        return math.sqrt(self.w * self.h)

    def scaled(self, factor: float) -> Ellipse:
        return Ellipse(self.w * factor, self.h * factor, self.slant)

    def towards(self, other: Ellipse, share: float) -> Ellipse:
        w, h = (mine * (theirs / mine) ** share for mine, theirs in ((self.w, other.w), (self.h, other.h)))
        return Ellipse(w, h, self.slant + share * (other.slant - self.slant))

    def box(self, centre: complex) -> Box:
        return Box.around(pair(centre), self.w, self.h)

    def radius_squared(self, side: int, place: complex = 0j) -> np.ndarray:
        """For each cell of a window: 0 at `place`, and 1 on the rim."""
        x, y = (offsets(side) - place.real) * (2 / self.w), (offsets(side)[:, None] - place.imag) * (2 / self.h)
        along = (x - self.slant * y) * (1 - self.slant**2) ** -0.5
        return along * along + y * y


class Blob(NamedTuple):
    place: complex
    shape: Ellipse
    clarity: float  # 1 if its colours set it well apart from the ring round it, 0 if its outline cannot be trusted


def mean_shift(window: Window, projection: np.ndarray, start: complex, shape: Ellipse) -> Blob | None:
    """Climb to the nearest mode of a back-projection, and measure the blob there. None if there is none."""
    radius_squared = shape.radius_squared(len(projection), start)
    ring = (radius_squared > _RING[0] ** 2) & (radius_squared < _RING[1] ** 2) & (window.seen > 0)
    within, around = projection[radius_squared < 1], projection[ring]
    if not within.size or not around.size:
        return None
    # Only the object's most telling colours pull, and of those, if possible, only such as the ring lacks.
    own, rival = _top(within, 0.15), _top(around, 0.04)
    weights = np.minimum(np.maximum(20 * (projection - max(0.5, 0.72 * own, min(rival, own - 0.08))), 0), 1)
    if (mode := _climb(weights, start, shape)) is None:
        return None
    if (outline := _outline(weights, mode + window.middle * (1 + 1j), shape)) is None:
        return None
    place, found = outline
    # The telling colours may be only a part. While lesser ones of its own fill the kernel, the object has not shrunk.
    filled = math.sqrt(np.count_nonzero(within > 0.5) / within.size)
    whole = clamp(found.side / (filled * shape.side + 1e-3), 0, 1)
    clarity = min((own - rival) / _CLEAR_LEAD, (_CLUTTERED - float(around.mean()) / own) / 0.15)
    return Blob(place - window.middle * (1 + 1j), found.scaled(1 / whole), clamp(clarity, 0, 1) * whole**2)


def _outline(weights: np.ndarray, mode: complex, shape: Ellipse) -> tuple[complex, Ellipse] | None:
    """The ellipse with the same moments as the blob round `mode`, counted from the array's corner."""
    columns = _extent(weights[_span(mode.imag, shape.h / 2)].sum(axis=0), mode.real, shape.w)
    rows = _extent(weights[:, columns].sum(axis=1), mode.imag, shape.h)
    moments = cv2.moments(weights[rows, columns])
    if (mass := moments["m00"]) < 1:
        return None
    place = complex(moments["m10"] / mass + columns.start, moments["m01"] / mass + rows.start)
    # A filled ellipse is four standard deviations across.
    sigma_x, sigma_y = (math.sqrt(moments[name] / mass + 0.1) for name in ("mu20", "mu02"))
    slant = clamp(moments["mu11"] / mass / (sigma_x * sigma_y), -_MOST_SLANT, _MOST_SLANT)
    return place, Ellipse(4 * sigma_x, 4 * sigma_y, slant)


def _top(values: np.ndarray, share: float) -> float:
    """What the highest `share` of the values exceed."""
    rank = int(len(values) * (1 - share))
    return float(np.partition(values, rank)[rank])


def _climb(weights: np.ndarray, place: complex, shape: Ellipse) -> complex | None:
    """Mean-shift with an Epanechnikov kernel, whose step is the mean of what the ellipse covers."""
    for _ in range(_MOST_SHIFTS):
        moments = cv2.moments(weights * (shape.radius_squared(len(weights), place) < 1))
        if moments["m00"] < 1:
            return None
        before, place = place, complex(moments["m10"], moments["m01"]) / moments["m00"] - len(weights) // 2 * (1 + 1j)
        if abs(place - before) < _SETTLED:
            break
    return place


def _span(middle: float, reach: float) -> slice:
    return slice(max(0, round(middle - reach)), round(middle + reach) + 1)


def _extent(profile: np.ndarray, middle: float, length: float) -> slice:
    """The stretch round `middle` that is worth having: specks and streaks beyond it would swell the moments."""
    span = _span(middle, _GROWS_UP_TO * length / 2)
    gains = np.cumsum(profile[span] - _THINNEST * profile[_span(middle, length / 2)].max())
    at = round(middle) - span.start
    first = int(np.insert(gains[:at], 0, 0).argmin())
    return slice(max(span.start + first - 1, 0), span.start + at + int(gains[at:].argmax()) + 2)
