"""The driver of every real camera: it connects for ever, judges the link, and keeps to the schedule."""

import contextlib
import math
import time
from collections.abc import Callable
from concurrent.futures import Future

from workers.control.drivers.connection import Connection, LinkFault, Miss, Obeyed
from workers.control.drivers.schedule import Schedule
from workers.model.background import in_background
from workers.model.driver import Capabilities, Drive, DriverEvent, LinkState, Sent

_RETRY_S = 0.04
_LONGEST_RETRY_S = 1.0
_FIRST_ANSWER_S = 0.5
_UNCONFIRMED_STOP_S = 2.0
_SETTLING_S = 2.0
_STALL_S = 0.3
_CLOSING_S = 0.6
_UNCONFIRMED = "The camera has not answered, so commands go unconfirmed."


class WireDriver:
    """A `Driver` over any `Connection`. Only connecting has a thread; all else happens in `poll`."""

    def __init__(
        self, connect: Callable[[str], Connection], capabilities: Capabilities, schedule: Schedule, handover: str
    ) -> None:
        self.capabilities = capabilities
        self._connect, self._schedule, self._handover = connect, schedule, handover
        self._connection: Connection | None = None
        self._attempt: Future[Connection] | None = in_background(lambda: self._connect(self._handover))
        self._state: LinkState | None = None
        self._talkative = False
        self._focus_locked: bool | None = None
        self._retry_gap_s = _RETRY_S
        self._retry_s = self._polled_s = self._listening_s = self._sent_s = -math.inf

    def drive(self, drive: Drive, now_s: float) -> None:
        if self._up:
            self._schedule.wish(drive, now_s)

    def stop(self, now_s: float) -> None:
        self._schedule.stop(now_s)

    def lock_focus(self, locked: bool) -> None:
        self._focus_locked = locked
        if self._connection:
            self._connection.lock_focus(locked)

    def handover(self) -> str:
        return self._handover

    def poll(self, now_s: float) -> list[DriverEvent]:
        events: list[DriverEvent] = []
        try:
            if connection := self._connection or self._connected(now_s):
                self._listen(connection, now_s, events)
                self._enter(self._judge(connection, now_s), events)
                self._speak(connection, now_s, events)
        except (OSError, LinkFault) as fault:
            self._hang_up()
            self._retry_s = now_s + max(self._retry_gap_s, getattr(fault, "wait_s", 0.0))
            self._retry_gap_s = min(1.15 * self._retry_gap_s, _LONGEST_RETRY_S)
            self._enter(LinkState(False, _explain(fault)), events)
        self._polled_s = now_s
        return events

    def close(self) -> None:
        # A broken link is worth a last try only if the camera may still be moving.
        if self._schedule.told.moving or (self._connection and not self._connection.obstacle):
            started_s, clock_s = time.monotonic(), self._polled_s
            self._schedule.start_afresh()
            self._retry_s, self._retry_gap_s = -math.inf, _RETRY_S
            while not self._schedule.settled and (elapsed_s := time.monotonic() - started_s) < _CLOSING_S:
                self.poll(clock_s + elapsed_s)
                time.sleep(0.005)
        if self._connection:
            with contextlib.suppress(OSError, LinkFault):
                self._connection.release()
        self.abandon()

    def abandon(self) -> None:
        """Let go at once and send no stop, because another driver is steering."""
        self._hang_up()
        if self._attempt:
            self._attempt.add_done_callback(_discard)
        self._attempt, self._retry_s = None, math.inf

    @property
    def _up(self) -> bool:
        return self._state is not None and self._state.up

    def _connected(self, now_s: float) -> Connection | None:
        if self._attempt is None and now_s >= self._retry_s:
            self._attempt = in_background(lambda: self._connect(self._handover))
        if self._attempt is None or not self._attempt.done():
            return None
        attempt, self._attempt = self._attempt, None
        self._connection = attempt.result()
        self._listening_s = now_s
        self._schedule.start_afresh()
        if self._focus_locked is not None:
            self._connection.lock_focus(self._focus_locked)
        return self._connection

    def _listen(self, connection: Connection, now_s: float, events: list[DriverEvent]) -> None:
        if now_s - self._polled_s > _STALL_S:
            # Nothing was asked meanwhile, so silence proves nothing; and the guard may have stopped the camera.
            self._listening_s = now_s
            if self._schedule.told.moving:
                self._repeat_all(connection, now_s)
        for heard in connection.receive(now_s, self._polled_s):
            if isinstance(heard, Obeyed):
                self._schedule.obeyed(heard.order)
            elif not isinstance(heard, Miss):
                events.append(heard)
            elif heard.refused:
                self._schedule.refused(heard.order, now_s)
                events.append(Sent(max(now_s, self._sent_s), self._schedule.told))
            else:
                self._schedule.repeat(heard.order.channel, now_s)
        self._talkative |= connection.talkative
        self._handover = connection.handover

    def _judge(self, connection: Connection, now_s: float) -> LinkState | None:
        """None while it is too early to say."""
        answered = connection.heard_s > -math.inf
        quiet_s = now_s - max(connection.heard_s, self._listening_s)
        if self._talkative and quiet_s > connection.SILENCE_S:
            raise LinkFault("The camera has stopped answering.")
        if connection.obstacle:
            settling = not self._up and now_s - self._listening_s < _SETTLING_S
            known_gone = self._talkative and not answered  # which has been said already
            return None if settling or known_gone else LinkState(False, connection.obstacle)
        if answered:
            self._retry_gap_s = _RETRY_S
            return LinkState(True, stream=connection.stream)
        if not self._talkative and quiet_s >= _FIRST_ANSWER_S:
            return LinkState(True, _UNCONFIRMED, confirmed=False)
        return None

    def _enter(self, state: LinkState | None, events: list[DriverEvent]) -> None:
        if state is None or state == self._state:
            return
        if self._state is not None and (state.up, state.confirmed) != (self._state.up, self._state.confirmed):
            self._schedule.start_afresh()  # every stop so far may have gone nowhere
        self._state = state
        events.append(state)

    def _speak(self, connection: Connection, now_s: float, events: list[DriverEvent]) -> None:
        if not self._talkative and now_s - self._sent_s > _UNCONFIRMED_STOP_S:
            self._repeat_all(connection, now_s)  # a cut cable would go unnoticed, and with it every stop so far
        # A gimbal that is another station's gets no order, beyond the stop of what Evader set moving.
        while not connection.obstacle or self._schedule.told.moving:
            if (order := self._schedule.next_order(now_s, connection.ready(now_s))) is None:
                break
            self._sent_s = max(self._sent_s, connection.send(order, now_s))
            events.append(Sent(self._sent_s, order.drive))
        connection.tend(now_s)

    def _repeat_all(self, connection: Connection, now_s: float) -> None:
        for channel in connection.CHANNELS:
            self._schedule.repeat(channel, now_s)

    def _hang_up(self) -> None:
        if self._connection:
            _close(self._connection)
        self._connection = None


def _close(connection: Connection) -> None:
    with contextlib.suppress(OSError, LinkFault):
        connection.close()


def _discard(attempt: Future[Connection]) -> None:
    if attempt.exception() is None:
        _close(attempt.result())


def _explain(fault: OSError | LinkFault) -> str:
    if isinstance(fault, LinkFault):
        return str(fault)
    return f"The camera cannot be reached: {fault.strerror or fault}."
