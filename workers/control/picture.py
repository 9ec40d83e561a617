"""Judges whether the video can be steered by."""

import math

import numpy as np

from workers.model.frame import Frames

STALE_S = 0.5
GLANCE_PERIOD_S = 0.2
FROZEN_S = 0.4
LEAST_CONTRAST = 4.0


class PictureWatch:
    """Video is useless when frames stop, and also when a relay goes on sending the last one that it had."""

    def __init__(self, frames: Frames | None) -> None:
        self.newest_s = -math.inf  # the newest frame that tracking has reported on
        self.frozen = False
        self._frames = frames
        self._glance: np.ndarray | None = None
        self._glanced_s = self._changed_s = -math.inf

    def stale(self, now_s: float) -> bool:
        return self.frozen or now_s - self.newest_s > STALE_S

    def see(self, number: int, time_s: float, turning: bool) -> None:
        """`turning` says that this frame was exposed while the camera was told to turn."""
        self.newest_s = time_s
        if not (turning or self.frozen):
            self._changed_s = time_s
        elif self._frames and time_s - self._glanced_s >= GLANCE_PERIOD_S and (frame := self._frames.get(number)):
            glance, self._glanced_s = frame.y[::8, ::8].copy(), time_s
            if self._glance is None or not np.array_equal(glance, self._glance) or glance.std() < LEAST_CONTRAST:
                self._changed_s = time_s
            self._glance, self.frozen = glance, time_s - self._changed_s >= FROZEN_S
