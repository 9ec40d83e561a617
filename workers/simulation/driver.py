"""Steers the simulated head directly, for runs in one process. It keeps to the same schedule as a real driver."""

import math

from workers.control.drivers.schedule import Schedule
from workers.model.driver import Drive, DriverEvent, LinkState, Sent
from workers.simulation.head import Head

READING_PERIOD_S = 0.1
TELEMETRY_PERIOD_S = 0.02
_ROUNDING_S = 1e-6


class SimulatedDriver:
    def __init__(self, head: Head) -> None:
        self.capabilities = head.capabilities
        self._head = head
        self._schedule = Schedule(head.capabilities)
        self._schedule.start_afresh()
        self._read_s = self._telemetry_s = -math.inf
        self._polled_s: float | None = None

    def drive(self, drive: Drive, now_s: float) -> None:
        self._schedule.wish(drive, now_s)

    def stop(self, now_s: float) -> None:
        self._schedule.stop(now_s)

    def lock_focus(self, locked: bool) -> None:
        """The simulated lens is always in focus."""

    def poll(self, now_s: float) -> list[DriverEvent]:
        events: list[DriverEvent] = [LinkState(True)] if self._polled_s is None else []
        self._polled_s = now_s
        while order := self._schedule.next_order(now_s):
            self._head.command(order.drive, now_s)
            events.append(Sent(now_s, order.drive))
        if self.capabilities.feedback and now_s - self._read_s > READING_PERIOD_S - _ROUNDING_S:
            self._read_s = now_s
            events.append(self._head.reading(now_s))
        if now_s - self._telemetry_s > TELEMETRY_PERIOD_S - _ROUNDING_S and (carrier := self._head.carrier(now_s)):
            self._telemetry_s = now_s
            events.append(carrier)
        return events

    def handover(self) -> str:
        return ""

    def close(self) -> None:
        if self._polled_s is not None:
            self._head.command(Drive(), self._polled_s)
