"""Pictures that repeat for ever, looked up through a coarse mesh of coordinates."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from workers.model.geometry import Size

CELL_PX = 32  # between the mesh's nodes; interpolating across one errs by under 0.1 px in a 60 degree view


def mesh_nodes(size: Size) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of nodes that cover a picture, with one to spare on each side."""
    x, y = ((np.arange(-1, math.ceil(side / CELL_PX) + 1) + 0.5) * CELL_PX for side in size)
    return x, y


def spread(mesh: np.ndarray, shrink: int) -> np.ndarray:
    """A value for each pixel of the picture, made `shrink` times smaller and rounded up to whole cells."""
    cell = CELL_PX // shrink
    return cv2.resize(mesh.astype(np.float32), None, fx=cell, fy=cell)[cell:-cell, cell:-cell]


class Texture:
    def __init__(self, picture: np.ndarray) -> None:
        self._levels = [picture]

    def window(self, x: np.ndarray, y: np.ndarray, shrink: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The part that a mesh touches, at a level that will not alias, and the mesh in that part's own pixels.

        `x` and `y` count repeats of the texture: 1 is a whole width or height.
        """
        picture = self._level(x, y, CELL_PX / shrink)
        height, width = picture.shape[:2]
        x, y = x * width - 0.5, y * height - 0.5
        left, top = math.floor(x.min()) - 3, math.floor(y.min()) - 3
        columns, rows = _slices(left, math.ceil(x.max()) + 4, width), _slices(top, math.ceil(y.max()) + 4, height)
        if len(rows) == len(columns) == 1:
            return picture[rows[0], columns[0]], x - left, y - top
        return np.vstack([np.hstack([picture[row, column] for column in columns]) for row in rows]), x - left, y - top

    def sample(self, x: np.ndarray, y: np.ndarray, shrink: int) -> np.ndarray:
        return look_up(*self.window(x, y, shrink), shrink)

    def _level(self, x: np.ndarray, y: np.ndarray, cell_px: float) -> np.ndarray:
        height, width = self._levels[0].shape[:2]
        texels_per_px = max(np.ptp(x) * width, np.ptp(y) * height) / (max(x.shape) * cell_px)
        level = min(max(0, math.floor(math.log2(texels_per_px + 1e-9) + 0.4)), 6)
        while len(self._levels) <= level:
            self._levels.append(cv2.resize(self._levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self._levels[level]


def look_up(picture: np.ndarray, x: np.ndarray, y: np.ndarray, shrink: int) -> np.ndarray:
    return cv2.remap(picture, spread(x, shrink), spread(y, shrink), cv2.INTER_LINEAR)


def _slices(start: int, stop: int, period: int) -> list[slice]:
    return [slice(max(start - at, 0), stop - at) for at in range(start // period * period, stop, period)]


def fractal(side: int, weights: Sequence[float], seed: int) -> np.ndarray:
    """Seamless noise of unit variance. `weights` are those of its octaves, coarsest first."""
    rng = np.random.default_rng(seed)
    total: np.ndarray = np.zeros((side >> len(weights),) * 2, np.float32)
    for weight in weights:
        total = cv2.pyrUp(np.pad(total, 2, "wrap"))[4:-4, 4:-4]
        total = total + weight * rng.standard_normal(total.shape, np.float32)
    return total / total.std()
