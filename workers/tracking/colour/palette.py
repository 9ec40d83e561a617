"""The object's colours, weighed against those round it."""

import math

import cv2
import numpy as np

from workers.model.geometry import Size
from workers.tracking.colour.kernel import Ellipse
from workers.tracking.colour.thesis import bhattacharyya
from workers.tracking.colour.window import Window, odd

_LUMAS, _CHROMAS = 14, 20
_BINS = _LUMAS * _CHROMAS**2
_OBJECT_RATE, _SURROUND_RATE = 0.08, 0.5
_FIRST_SHARE = 0.25  # of the colours first boxed, which are never forgotten
_SURROUND_FROM = 1.5  # radii; nearer than this may still be the object
_RARE = 2e-4
_UNKNOWN = 0.4  # how likely a colour that neither has shown is to be the object's
_RING = 1.8
_RING_WEIGHT = 0.8


def _spill(bins: int) -> np.ndarray:
    """Shares each bin with its neighbours, since a few hundred cells fill a histogram thinly."""
    return (0.7 * np.eye(bins) + 0.15 * (np.eye(bins, k=1) + np.eye(bins, k=-1))).astype(np.float32)


_LUMA_SPILL, _CHROMA_SPILL = _spill(_LUMAS), _spill(_CHROMAS)


class Palette:
    def __init__(self, window: Window, shape: Ellipse) -> None:
        # Bins are finest in the dark and near the scene's own cast, where small differences are all there is.
        levels, (_, *cast) = np.arange(256), cv2.mean(window.yuv, window.seen.astype(np.uint8))[:3]
        luma = np.sqrt((levels - 16).clip(0, 219) / 220) * _LUMAS
        u, v = ((_CHROMAS / 2 + 3.3 * np.arcsinh((levels - mean) / 11)).clip(0, _CHROMAS - 1) for mean in cast)
        self._bin_of = (np.stack([luma, u, v], axis=-1).astype(int) * (_CHROMAS**2, _CHROMAS, 1)).astype(np.float32)[
            None
        ]
        self._object, self._surround = self._histograms(window, shape)
        self._first = self._object.copy()
        self._odds = self._weigh()

    def learn(self, window: Window, shape: Ellipse, trust: float) -> None:
        inner, outer = self._histograms(window, shape)
        self._object += trust * _OBJECT_RATE * (inner - self._object)
        self._surround += _SURROUND_RATE * (outer - self._surround)
        self._odds = self._weigh()

    def project(self, window: Window) -> np.ndarray:
        """The back-projection: for each cell, how likely its colour is to be the object's and not the background's."""
        return self._odds.take(self._bins(window)) * window.seen

    def likeness(self, window: Window, shape: Ellipse, place: complex) -> float:
        """The Bhattacharyya coefficient of the object's colours and those within an ellipse."""
        within = (shape.radius_squared(len(window.yuv), place) < 1) * window.seen
        return bhattacharyya(_histogram(self._bins(window).ravel(), within), self._first)

    def _bins(self, window: Window) -> np.ndarray:
        parts = cv2.LUT(window.yuv.astype(np.uint8), self._bin_of)
        return cv2.transform(parts, np.ones((1, 3))).astype(np.intp)

    def _histograms(self, window: Window, shape: Ellipse) -> tuple[np.ndarray, np.ndarray]:
        bins, radius_squared = self._bins(window).ravel(), shape.radius_squared(len(window.yuv))
        inner = np.maximum(1 - radius_squared, 0)
        outer = (radius_squared > _SURROUND_FROM**2) / (radius_squared + 2)  # near neighbours matter most
        return _histogram(bins, inner * window.seen), _histogram(bins, outer * window.seen)

    def _weigh(self) -> np.ndarray:
        mine = self._object + _FIRST_SHARE * (self._first - self._object)
        return (mine + _UNKNOWN * _RARE) / (mine + self._surround + _RARE)


def _histogram(bins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    counts = np.bincount(bins, weights.ravel(), _BINS).astype(np.float32).reshape(_LUMAS, _CHROMAS, _CHROMAS)
    spilled = _LUMA_SPILL @ (_CHROMA_SPILL @ counts @ _CHROMA_SPILL).reshape(_LUMAS, -1)
    return spilled.ravel() / (spilled.sum() + 1e-6)


def _sums(plane: np.ndarray, box: Size) -> np.ndarray:
    return cv2.boxFilter(plane, -1, box, normalize=False, borderType=cv2.BORDER_CONSTANT)


def standing_out(window: Window, projection: np.ndarray, shape: Ellipse) -> np.ndarray:
    """For each cell, how much more of the object's colours a box there holds than the ring round that box."""
    inner, outer = ((odd(shape.w * factor), odd(shape.h * factor)) for factor in (0.85, _RING))
    inner_sum, outer_sum = _sums(projection, inner), _sums(projection, outer)
    inner_seen, outer_seen = (math.prod(box) if window.whole else _sums(window.seen, box) for box in (inner, outer))
    # An object may be mostly out of the picture and lose nothing by it.
    within = inner_sum / np.maximum(inner_seen, inner[0] * inner[1] / 3)
    return within - _RING_WEIGHT * (outer_sum - inner_sum) / (outer_seen - inner_seen + 1)
