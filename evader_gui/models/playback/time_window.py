"""The stretch of a session that its timeline shows."""

import math

from workers.model.geometry import clamp
from workers.recording.read.timeline import Span

SHORTEST_S = 1.0
TICKS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


class TimeWindow:
    def __init__(self) -> None:
        self._part: Span | None = None  # None: the whole, however long that grows
        self._position_s = math.nan

    def within(self, whole: Span) -> Span:
        return self._part or Span(whole.start_s, max(whole.end_s, whole.start_s + 1e-3))

    def zoom(self, factor: float, about_s: float, whole: Span) -> None:
        """That moment stays where it is on the screen."""
        shown = self.within(whole)
        length_s = max(SHORTEST_S, shown.length_s / factor)
        share = clamp((about_s - shown.start_s) / shown.length_s, 0.0, 1.0)
        self._place(about_s - share * length_s, length_s, whole)

    def follow(self, position_s: float, whole: Span) -> None:
        """Turn the page when the position moves off it."""
        moved, self._position_s = position_s != self._position_s, position_s
        if moved and self._part and not self._part.holds(position_s):
            lead = 0.1 if position_s > self._part.end_s else 0.9
            self._place(position_s - lead * self._part.length_s, self._part.length_s, whole)

    def _place(self, start_s: float, length_s: float, whole: Span) -> None:
        start_s = max(whole.start_s, min(start_s, whole.end_s - length_s))
        self._part = Span(start_s, start_s + length_s) if length_s < whole.length_s else None


def ticks(shown: Span, offset_s: float, most: int) -> tuple[float, list[float]]:
    """The step, and the moments at which a clock that is `offset_s` ahead shows a round time."""
    step_s = next((step for step in TICKS_S if shown.length_s / step <= most), TICKS_S[-1])
    first, last = math.ceil((shown.start_s + offset_s) / step_s), math.floor((shown.end_s + offset_s) / step_s)
    return step_s, [index * step_s - offset_s for index in range(first, last + 1)]
