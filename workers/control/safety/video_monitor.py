"""Judges whether the video can be steered by."""

import math

import numpy as np

from workers.model.frame import Frames
from workers.model.messages.tracking import TrackingReport

STALE_S = 0.5
GLANCE_PERIOD_S = 0.06
FROZEN_S = 0.3
LEAST_CONTRAST = 4.0
CADENCE_FRAMES = 60
BELIEVED = 0.1  # of a frame's lateness, so that a slowing camera is kept up with


class Cadence:
    """A camera exposes at a steady rate, so a frame that arrives behind that rate was only held up on its way."""

    def __init__(self) -> None:
        self._number, self._arrived_s, self._due_s = 0, -math.inf, -math.inf
        self._period_s, self._counted = 0.0, 0

    def due_s(self, number: int, arrived_s: float) -> float:
        """When this frame would have arrived with no hold-up."""
        frames, gap_s = number - self._number, arrived_s - self._arrived_s
        expected_s = arrived_s
        if frames > 0 and gap_s < STALE_S:
            self._counted = min(self._counted + 1, CADENCE_FRAMES)
            self._period_s += (gap_s / frames - self._period_s) / self._counted
            expected_s = min(arrived_s, self._due_s + frames * self._period_s)
        # Frames behind a hold-up come in a rush. If they stay just as late, the camera has skipped one.
        late_s = arrived_s - expected_s
        skipped = late_s > self._period_s / 2 and late_s > self._arrived_s - self._due_s - self._period_s / 3 > 0
        self._number, self._arrived_s = number, arrived_s
        self._due_s = arrived_s if skipped else expected_s + BELIEVED * late_s
        return self._due_s


class VideoMonitor:
    """Video is useless when frames stop, and also when a relay goes on sending the last one that it had."""

    def __init__(self, frames: Frames | None) -> None:
        self.newest_s = -math.inf  # the newest frame that tracking has reported on
        self.frozen = False
        self._frames = frames
        self._glance: np.ndarray | None = None
        self._glanced_s = self._changed_s = -math.inf

    def accepts(self, report: TrackingReport) -> bool:
        """False for one that is older than the last, or of no picture."""
        return report.time_s >= self.newest_s and min(report.size) > 0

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
