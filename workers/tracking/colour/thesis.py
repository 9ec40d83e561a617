"""The tracker of Ethembaoglu's thesis (2007): mean-shift with a fixed Gaussian kernel on a fixed RGB histogram."""

import math

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Point, clamp
from workers.tracking.colour.interface import ColourFix
from workers.tracking.picture import STILL

BINS = 30
LOST_BELOW = 0.3  # Bhattacharyya coefficient; the thesis gives no threshold
MOST_SHIFTS = 20
_SETTLED_PX = 0.5
_KERNEL_SIGMA = 0.5  # of the kernel's half-sides
_MOST_SAMPLES = 96  # along a side; a larger kernel skips pixels
_BIN_OF = (np.arange(256) * BINS // 256).astype(np.uint8)


def bins_of(picture: np.ndarray) -> np.ndarray:
    blue, green, red = cv2.split(cv2.LUT(picture, _BIN_OF))
    return (red.astype(np.int16) * BINS + green) * BINS + blue


def bhattacharyya(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.sqrt(one * other).sum())


class _Candidate:
    """The pixels under the kernel at one place, and their histogram: equations 2 to 5."""

    def __init__(self, picture: np.ndarray, centre: Point, w: float, h: float) -> None:
        self.centre = centre
        (columns, self._x, across), (rows, self._y, down) = (
            _profile(at, side, most) for at, side, most in zip(centre, (w, h), picture.shape[1::-1], strict=True)
        )
        self._bins, self._kernel = bins_of(picture[rows, columns]), np.outer(down, across)
        self.histogram = np.bincount(self._bins.ravel(), self._kernel.ravel(), BINS**3) / self._kernel.sum()

    def shifted(self, model: np.ndarray) -> Point:
        """Equation 6. A Gaussian's derivative is a Gaussian, so the kernel serves for g."""
        weights = np.sqrt(model[self._bins] / self.histogram[self._bins]) * self._kernel
        if (total := weights.sum()) == 0:
            return self.centre
        return float(weights.sum(axis=0) @ self._x / total), float(weights.sum(axis=1) @ self._y / total)


def _profile(centre: float, side: float, most: int) -> tuple[slice, np.ndarray, np.ndarray]:
    """Along one axis: the pixels under the kernel, their places and their weights."""
    side = max(side, 2.0)
    start = int(clamp(round(centre - side / 2), 0, most - 1))
    pixels = slice(start, int(clamp(round(centre + side / 2), start + 1, most)), math.ceil(side / _MOST_SAMPLES))
    places = np.arange(most)[pixels] + 0.5
    return pixels, places, np.exp(-0.5 * ((places - centre) / (_KERNEL_SIGMA * side / 2)) ** 2) + 1e-12


class MeanShift:
    """With `search`, the frame after a loss is searched all over. The thesis makes shifts after the first optional."""

    def __init__(self, frame: Frame, box: Box, search: bool = True, shifts: int = MOST_SHIFTS) -> None:
        self.centre = box.centre
        self._sides, self._search, self._shifts, self._lost = (box.w, box.h), search, shifts, False
        self._model = _Candidate(frame.bgr(), box.centre, box.w, box.h).histogram

    def place(self, centre: Point) -> None:
        self.centre = centre

    def update(self, frame: Frame, warp: np.ndarray = STILL) -> ColourFix | None:
        """The thesis's tracker takes no account of the camera's movement."""
        picture, searching = frame.bgr(), self._lost and self._search
        self.centre, likeness = self._climb(picture, self._likeliest(picture) if searching else self.centre)
        self._lost = likeness < LOST_BELOW
        if self._lost:
            return None
        return ColourFix(
            Box.around(self.centre, *self._sides), min(likeness, 1.0), "search" if searching else "meanshift"
        )

    def _climb(self, picture: np.ndarray, start: Point) -> tuple[Point, float]:
        """Shift until the similarity falls or the kernel settles."""
        here = _Candidate(picture, start, *self._sides)
        likeness = bhattacharyya(here.histogram, self._model)
        for _ in range(self._shifts):
            there = _Candidate(picture, here.shifted(self._model), *self._sides)
            if (next_likeness := bhattacharyya(there.histogram, self._model)) < likeness:
                break
            moved_px, here, likeness = math.dist(here.centre, there.centre), there, next_likeness
            if moved_px < _SETTLED_PX:
                break
        return here.centre, likeness

    def _likeliest(self, picture: np.ndarray) -> Point:
        """Where a kernel covers the most of the whole frame's back-projection."""
        bins = bins_of(picture)
        everywhere = np.bincount(bins.ravel(), minlength=BINS**3) / bins.size
        projection = np.sqrt(self._model / (everywhere + 1e-9)).astype(np.float32)[bins]
        w, h = (max(1, round(side)) for side in self._sides)
        x, y = cv2.minMaxLoc(cv2.blur(projection, (w, h), borderType=cv2.BORDER_CONSTANT))[3]
        return x + 0.5, y + 0.5
