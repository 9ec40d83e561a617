"""How tight the view may be: as tight as the measured error of prediction allows."""

import math
from collections import deque

from workers.control.estimation.target_state import TargetState
from workers.model.geometry import Bearing, Pose

WANTED_WIDTH = 0.21  # of the picture
DODGE_PER_S2 = 11.0  # a drone's acceleration, in its own widths
USUAL_S, RECENT_S = 3.0, 0.7
USUAL_MARGIN, RECENT_MARGIN, OFFSET_MARGIN = 2.8, 1.2, 1.2
FIRST_ERROR = 0.01  # of the view
SHAKEN_ERROR = 4.0  # of the object's size

Offset = tuple[float, float]


def offset_deg(pose: Pose, bearing: Bearing) -> Offset:
    """Right of and above the picture's centre."""
    seen = Bearing.of(*(pose.axes() @ bearing.vector).tolist())
    return seen.pan_deg, seen.tilt_deg


def fov_to_hold(across_deg: float, up_deg: float, aspect: float) -> float:
    """The view that reaches this far from its centre. `aspect` is height over width."""
    return 2 * max(across_deg, up_deg / aspect)


class Framing:
    """One for each object that is pointed at."""

    def __init__(self, fov_deg: float) -> None:
        self._forecasts: deque[tuple[float, Offset]] = deque(maxlen=300)
        self._usual = [0.0, 0.0]  # mean squares
        self._recent = [FIRST_ERROR * fov_deg] * 2  # fading peaks
        self._checked_s = self._first_s = -math.inf

    def expect(self, time_s: float, offset: Offset) -> None:
        """Where the object is thought to be in the picture that is being exposed now."""
        self._forecasts.append((time_s, offset))

    def check(self, exposed_s: float, offset: Offset) -> None:
        """Where it turned out to be."""
        forecasts = self._forecasts
        while len(forecasts) > 1 and forecasts[1][0] <= exposed_s:
            forecasts.popleft()
        if len(forecasts) < 2 or forecasts[0][0] > exposed_s or forecasts[1][0] - forecasts[0][0] > 0.3:
            return
        (start_s, start), (end_s, end) = forecasts[0], forecasts[1]
        if self._first_s == -math.inf:
            self._first_s = self._checked_s = exposed_s
        elapsed_s, self._checked_s = min(max(0.0, exposed_s - self._checked_s), 0.2), exposed_s
        for axis in (0, 1):
            expected = start[axis] + (end[axis] - start[axis]) * (exposed_s - start_s) / (end_s - start_s)
            error_deg = abs(offset[axis] - expected)
            self._recent[axis] = max(error_deg, self._recent[axis] * math.exp(-elapsed_s / RECENT_S))
            if exposed_s - self._first_s > 1.0:  # the errors of the first slew say nothing about the follow
                self._usual[axis] += (error_deg**2 - self._usual[axis]) * elapsed_s / USUAL_S

    def shake(self, target: TargetState) -> None:
        """The object is not being seen. What is seen next may be something else, so the view must close slowly."""
        self._recent = [max(each, SHAKEN_ERROR * target.size_deg) for each in self._recent]

    def fov_deg(self, target: TargetState, offset: Offset, blind_s: float, aspect: float, wanted_width: float) -> float:
        """`blind_s` is how long a manoeuvre goes unanswered."""
        dodge_deg = DODGE_PER_S2 * target.size_deg * blind_s**2 / 2
        across_deg, up_deg = (
            OFFSET_MARGIN * abs(offset[axis])
            + max(dodge_deg, USUAL_MARGIN * math.sqrt(self._usual[axis]), RECENT_MARGIN * self._recent[axis])
            for axis in (0, 1)
        )
        return max(target.size_deg / wanted_width, fov_to_hold(across_deg, up_deg, aspect))
