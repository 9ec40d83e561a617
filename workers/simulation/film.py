"""The last steps to a picture: sprites laid over the scenery, and the sensor's noise."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workers.model.geometry import Size
from workers.simulation.scenery import Planes, smear_box, smeared
from workers.simulation.shapes import Sprite

# BT.601 in video range. The offsets ride on alpha, so premultiplied colour stays premultiplied.
_BGRA_TO_YUVA = np.array([(25, 129, 66, 16), (112, -74, -38, 128), (-18, -94, 112, 128), (0, 0, 0, 255)]) / 255
_LENS_BLUR_PX = 0.55


def lay(planes: Planes, sprite: Sprite, smear_px: tuple[float, float]) -> None:
    pad_x, pad_y = (side // 4 * 2 + 2 for side in smear_box(*smear_px))
    padded = cv2.copyMakeBorder(sprite.pixels, pad_y, pad_y, pad_x, pad_x, cv2.BORDER_CONSTANT)
    soft = cv2.GaussianBlur(smeared(padded, *smear_px), (3, 3), _LENS_BLUR_PX)
    full = cv2.transform(soft, _BGRA_TO_YUVA)
    half = cv2.resize(full, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    x, y = sprite.x - pad_x, sprite.y - pad_y
    for channel, (plane, layer, step) in enumerate(zip(planes, (full, half, half), (1, 2, 2), strict=True)):
        _blend(plane, cv2.extractChannel(layer, channel), cv2.extractChannel(layer, 3), x // step, y // step)


def _blend(plane: np.ndarray, colour: np.ndarray, alpha: np.ndarray, x: int, y: int) -> None:
    under = plane[max(y, 0) : max(y + alpha.shape[0], 0), max(x, 0) : max(x + alpha.shape[1], 0)]
    if under.size:
        left, top = max(-x, 0), max(-y, 0)
        seen = np.s_[top : top + under.shape[0], left : left + under.shape[1]]
        under[:] = cv2.add(cv2.multiply(under, 255 - alpha[seen], scale=1 / 255), colour[seen])


class SensorNoise:
    """Each row comes from its own place in one long strip, so no two frames share a pattern that could be matched."""

    def __init__(self, size: Size, sigma: float, seed: int) -> None:
        strip = np.random.default_rng([seed, 3]).standard_normal(1 << 18, np.float32) * sigma + 128.5
        self._rows = sliding_window_view(strip.astype(np.uint8), size[0])
        self._height, self._seed = size[1], seed

    def add(self, luma: np.ndarray, frame_number: int) -> np.ndarray:
        starts = np.random.default_rng([self._seed, frame_number]).integers(len(self._rows), size=self._height)
        return cv2.addWeighted(luma, 1, self._rows[starts], 1, -128)
