"""Tightens a loose box, or the square round a click, to the object inside it."""

import cv2
import numpy as np

from workers.model.geometry import Box
from workers.tracking.colour.window import WindowSampler, middle_of, odd
from workers.tracking.picture import centre_of, pair

_CELLS = 40  # along the box
_PLAIN_BELOW = 9.0  # grey levels by which the surroundings stray from their median
_MARGIN, _LEAST_PX = 1.3, 6.0


def tightened(sampler: WindowSampler, box: Box) -> Box:
    """Only against plain surroundings such as sky, where whatever differs from them must be the object."""
    step_px = box.length / _CELLS
    w, h = odd(box.w / step_px), odd(box.h / step_px)
    window = sampler.window(centre_of(box), step_px, odd(1.5 * _CELLS))
    patch, rim = middle_of(window.yuv, odd(1.4 * w), odd(1.4 * h)), np.ones((odd(1.4 * h), odd(1.4 * w)), bool)
    middle_of(rim, w, h)[:] = False
    if not rim.any():
        return box
    strays = np.linalg.norm(patch - np.median(patch[rim], axis=0), axis=-1)
    usual, within = float(np.percentile(strays[rim], 95)), middle_of(strays, w, h)
    if usual > _PLAIN_BELOW or within.max() < 2.5 * usual + 2:
        return box
    x, y, found_w, found_h = cv2.boundingRect((within > max(2 * usual + 1, 0.15 * within.max())).view(np.uint8))
    centre = window.in_picture(complex(x + (found_w - w) / 2, y + (found_h - h) / 2))
    sides = (
        min(max(_MARGIN * found * step_px, _LEAST_PX), side) for found, side in ((found_w, box.w), (found_h, box.h))
    )
    return Box.around(pair(centre), *sides)
