"""A square of the picture, resampled so that the object has a steady size in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.tracking.picture import Grey


@dataclass(frozen=True, slots=True)
class Window:
    """Places in it are complex numbers of cells, counted from its middle cell."""

    centre: complex  # in the picture
    step_px: float
    yuv: np.ndarray
    seen: np.ndarray  # 1 inside the picture, 0 outside

    @property
    def middle(self) -> int:
        return len(self.yuv) // 2

    def in_picture(self, place: complex) -> complex:
        return self.centre + place * self.step_px


class Sampler:
    def __init__(self, frame: Frame) -> None:
        self._luma, self._chromas = Grey(frame.y), (Grey(frame.u), Grey(frame.v))

    def window(self, centre: complex, step_px: float, side: int) -> Window:
        chromas = (plane.patch(centre / 2, step_px / 2, side) for plane in self._chromas)
        yuv = cv2.merge([self._luma.patch(centre, step_px, side), *chromas])
        offsets, (width, height) = (np.arange(side) - side // 2) * step_px, self._luma.size
        across, down = (
            abs(offsets + centre.real - width / 2) <= width / 2,
            abs(offsets + centre.imag - height / 2) <= height / 2,
        )
        return Window(centre, step_px, yuv, np.outer(down, across).astype(np.float32))


def offsets(side: int) -> np.ndarray:
    return np.arange(side, dtype=np.float32) - side // 2


def odd(length: float) -> int:
    return max(3, int(length) // 2 * 2 + 1)
