"""Finds a thing by its contrast with the sky behind it. Unlike a learned filter, this cannot drift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from workers.tracking.history import Difference
from workers.tracking.picture import GreyPyramid

CLEAR = 2.2  # a spot this much stronger than its surroundings is a thing by itself
SPOT_MARGIN = 1.3  # an object is this much longer than its spot
OBJECT_SIDE = 12  # larger things are shrunk to this length
LEAST_LENGTH_PX = 5.0
MOST_REACH = 110  # in the patch's pixels
LEAST_STRENGTH = 1.0  # grey levels
NOISE_FLOOR = 0.3
MOST_TRIED = 3
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, slots=True)
class Spot:
    centre: complex
    width: float
    height: float
    strength: float  # grey levels of contrast, averaged over about its own size
    clearance: float  # how many times stronger it is than anything close round it

    @property
    def length(self) -> float:
        return max(self.width, self.height)


def find_spots(
    grey: GreyPyramid | Difference, centre: complex, length: float, reach_px: float, strength: float = 0.0
) -> Iterator[Spot]:
    """Things of about this length within reach, likeliest first: the nearest, and the closest to a known strength."""
    step_px = max(1.0, length / OBJECT_SIDE)
    span = max(length, LEAST_LENGTH_PX) / step_px
    reach = min(max(reach_px / step_px, 2.0), MOST_REACH)
    cell, outer = max(2, round(span / 2.5)), round(1.3 * span + 3)
    side = cell * math.ceil(2 * (reach + outer + 2) / cell)
    # On whole pixels a dot is not smeared by sampling, so its strength holds steady.
    middle = complex(round(centre.real), round(centre.imag)) + side % 2 * (0.5 + 0.5j)
    contrast = _contrast(grey.patch(middle, step_px, side), cell)
    energy: np.ndarray = cv2.GaussianBlur(contrast, (0, 0), span / 6)
    floor = float(np.sort(energy[::4, ::4], axis=None)[energy[::4, ::4].size // 3])
    energy -= floor
    origin = middle - (side - 1) / 2 * step_px * (1 + 1j)
    for row, column in _peaks(energy, (centre - origin) / step_px, reach, outer, strength):
        around = np.s_[row - outer : row + outer + 1, column - outer : column + outer + 1]
        offset, width, height = _outline(contrast[around] - floor, span)
        peak = float(energy[row, column])
        rival = float(
            energy[around][_beyond(outer, round(offset.real), round(offset.imag), round(0.8 * span + 1))].max()
        )
        at = origin + (complex(column, row) + offset) * step_px
        yield Spot(at, width * step_px, height * step_px, peak, peak / (max(rival, 0.0) + NOISE_FLOOR))


def _contrast(patch: np.ndarray, cell: int) -> np.ndarray:
    """Each pixel's distance from the local median, which follows gradients and a horizon but not a small thing."""
    side = patch.shape[0]
    coarse = cv2.medianBlur(cv2.resize(patch, (side // cell, side // cell), interpolation=cv2.INTER_AREA), 5)
    return np.abs(cv2.GaussianBlur(patch - cv2.resize(coarse, (side, side)), (3, 3), 0.6))


def _peaks(energy: np.ndarray, expected: complex, reach: float, edge: int, strength: float) -> list[list[int]]:
    inner = energy[edge:-edge, edge:-edge]
    highest = cv2.dilate(energy[edge - 1 : 1 - edge, edge - 1 : 1 - edge], _NEIGHBOURS)[1:-1, 1:-1]
    rows, columns = np.nonzero(inner >= np.maximum(highest, max(LEAST_STRENGTH, strength / 3)))
    away = np.hypot(columns - (expected.real - edge), rows - (expected.imag - edge)) / reach
    level = np.log(inner[rows, columns])
    order = (away**2 + (2 * (level - math.log(strength)) ** 2 if strength else -level)).argsort()
    return [[int(rows[index]) + edge, int(columns[index]) + edge] for index in order[away[order] <= 1][:MOST_TRIED]]


def _outline(contrast: np.ndarray, span: float) -> tuple[complex, float, float]:
    """The centre, from the middle of this square, and the size of the thing there."""
    middle, half = contrast.shape[0] // 2, round(0.7 * span + 1)
    x = y = middle
    for _ in range(2):  # the strongest part of a drone need not be its middle
        left, top = (min(max(at - half, 0), 2 * (middle - half)) for at in (x, y))
        part = contrast[top : top + 2 * half + 1, left : left + 2 * half + 1]
        moments = cv2.moments(np.maximum(part - 0.2 * float(part.max()), 1e-6))
        centre = complex(left + moments["m10"] / moments["m00"], top + moments["m01"] / moments["m00"])
        if (x, y) == (round(centre.real), round(centre.imag)):
            break
        x, y = round(centre.real), round(centre.imag)
    width, height = (4 * math.sqrt(max(moments[name] / moments["m00"], 0.25)) for name in ("mu20", "mu02"))
    return centre - middle * (1 + 1j), width, height


@lru_cache(maxsize=1024)
def _beyond(half: int, x: int, y: int, radius: int) -> np.ndarray:
    """In a square, the points further than `radius` from one that is (x, y) from its middle."""
    across = np.arange(-half, half + 1)
    return np.hypot(across - x, across[:, None] - y) > radius
