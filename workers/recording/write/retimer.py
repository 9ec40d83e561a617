"""Gives each frame its time in the session, and notices those that came late."""

from collections import deque
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import fmean

from workers.recording.format.records import Delayed

DRIFT_MS = 100
LEAST_STEP_MS = 2  # leaves room for a frame that turns out not to decode
LONGEST_STEP_MS = 5000  # a stamp that leaps further says nothing of the spacing
HOLD_UP_MS = 250
BUFFERED_MS = 15_000  # a relay may greet a new viewer with all since its last keyframe
RUSH_OVER_MS = 1000
MOST_RUSHED = 10_000


@dataclass(slots=True)
class _Rush:
    """The frames since a hold-up. They were only delayed if they come much faster than the camera makes them."""

    held_ms: float | None  # unknown at the start of a stream
    interval_ms: float
    times_ms: list[int] = field(default_factory=list)
    rushed: int = 1  # how many of them

    def add(self, t_ms: int, rushed: bool) -> None:
        self.times_ms.append(t_ms)
        if rushed:
            self.rushed = len(self.times_ms)

    @property
    def recovered_ms(self) -> float:
        return (self.rushed - 1) * self.interval_ms - (self.times_ms[self.rushed - 1] - self.times_ms[0])

    @property
    def over(self) -> bool:
        calm = self.times_ms[-1] - self.times_ms[self.rushed - 1] > RUSH_OVER_MS
        return calm or self.recovered_ms > (self.held_ms or BUFFERED_MS) + HOLD_UP_MS or self.rushed > MOST_RUSHED


class Retimer:
    """Takes frames in the order of showing. It keeps the camera's even spacing, but stays near the time of arrival.

    A camera's own stamps may jump, or be invented at 25 a second whatever the true rate. Arrivals alone would jitter.
    """

    def __init__(self, after_ms: int) -> None:
        self.latest_ms = after_ms
        self._stamp_ms: Fraction | None = None
        self._arrived_ms: int | None = None
        self._gaps_ms: deque[int] = deque(maxlen=60)
        self._slept_ms = 0.0
        self._rush: _Rush | None = None
        self._delays: list[Delayed] = []

    def restart(self) -> None:
        """What comes next is another stream."""
        self._end_rush()
        self._stamp_ms = self._arrived_ms = None
        self._gaps_ms.clear()

    def note_sleep(self, length_ms: float) -> None:
        """The station's own clock stands still while the laptop sleeps."""
        self._slept_ms += length_ms

    def take_delays(self) -> list[Delayed]:
        delays, self._delays = self._delays, []
        return delays

    def place(self, arrived_ms: int, stamp_ms: Fraction | None = None) -> int:
        step_ms = 0 if stamp_ms is None or self._stamp_ms is None else round(stamp_ms) - round(self._stamp_ms)
        step_ms = step_ms if 0 < step_ms <= LONGEST_STEP_MS else 0
        near_ms = max(arrived_ms - DRIFT_MS, min(self.latest_ms + step_ms, arrived_ms + DRIFT_MS))
        least_ms = 1 if self._arrived_ms is None else LEAST_STEP_MS
        t_ms = max(near_ms if step_ms else arrived_ms, self.latest_ms + least_ms)
        if self._arrived_ms is not None:
            self._watch(t_ms, arrived_ms, arrived_ms - self._arrived_ms, step_ms)
        self.latest_ms, self._arrived_ms, self._stamp_ms = t_ms, arrived_ms, stamp_ms
        return t_ms

    def _watch(self, t_ms: int, arrived_ms: int, gap_ms: int, step_ms: int) -> None:
        interval_ms = self._rush.interval_ms if self._rush else fmean(self._gaps_ms or [step_ms or gap_ms])
        held_ms, self._slept_ms = gap_ms + self._slept_ms - interval_ms, 0.0
        if held_ms > HOLD_UP_MS:
            self._end_rush()
            self._rush = _Rush(held_ms, interval_ms, [t_ms])
            return
        if not (self._rush or self._gaps_ms) and gap_ms < interval_ms / 3:
            self._rush = _Rush(None, interval_ms, [self.latest_ms])
        if rush := self._rush:
            rush.add(t_ms, rushed=gap_ms < interval_ms / 3 or t_ms > arrived_ms + DRIFT_MS)
            if not rush.over:
                return
            self._end_rush()
        self._gaps_ms.append(round(interval_ms) if rush else gap_ms)

    def _end_rush(self) -> None:
        rush, self._rush = self._rush, None
        if rush and rush.recovered_ms > HOLD_UP_MS:
            times_ms, held_ms = tuple(rush.times_ms[: rush.rushed]), round(rush.held_ms or rush.recovered_ms)
            self._delays.append(Delayed(times_ms[0], times_ms, round(rush.interval_ms, 2), held_ms))
