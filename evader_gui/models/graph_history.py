"""The numbers behind the graphs."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from workers.model.messages.control import ControlStatus

SPAN_S = 30.0
STEP_S = 0.09


class GraphHistory:
    def __init__(self, statuses: Iterable[ControlStatus] = ()) -> None:
        self._rows: deque[tuple[float, float, float, float]] = deque(maxlen=math.ceil(SPAN_S / STEP_S))
        for status in statuses:
            self.add(status)

    def add(self, status: ControlStatus) -> None:
        if not self._rows or status.time_s - self._rows[-1][0] >= STEP_S:
            self._rows.append((status.time_s, *(status.error_deg or (math.nan, math.nan)), status.zoom or math.nan))

    def columns(self, now_s: float) -> np.ndarray:
        """Seconds from now, error to the right and up in degrees, and zoom. NaN is a gap."""
        rows = np.array(self._rows, float).reshape(-1, 4)
        rows[:, 0] -= now_s
        return rows[rows[:, 0] >= -SPAN_S].T


def round_range(values: np.ndarray, steps: tuple[float, ...]) -> float:
    """The least of `steps` that holds most of the values. An axis that seldom changes is cheap and easy to read."""
    sizes = np.abs(values[np.isfinite(values)])
    needed = float(np.percentile(sizes, 98)) if sizes.size else 0.0
    return next((step for step in steps if needed <= step), steps[-1])
