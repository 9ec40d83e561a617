"""Steers the simulated head directly, for runs in one process."""

import math

from workers.model.driver import DRIVE_LIFE_S, Capabilities, Drive, DriverEvent, LinkState, Sent
from workers.simulation.head import Head

READING_PERIOD_S = 0.1
TELEMETRY_PERIOD_S = 0.02


class SimulatedDriver:
    def __init__(self, head: Head) -> None:
        self._head = head
        self._wish = self._sent = Drive()
        self._lapses_s = self._sent_s = self._read_s = self._telemetry_s = self._now_s = -math.inf
        self._events: list[DriverEvent] = [LinkState(True)]

    @property
    def capabilities(self) -> Capabilities:
        return self._head.capabilities

    def drive(self, drive: Drive, now_s: float) -> None:
        self._wish, self._lapses_s = drive, now_s + DRIVE_LIFE_S

    def stop(self, now_s: float) -> None:
        self._wish = Drive()

    def lock_focus(self, locked: bool) -> None:
        """The simulated lens is always in focus."""

    def poll(self, now_s: float) -> list[DriverEvent]:
        events, self._events, self._now_s = self._events, [], now_s
        wish = self._wish if now_s < self._lapses_s else Drive()
        if wish != self._sent and now_s - self._sent_s >= self.capabilities.command_interval_s:
            self._head.command(wish, now_s)
            self._sent, self._sent_s = wish, now_s
            events.append(Sent(now_s, wish))
        if self.capabilities.feedback and now_s - self._read_s > READING_PERIOD_S - 1e-6:
            self._read_s = now_s
            events.append(self._head.reading(now_s))
        if now_s - self._telemetry_s > TELEMETRY_PERIOD_S - 1e-6 and (carrier := self._head.carrier(now_s)):
            self._telemetry_s = now_s
            events.append(carrier)
        return events

    def handover(self) -> str:
        return ""

    def close(self) -> None:
        self._head.command(Drive(), self._now_s)
