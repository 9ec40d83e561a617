"""A square of the picture, resampled so that the object has a steady size in it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Size
from workers.tracking.picture import GreyPyramid, pair


@dataclass(frozen=True)
class Window:
    """Places in it are complex numbers of cells, counted from its middle cell."""

    centre: complex  # in the picture
    step_px: float
    yuv: np.ndarray
    picture_size: Size

    @property
    def middle(self) -> int:
        return len(self.yuv) // 2

    @property
    def whole(self) -> bool:
        return Box(0, 0, *self.picture_size).contains(pair(self.centre), -self.middle * self.step_px)

    @cached_property
    def seen(self) -> np.ndarray:
        """1 inside the picture, 0 outside."""
        if self.whole:
            return np.ones(self.yuv.shape[:2], np.float32)
        along = offsets(len(self.yuv)) * self.step_px
        pairs = zip(pair(self.centre), self.picture_size, strict=True)
        across, down = (abs(along + (at - side / 2)) <= side / 2 for at, side in pairs)
        return np.outer(down, across).astype(np.float32)

    @cached_property
    def grey(self) -> np.ndarray:
        return self.yuv[..., 0].astype(np.uint8)

    def in_picture(self, place: complex) -> complex:
        return self.centre + place * self.step_px


class WindowSampler:
    def __init__(self, frame: Frame) -> None:
        self._luma, self._chromas = GreyPyramid(frame.y), (GreyPyramid(frame.u), GreyPyramid(frame.v))

    def grey(self, centre: complex, step_px: float, side: int) -> np.ndarray:
        """That window's `grey`, without the cost of its colours."""
        return self._luma.patch(centre, step_px, side).astype(np.uint8)

    def window(self, centre: complex, step_px: float, side: int) -> Window:
        chromas = (plane.patch(centre / 2, step_px / 2, side) for plane in self._chromas)
        return Window(centre, step_px, cv2.merge([self._luma.patch(centre, step_px, side), *chromas]), self._luma.size)


def offsets(side: int) -> np.ndarray:
    return np.arange(-(side // 2), side // 2 + 1, dtype=np.float32)


def odd(length: float) -> int:
    return max(3, int(length) // 2 * 2 + 1)


def middle_of(picture: np.ndarray, w: int, h: int) -> np.ndarray:
    top, left = (len(picture) - h) // 2, (picture.shape[1] - w) // 2
    return picture[top : top + h, left : left + w]
