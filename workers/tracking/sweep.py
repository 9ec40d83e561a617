"""Spreads the search of the whole picture over many frames, a tile at a time."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.geometry import Box, Size
from workers.model.messages.detection import DetectionJob
from workers.tracking.picture import Grey

TILE = (416, 320)  # at most, in the network's pixels
OVERLAP_PX = 32  # anything longer is whole in a coarser tile
COARSER = 4
SCAN_FLOOR = 0.2
THUMBNAIL_STEP = 4
LEAST_CHANGE = 6  # grey levels, in the thumbnail
REST_S = 4.0  # a tile in which nothing changes is still searched this often
HEARTBEAT_S = 0.5  # and the cheapest this often, which shows that the detector is alive


class Budget:
    """Pixels for a network to look at. They accrue with the video's time, and only a few can be saved up."""

    def __init__(self, most: float) -> None:
        self._most = self._left = most
        self._time_s: float | None = None

    def earn(self, time_s: float, pixels_per_s: float) -> None:
        if self._time_s is not None:
            self._left = min(self._most, self._left + max(time_s - self._time_s, 0.0) * pixels_per_s)
        self._time_s = time_s

    @property
    def spent(self) -> bool:
        return self._left <= 0

    def spend(self, size: Size) -> None:
        self._left -= size[0] * size[1]


@dataclass(slots=True)
class _Tile:
    look: DetectionJob
    rest_s: float = REST_S
    searched_s: float = -math.inf
    compared_s: float = -math.inf
    thumbnail: np.ndarray | None = None

    def cut(self, grey: Grey) -> np.ndarray:
        region = self.look.region
        x, y, w, h = (int(length) // THUMBNAIL_STEP for length in (region.x, region.y, region.w, region.h))
        return grey.level(THUMBNAIL_STEP)[y : y + h + 1, x : x + w + 1]


class Sweep:
    def __init__(self, size: Size) -> None:
        self.size = size
        self._tiles = [_Tile(look) for look in _cover(size)]
        self._tiles[0].rest_s = HEARTBEAT_S
        self._budget = Budget(3 * TILE[0] * TILE[1])

    def looks(self, grey: Grey, time_s: float, pixels_per_s: float, every_s: float) -> list[DetectionJob]:
        """The tiles that have waited longest, of those in which something has changed."""
        self._budget.earn(time_s, pixels_per_s)
        looks = []
        for tile in sorted(self._tiles, key=lambda tile: tile.searched_s):
            if self._budget.spent:
                break
            waited_s = time_s - tile.searched_s
            if waited_s < min(every_s, tile.rest_s) or time_s - tile.compared_s < every_s / 2:
                continue
            now = tile.cut(grey)
            unchanged = tile.thumbnail is not None and cv2.norm(now, tile.thumbnail, cv2.NORM_INF) < LEAST_CHANGE
            if unchanged and waited_s < tile.rest_s:
                tile.compared_s = time_s
                continue
            self._budget.spend(tile.look.size)
            tile.searched_s, tile.thumbnail = time_s, now.copy()
            looks.append(tile.look)
        return looks


def _cover(size: Size) -> list[DetectionJob]:
    """Tiles at full resolution and at coarser ones for nearer drones: the coarsest first, then from the middle out."""
    looks, step = [], 1
    while step == 1 or min(size) / step >= 32:
        across, down = (_spans(length, most * step, step) for length, most in zip(size, TILE, strict=True))
        looks += [look_at("scan", Box(x, y, w, h), 1 / step, SCAN_FLOOR) for y, h in down for x, w in across]
        step *= COARSER
    middle = size[0] / 2, size[1] / 2
    return sorted(looks, key=lambda look: (-look.region.w / look.size[0], math.dist(look.region.centre, middle)))


def _spans(length: int, most: int, step: int) -> list[tuple[int, int]]:
    """Starts and lengths of overlapping pieces, each a multiple of the networks' stride where there are several."""
    overlap, stride = OVERLAP_PX * step, 32 * step
    count = max(1, math.ceil((length - overlap) / (most - overlap)))
    if count == 1:
        return [(0, length)]
    piece = stride * math.ceil((length + (count - 1) * overlap) / count / stride)
    return [(2 * round(index * (length - piece) / (count - 1) / 2), piece) for index in range(count)]


def look_at(network: str, region: Box, scale: float, floor: float) -> DetectionJob:
    width, height = (max(2, 2 * round(length * scale / 2)) for length in (region.w, region.h))
    return DetectionJob(network, region, (width, height), floor)
