"""Where on the object its colours lie. A histogram alone cannot tell a red robot from a red wall."""

import math

import cv2
import numpy as np

from workers.model.geometry import clamp
from workers.tracking.colour.kernel import Ellipse
from workers.tracking.colour.window import Window, middle_of, odd

_KEPT = 45  # cells a side
_MARGIN = 1.3  # the outline is part of the look
_TAPER_SIGMA = 0.3  # of the look's sides: its rim is the likeliest part to be background
_RATE = 0.15
_FAINTEST = 0.3  # of the look's variance; the same pattern at less is haze, not the object
_TRIAL_GROWTH, _LEAST_BEND, _NOISE = 1.12, 0.04, 0.015
# Chroma varies less than luma, and tells more. The offsets keep sums of squares small enough for 32 bits.
_BALANCE = np.array([[1.0, 0, 0, -128], [0, 2, 0, -256], [0, 0, 2, -256]])
_SUM = np.ones((1, 3))


def _power(yuv: np.ndarray) -> np.ndarray:
    return cv2.transform(yuv * yuv, _SUM)


def _spectra(yuv: np.ndarray, period: int) -> list[np.ndarray]:
    padded = cv2.copyMakeBorder(yuv, 0, period - yuv.shape[0], 0, period - yuv.shape[1], cv2.BORDER_CONSTANT)
    return [cv2.dft(plane) for plane in cv2.split(padded)]


class Layout:
    def __init__(self, window: Window, shape: Ellipse) -> None:
        self._look = cv2.transform(middle_of(window.yuv, _KEPT, _KEPT), _BALANCE)
        self._period = cv2.getOptimalDFTSize((len(window.yuv) + 3) // 4) * 4
        self._cut(shape)

    def learn(self, window: Window, shape: Ellipse, trust: float) -> None:
        cv2.accumulateWeighted(cv2.transform(middle_of(window.yuv, _KEPT, _KEPT), _BALANCE), self._look, trust * _RATE)
        self._cut(shape)

    def match(self, window: Window) -> np.ndarray:
        """For each cell, the normalised correlation of the look with what is centred there."""
        picture, (h, w) = cv2.transform(window.yuv, _BALANCE), self._taper.shape
        mean, power = (cv2.sepFilter2D(plane, -1, *self._tapers) for plane in (picture, _power(picture)))
        # As matchTemplate, but the pattern is transformed only when it changes, and the channels share one way back.
        pairs = zip(_spectra(picture, self._period), self._pattern_spectra, strict=True)
        first, second, third = (cv2.mulSpectrums(seen, known, 0, conjB=True) for seen, known in pairs)
        shared = cv2.idft(first + second + third, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
        shared = shared[: len(picture) - h + 1, : len(picture) - w + 1]
        shared = cv2.copyMakeBorder(shared, h // 2, h // 2, w // 2, w // 2, cv2.BORDER_CONSTANT)
        return shared / np.sqrt(np.maximum(power - _power(mean), _FAINTEST * self._variance) * self._variance)

    def growth(self, window: Window, place: complex) -> float:
        """How much larger than its look the object at `place` is: the top of a parabola through three trials."""
        smaller, same, larger = (self._trial(window, place, scale) for scale in (1 / _TRIAL_GROWTH, 1, _TRIAL_GROWTH))
        # Small differences are noise, and following them would let the box swell or shrink without end.
        lead = math.copysign(max(abs(larger - smaller) - _NOISE, 0), larger - smaller)
        bend = max(2 * same - smaller - larger, _LEAST_BEND)
        return _TRIAL_GROWTH ** (clamp(lead / (2 * bend), -1, 1) * max(same, 0))

    def _trial(self, window: Window, place: complex, scale: float) -> float:
        h, w = self._taper.shape
        corner = window.middle * (1 + 1j) + place - complex(w // 2, h // 2) * scale
        to_window = np.array([[scale, 0, corner.real], [0, scale, corner.imag]])
        trial = cv2.warpAffine(window.yuv, to_window, (w, h), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        centred, variance = self._centred(cv2.transform(trial, _BALANCE))
        return float(np.vdot(centred, self._pattern)) / math.sqrt(variance * self._variance)

    def _cut(self, shape: Ellipse) -> None:
        w, h = (min(odd(_MARGIN * side), _KEPT) for side in (shape.w, shape.h))
        across, down = (cv2.getGaussianKernel(side, _TAPER_SIGMA * side, cv2.CV_32F) for side in (w, h))
        self._tapers, self._taper = (across, down), down * across.T
        centred, self._variance = self._centred(middle_of(self._look, w, h))
        self._pattern = centred * self._taper[..., None]
        self._pattern_spectra = _spectra(self._pattern, self._period)

    def _centred(self, patch: np.ndarray) -> tuple[np.ndarray, float]:
        """Less its mean, and its variance, both under the taper."""
        centred = patch - self._taper.ravel() @ patch.reshape(-1, 3)
        return centred, float(np.vdot(_power(centred), self._taper)) + 0.5
