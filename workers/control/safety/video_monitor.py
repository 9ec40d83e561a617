"""Judges whether the video can be steered by."""

import math

import cv2
import numpy as np

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box
from workers.model.messages.tracking import TrackingReport

STALE_S = 0.5
MOVING_FRAMES = 4
FRAME_S = 0.1
LARGEST_PATCH_PX = 256
NOISE_PEAK = 8.0  # times its median
LEAST_CHANGE = 0.35  # of the target's contrast: noise above this could hide a move
LEAST_CONTRAST = 4.0
CADENCE_FRAMES = 60
HOLD_UP_LIFE_S = 4.0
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
    """Video is useless when frames stop, and also when a relay or a shutter repeats the last one that it had."""

    def __init__(self, frames: Frames | None) -> None:
        self.frozen = False  # the repeats have gone on for nearly as long as makes video stale
        self.hold_up_s = 0.0  # the longest recent wait for a report, beyond the usual: the laptop or network is busy
        self._frames = frames
        self._reported_s = self._fresh_s = -math.inf
        self._glance: _Glance | None = None  # at the last frame that was new
        self._changes = 0  # frames in a row that were new

    def accepts(self, report: TrackingReport) -> bool:
        """False for one that is older than the last, or of no picture."""
        return report.time_s >= self._reported_s and min(report.size) > 0

    def stale(self, now_s: float) -> bool:
        return now_s - self._fresh_s > STALE_S

    @property
    def repeating(self) -> bool:
        return self._reported_s > self._fresh_s

    def note_frame(self, time_s: float) -> None:
        """For whatever reads the frames itself, and needs no report on them."""
        self._fresh_s = max(self._fresh_s, time_s)

    def see(self, report: TrackingReport, box: Box | None = None, steered: bool = False, turning: bool = False) -> bool:
        """Whether the picture is the same as the last. It is looked at only if the camera has lately been `steered`.

        Motors cannot stop dead, so while they are `turning` it is a repeat if it moved until now, or is exact.
        """
        frame = self._frames.get(report.frame) if self._frames and (steered or self.frozen) else None
        copy = bool(frame and self._glance and self._glance.equals(frame))
        same = copy or bool(frame and self._glance and self._glance.matches(frame))
        repeat = same and turning and (copy or self._changes >= MOVING_FRAMES)
        if (gap_s := report.time_s - self._reported_s) < math.inf:
            self.hold_up_s = max(min(gap_s, STALE_S) - FRAME_S, self.hold_up_s * math.exp(-gap_s / HOLD_UP_LIFE_S))
        self._reported_s = report.time_s
        self.frozen = same and (self.frozen or (repeat and self.stale(report.time_s + FRAME_S)))
        if self.frozen or not repeat:
            self.note_frame(report.time_s)
            self._changes = self._changes + 1 if frame and not same else 0
        if not same:
            self._glance = _Glance(frame, box) if frame else None
        return same


class _Glance:
    """A sample of the whole picture, and the target with its surroundings, which no clock in a corner can change."""

    def __init__(self, frame: Frame, box: Box | None) -> None:
        self._sample, self._box = frame.y[::8, ::8].copy(), box
        self._patch = _patch(frame, box) if box else None

    def equals(self, frame: Frame) -> bool:
        return np.array_equal(frame.y[::8, ::8], self._sample) and bool(self._sample.std() >= LEAST_CONTRAST)

    def matches(self, frame: Frame) -> bool:
        """Within the noise. False if it cannot tell, as with a faint target."""
        if self._box is None or self._patch is None:
            return False
        change = np.abs(_patch(frame, self._box) - self._patch)
        return bool(change.max() <= NOISE_PEAK * np.median(change) + 1 < LEAST_CHANGE * np.ptp(self._patch))


def _patch(frame: Frame, box: Box) -> np.ndarray:
    side = round(min(1.5 * box.length + 16, LARGEST_PATCH_PX))
    return cv2.blur(cv2.getRectSubPix(frame.y, (side, side), box.centre, patchType=cv2.CV_32F), (3, 3))
