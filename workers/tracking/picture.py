"""The grey picture at several scales, and points in it.

Inside tracking a point is a complex number, x + y*1j, in pixels from the picture's top-left corner: that makes sums
and distances short to write and quick to run. A warp is the 3 x 3 homography from one frame's points to another's.
"""

import math
from functools import cache

import cv2
import numpy as np

from workers.model.geometry import Box, Point, Size, clamp

STILL = np.eye(3)
FAR_PX = 1e5


def centre_of(box: Box) -> complex:
    return complex(*box.centre)


def pair(point: complex) -> Point:
    return float(point.real), float(point.imag)


def inside(box: Box, size: Size) -> Box | None:
    """The part of `box` that lies in the picture."""
    x, y = max(box.x, 0.0), max(box.y, 0.0)
    part = Box(x, y, min(box.x + box.w, size[0]) - x, min(box.y + box.h, size[1]) - y)
    return part if part.usable else None


def carry(warp: np.ndarray, point: complex) -> complex:
    if warp is STILL:
        return point
    x, y, depth = (warp @ (point.real, point.imag, 1.0)).tolist()
    depth = max(depth, 1e-3)  # behind the camera: far out on the side where it left
    return complex(clamp(x / depth, -FAR_PX, FAR_PX), clamp(y / depth, -FAR_PX, FAR_PX))


def stretch(warp: np.ndarray, point: complex) -> complex:
    """What the warp multiplies a short step at `point` by: its modulus is the zoom, and its angle the turn."""
    if warp is STILL:
        return 1
    here = carry(warp, point)
    return (carry(warp, point + 1) - here + (carry(warp, point + 1j) - here) / 1j) / 2


def shrunk(warp: np.ndarray, step: int) -> np.ndarray:
    """The same warp between the array indices of pictures that are `step` times smaller."""
    to_full, to_small = _scalings(step)
    return to_small @ warp @ to_full


def enlarged(warp: np.ndarray, step: int) -> np.ndarray:
    """The reverse of `shrunk`."""
    to_full, to_small = _scalings(step)
    return to_full @ warp @ to_small


@cache
def _scalings(step: int) -> tuple[np.ndarray, np.ndarray]:
    to_full = np.array([[step, 0, step / 2], [0, step, step / 2], [0, 0, 1]])
    return to_full, np.linalg.inv(to_full)


class GreyPyramid:
    """A luma plane and its halvings, each made when first needed."""

    def __init__(self, plane: np.ndarray) -> None:
        self.size: Size = plane.shape[1], plane.shape[0]
        self._levels = {1: plane}

    def level(self, step: int) -> np.ndarray:
        """The picture `step` times smaller, for a power of two."""
        if step not in self._levels:
            finer = self.level(step // 2)
            height, width = max(1, finer.shape[0] // 2), max(1, finer.shape[1] // 2)
            self._levels[step] = cv2.resize(finer[: 2 * height, : 2 * width], (width, height))
        return self._levels[step]

    def step_for(self, most_pixels: int) -> int:
        """The finest level that has no more pixels than this."""
        return 2 ** max(0, math.ceil(math.log2(self.size[0] * self.size[1] / most_pixels) / 2))

    def holds(self, point: complex, margin: float = 0.0) -> bool:
        return -margin <= point.real <= self.size[0] + margin and -margin <= point.imag <= self.size[1] + margin

    def patch(self, centre: complex, step_px: float, side: int) -> np.ndarray:
        """A square of floats about `centre`, sampled every `step_px`. The picture's edges are drawn outwards."""
        step = 2 ** max(0, math.floor(math.log2(step_px * 1.2)))
        scale = step_px / step
        corner = centre / step - (0.5 + 0.5j) - (side - 1) / 2 * scale * (1 + 1j)
        to_level = np.array([[scale, 0, corner.real], [0, scale, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(self.level(step), to_level, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return patch.astype(np.float32)
