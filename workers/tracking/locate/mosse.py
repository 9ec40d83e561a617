"""MOSSE (Bolme and others, 2010): a correlation filter that carries a box from frame to frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from workers.tracking.picture import GreyPyramid

SIDE = 48
OBJECT_SIDE = 20  # how long the object is in the filter's patch
LEAST_STEP_PX = 0.5
PEAK_SIGMA = 1.5
REGULARISER = 0.01
RATE = 0.1

# Likenesses.
ALIKE = 0.55
SAME_THING = 0.8  # needed where nothing else vouches for a match
UNMISTAKABLE = 0.92  # and after a loss, when so much is searched that some bush will come close

_ACROSS = np.arange(SIDE, dtype=np.float32) - SIDE // 2
_DISTANCE_SQUARED = _ACROSS[:, None] ** 2 + _ACROSS**2
# Narrower than the usual cosine, so that the filter learns the object more than the scenery behind it.
_TAPER = np.exp(-_DISTANCE_SQUARED / (2 * (0.45 * OBJECT_SIDE) ** 2))
_MEAN = (_TAPER / _TAPER.sum()).ravel()
_WANTED = np.fft.fft2(np.exp(-_DISTANCE_SQUARED / (2 * PEAK_SIGMA**2)))


@dataclass(frozen=True, slots=True)
class Match:
    centre: complex
    likeness: float  # normalised correlation, up to 1, with how the object itself has lately looked


class Mosse:
    def __init__(self, grey: GreyPyramid, centre: complex, width: float, height: float) -> None:
        length = max(width, height)
        half_h, half_w = (max(3, round(OBJECT_SIDE / 2 * side / length)) for side in (height, width))
        self._object = np.s_[SIDE // 2 - half_h : SIDE // 2 + half_h, SIDE // 2 - half_w : SIDE // 2 + half_w]
        patch = grey.patch(centre, _step_px(length), SIDE)
        self._look = patch[self._object].copy()
        self._gain, self._power = _terms(patch)

    def learn(self, grey: GreyPyramid, centre: complex, length: float, rate: float = RATE) -> None:
        patch = grey.patch(centre, _step_px(length), SIDE)
        gain, power = _terms(patch)
        self._gain += rate * (gain - self._gain)
        self._power += rate * (power - self._power)
        self._look += rate * (patch[self._object] - self._look)

    def find(self, grey: GreyPyramid, centre: complex, length: float) -> Match:
        """The best place within about half a length of `centre`."""
        step_px = _step_px(length)
        weights = self._gain / (self._power + REGULARISER * self._power.mean() + 1e-9)
        for _ in range(2):  # the taper pulls the peak towards where the search began
            product = _spectrum(grey.patch(centre, step_px, SIDE)) * weights
            response = cv2.idft(product[..., None].view(np.float32), flags=cv2.DFT_REAL_OUTPUT)
            shift = peak(response) - SIDE // 2 * (1 + 1j)
            centre += shift * step_px
            if abs(shift) < 1:
                break
        return Match(centre, self.likeness(grey, centre, length))

    def search(self, grey: GreyPyramid, centre: complex, length: float, reach_px: float) -> Match:
        """The best place within a reach too long for the filter."""
        step_px = _step_px(length)
        side = OBJECT_SIDE + 2 * min(round(reach_px / step_px) + 1, 100)
        scores = cv2.matchTemplate(grey.patch(centre, step_px, side), self._look, cv2.TM_CCOEFF_NORMED)
        centre += (peak(scores) - complex(scores.shape[1] - 1, scores.shape[0] - 1) / 2) * step_px
        return Match(centre, self.likeness(grey, centre, length))

    def likeness(self, grey: GreyPyramid, centre: complex, length: float) -> float:
        now = grey.patch(centre, _step_px(length), SIDE)[self._object]
        now, look = (now - now.mean()).ravel(), (self._look - self._look.mean()).ravel()
        power, known = float(now @ now), float(look @ look)
        # The same pattern at a fraction of the contrast is noise or haze, not the object.
        return float(now @ look) / (max(power, known / 3, now.size) * max(known, now.size)) ** 0.5


def _step_px(length: float) -> float:
    return max(LEAST_STEP_PX, length / OBJECT_SIDE)


def _spectrum(patch: np.ndarray) -> np.ndarray:
    tapered = (patch - patch.ravel() @ _MEAN) * _TAPER
    return cv2.dft(tapered / (cv2.norm(tapered) + 1e-3), flags=cv2.DFT_COMPLEX_OUTPUT).view(np.complex64)[..., 0]


def _terms(patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spectrum = _spectrum(patch)
    return _WANTED * spectrum.conj(), spectrum.real**2 + spectrum.imag**2


def peak(surface: np.ndarray) -> complex:
    """Where the surface is highest, between its samples."""
    row, column = divmod(int(surface.argmax()), surface.shape[1])
    return complex(column + _vertex(surface[row], column), row + _vertex(surface[:, column], row))


def _vertex(line: np.ndarray, index: int) -> float:
    if not 0 < index < len(line) - 1:
        return 0.0
    left, top, right = line[index - 1 : index + 2].tolist()
    return (right - left) / (2 * (2 * top - left - right) + 1e-12)
