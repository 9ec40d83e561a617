"""What the planner asks of the controller, and what it hears back."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from workers.control.estimation.target_state import TargetState
from workers.control.safety.limits import LimitReason
from workers.model.geometry import Box, Size

SLEW_DPS = 70.0
WIDEST_DEG = 179.0


@dataclass(frozen=True, slots=True)
class Goal:
    path: TargetState | None = None  # None: do not turn
    fov_deg: float | None = None  # None: leave the zoom
    top_dps: float = SLEW_DPS  # at which an error is closed
    steady_s: float = math.inf  # for how long the path keeps its speed
    long_way_from_s: float = -math.inf  # before this, do not set off the long way round an end stop
    widen: bool = False  # start a push to the wide stop


class PixelGoal(NamedTuple):
    """For the paper's controller."""

    box: Box | None
    size: Size


class Progress(NamedTuple):
    limit: LimitReason = LimitReason.NONE
    remaining_deg: float = 0.0  # to the nearest direction that the limits allow
    arrived: bool = False
