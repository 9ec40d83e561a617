"""Keeps the log small while no video is stored and nothing is in view."""

from collections import deque

from workers.recording.format.records import AnyRecord, Pointing

PULSE_MS = 5000


class IdleSamples:
    """Holds samples back for `keep_ms`, in case they turn out to be the lead-in of a sighting."""

    def __init__(self, keep_ms: int) -> None:
        self._keep_ms, self._pulse_ms = keep_ms, 0
        self._held: deque[AnyRecord] = deque()

    def hold(self, sample: AnyRecord) -> list[AnyRecord]:
        """Gives one back now and then, so that the log shows that the station ran."""
        while self._held and self._held[0].t_ms < sample.t_ms - self._keep_ms:
            self._held.popleft()
        if isinstance(sample, Pointing) and sample.t_ms >= self._pulse_ms:
            self._pulse_ms = sample.t_ms + PULSE_MS
            return [sample]
        self._held.append(sample)
        return []

    def release(self) -> list[AnyRecord]:
        held, self._held = self._held, deque()
        return list(held)
