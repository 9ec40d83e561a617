"""What one frame showed, and how the camera stood when it was exposed."""

import math
from typing import NamedTuple

import numpy as np

from workers.control.estimation.mount import near
from workers.model.geometry import Box, Motion, Point, Pose, Size
from workers.model.messages.tracking import TrackingReport


class Observation(NamedTuple):
    """What one frame showed."""

    time_s: float  # its arrival
    size: Size
    motion: Motion | None
    box: Box | None  # of the object that is being pointed at

    @classmethod
    def of(cls, report: TrackingReport, number: int | None, time_s: float) -> Observation:
        """Leaves out a box or a motion that no picture could show, NaN included."""
        track, motion, (width, height) = report.find(number), report.motion, report.size
        box = track.box if track and track.observed and track.box.usable else None
        if box and (
            box.length > 2 * max(report.size) or not Box(0, 0, width, height).contains(box.centre, box.length / 2)
        ):
            box = None
        if motion and not (abs(motion.dx) < width and abs(motion.dy) < height and 0.3 < motion.scale < 3):
            motion = None
        return cls(time_s, report.size, motion, box)


class Exposure(NamedTuple):
    """The camera at the moment of a frame, with what is needed to say how each measurement depends on the state."""

    pose: Pose
    size: Size
    rates: np.ndarray  # in the world
    bends: np.ndarray  # what the doubt about the delay does to each position, beyond what the rates explain
    spread_slopes: np.ndarray

    def angle(self, axis: int) -> float:
        return self.pose.tilt_deg if axis else self.pose.pan_deg

    def angles_of(self, point: Point) -> tuple[float, float]:
        bearing = self.pose.bearing_of(point, self.size)
        return near(bearing.pan_deg, self.pose.pan_deg), bearing.tilt_deg

    def pixel_deg(self, axis: int) -> float:
        narrowing = 1.0 if axis else max(0.05, abs(math.cos(math.radians(self.pose.tilt_deg))))
        return self.pose.fov_deg / self.size[0] / narrowing
