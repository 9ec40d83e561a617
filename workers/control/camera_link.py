"""Control's end of the driver: what is sent, and what the operator is told about the link."""

import math

from workers.control.estimation.motors import STILL
from workers.model.driver import Drive, Driver, DriverEvent, LinkState
from workers.model.messages.control import ControlAlive
from workers.model.messages.health import Notice, Tone
from workers.model.stage import Message

ALIVE_PERIOD_S = 0.08
CONNECTING_S = 3.0  # a link that is down for less than this at the start is no news
UNBOUNDED = "This camera keeps turning if its cable is pulled while it moves."


class CameraLink:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.state: LinkState | None = None
        self._first_up_s = math.inf
        self._wish = STILL
        self._told = ""
        self._tell_from_s = math.inf
        self._warned = driver.capabilities.bounded
        self._alive = ControlAlive(float("-inf"), False)

    @property
    def up(self) -> bool:
        return self.state is not None and self.state.up

    @property
    def confirmed(self) -> bool:
        return self.state is None or self.state.confirmed

    def age_s(self, now_s: float) -> float:
        """Since the link first came up; negative until then."""
        return now_s - self._first_up_s

    def stop(self, now_s: float) -> None:
        self.driver.stop(now_s)
        self._wish = STILL

    def send(self, drive: Drive, now_s: float, urgent: bool) -> list[DriverEvent]:
        """If `urgent`, coming to a halt jumps the queue. Automatic steering halts too often for that."""
        if urgent and self._wish.moving and not drive.moving:
            self.stop(now_s)
        elif drive.moving or self._wish.moving:
            self.driver.drive(drive, now_s)
        self._wish = drive
        events = self.driver.poll(now_s)
        for event in events:
            if isinstance(event, LinkState):
                self.state, self._first_up_s = event, min(self._first_up_s, now_s if event.up else math.inf)
        return events

    def news(self, moving: bool, now_s: float) -> list[Message]:
        """For the operator and for the guard."""
        outbox: list[Message] = []
        if self.up and not self._warned:
            outbox.append(Notice(now_s, Tone.INFO, UNBOUNDED))
            self._warned = True
        self._tell_from_s = min(self._tell_from_s, self._first_up_s, now_s + CONNECTING_S)
        if self.state and self.state.text != self._told and now_s >= self._tell_from_s:
            self._told = self.state.text
            if self._told:
                outbox.append(Notice(now_s, Tone.INFO, self._told))
        if moving != self._alive.moving or now_s - self._alive.time_s >= ALIVE_PERIOD_S:
            self._alive = ControlAlive(now_s, moving, self.driver.handover())
            outbox.append(self._alive)
        return outbox
