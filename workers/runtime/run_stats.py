"""Counts how well a running station keeps up."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from workers.model.messages.control import ControlStatus
from workers.model.messages.tracking import TrackingReport
from workers.model.stage import Message


class RunStats:
    """Memory stays flat however long the run. Of several cameras, it counts the one that is named."""

    def __init__(self, camera: str | None = None) -> None:
        self._camera = camera
        self._frames = self._followed = 0
        self._first: TrackingReport | None = None
        self._last: TrackingReport | None = None
        self._latencies: Counter[float] = Counter()

    def add(self, messages: Iterable[Message]) -> None:
        for message in (each for each in messages if self._camera in (None, each.camera_name)):
            if isinstance(message, TrackingReport):
                self._first, self._last = self._first or message, message
                self._frames += 1
                self._followed += bool(message.target and message.target.observed)
            elif isinstance(message, ControlStatus) and message.frame_time_s is not None:
                self._latencies[round((message.time_s - message.frame_time_s) * 1000, 1)] += 1

    def _latency_ms(self, share: float) -> float | None:
        values = sorted(self._latencies)
        totals = accumulate(self._latencies[value] for value in values)
        needed = share * self._latencies.total()
        return next((value for value, total in zip(values, totals, strict=True) if total >= needed), None)

    def summary(self) -> dict[str, float | None]:
        first, last = self._first, self._last
        span_s, arrived = (last.time_s - first.time_s, last.frame - first.frame + 1) if first and last else (0.0, 0)
        return {
            "frames": self._frames,
            "fps": round((self._frames - 1) / span_s, 2) if span_s > 0 else 0.0,
            "dropped": arrived - self._frames,
            "followed_frames": self._followed,
            "latency_median_ms": self._latency_ms(0.5),
            "latency_p95_ms": self._latency_ms(0.95),
        }
