"""Spreads the search of the whole picture over many frames, a tile at a time."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.geometry import Box, Size
from workers.model.messages.detection import DetectionJob
from workers.tracking.jobs import Budget, job_for
from workers.tracking.picture import GreyPyramid

TILE = (416, 320)  # at most, in the network's pixels
OVERLAP_PX = 32  # anything longer is whole in a coarser tile
COARSER = 2
COARSEST_PX = 100  # the longer side, at which a drone that fills the picture has a size that the network knows
SCAN_FLOOR = 0.2
SAVED_PIXELS = 0.8e6  # so that a slow camera gets as much searched as a fast one
THUMBNAIL_STEP = 4
LEAST_CHANGE = 6  # grey levels, in the thumbnail
REST_S = 4.0  # a tile in which nothing changes is still searched this often
HEARTBEAT_S = 0.5  # and the cheapest this often, which shows that the detector is alive


@dataclass(slots=True)
class _ScanTile:
    job: DetectionJob
    rest_s: float = REST_S
    searched_s: float = -math.inf
    compared_s: float = -math.inf
    thumbnail: np.ndarray | None = None

    @property
    def urgency(self) -> float:
        """A coarse tile covers more for its cost, and the near drones that it finds cross the picture sooner."""
        return self.job.region.w / self.job.size[0]

    def cut(self, grey: GreyPyramid) -> np.ndarray:
        region = self.job.region
        x, y, w, h = (int(length) // THUMBNAIL_STEP for length in (region.x, region.y, region.w, region.h))
        return grey.level(THUMBNAIL_STEP)[y : y + h + 1, x : x + w + 1]


class TileScanner:
    def __init__(self, size: Size) -> None:
        self.size = size
        self._tiles = [_ScanTile(job) for job in _cover(size)]
        self._tiles[0].rest_s = HEARTBEAT_S
        self._budget = Budget(SAVED_PIXELS)

    def jobs(self, grey: GreyPyramid, time_s: float, pixels_per_s: float, every_s: float) -> list[DetectionJob]:
        """The tiles that have waited longest, of those that are not plain and in which something has changed."""
        self._budget.earn(time_s, pixels_per_s)
        jobs = []
        for tile in sorted(self._tiles, key=lambda tile: (tile.searched_s - time_s) * tile.urgency):
            if not self._budget.affords():
                break
            waited_s = time_s - tile.searched_s
            interval_s = every_s / tile.urgency**0.5
            if waited_s < min(interval_s, tile.rest_s) or time_s - tile.compared_s < interval_s / 2:
                continue
            now = tile.cut(grey)
            unchanged = tile.thumbnail is not None and cv2.norm(now, tile.thumbnail, cv2.NORM_INF) < LEAST_CHANGE
            if waited_s < tile.rest_s and (unchanged or (tile.urgency < THUMBNAIL_STEP and _is_plain(now))):
                tile.compared_s = time_s
                continue
            self._budget.spend(math.prod(tile.job.size))
            tile.searched_s, tile.thumbnail = time_s, now.copy()
            jobs.append(tile.job)
        return jobs


def _is_plain(thumbnail: np.ndarray) -> bool:
    """Nothing in it stands out, as in clear sky or soft cloud."""
    return cv2.norm(thumbnail, cv2.blur(thumbnail, (7, 7)), cv2.NORM_INF) < LEAST_CHANGE


def _cover(size: Size) -> list[DetectionJob]:
    """Tiles at full resolution and at coarser ones for nearer drones: the coarsest first, then from the middle out."""
    jobs, step = [], 1
    while step == 1 or max(size) * COARSER / step > COARSEST_PX:
        across, down = (_spans(length, most * step, step) for length, most in zip(size, TILE, strict=True))
        jobs += [job_for("scan", Box(x, y, w, h), 1 / step, SCAN_FLOOR) for y, h in down for x, w in across]
        step *= COARSER
    middle = size[0] / 2, size[1] / 2
    return sorted(jobs, key=lambda job: (-job.region.w / job.size[0], math.dist(job.region.centre, middle)))


def _spans(length: int, most: int, step: int) -> list[tuple[int, int]]:
    """Starts and lengths of overlapping pieces, each a multiple of the networks' stride where there are several."""
    overlap, stride = OVERLAP_PX * step, 32 * step
    count = max(1, math.ceil((length - overlap) / (most - overlap)))
    if count == 1:
        return [(0, length)]
    piece = stride * math.ceil((length + (count - 1) * overlap) / count / stride)
    return [(2 * round(index * (length - piece) / (count - 1) / 2), piece) for index in range(count)]
