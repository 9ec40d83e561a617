"""Stops the camera when control cannot: after it has died or stalled, or when the whole station goes."""

import math
import time
from collections.abc import Sequence

from workers.control.drivers.base import WireDriver
from workers.control.drivers.registry import check_address, open_driver
from workers.model.driver import LinkState
from workers.model.messages.control import ControlAlive
from workers.model.messages.health import Notice, Tone
from workers.model.stage import Message

SILENCE_S = 0.35
_STOP_REPEATS_S = 0.3  # control's own stop may be lost until it has been repeated
_HOLD_S = 0.25
_CLOSING_S = 1.2


class GuardStage:
    """It leaves the camera alone while control runs, since many cameras serve one client. Step it at 50 Hz or more."""

    def __init__(self, ptz: str) -> None:
        check_address(ptz)  # loads the protocol's code now, not when every moment counts
        self._ptz = ptz
        self._handover = ""
        self._heard_s = self._moved_s = self._now_s = -math.inf
        self._may_be_moving = False
        self._driver: WireDriver | None = None
        self._reached_s = math.inf

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        self._now_s = now_s
        for message in inbox:
            if isinstance(message, ControlAlive):
                self._on_alive(message, now_s)
        if self._may_be_moving and now_s - self._heard_s > SILENCE_S and self._rescue(now_s):
            self._let_go()
            return [Notice(now_s, Tone.INFO, "Evader's steering stopped responding, so the camera was stopped.")]
        return []

    def close(self) -> None:
        started_s = time.monotonic()
        while self._may_be_moving and (elapsed_s := time.monotonic() - started_s) < _CLOSING_S:
            self._rescue(self._now_s + elapsed_s)
            time.sleep(0.005)
        if self._driver:
            self._driver.close()

    def _on_alive(self, alive: ControlAlive, now_s: float) -> None:
        self._heard_s, self._handover = now_s, alive.handover or self._handover
        if alive.moving or self._driver:
            self._moved_s = now_s
        self._may_be_moving = now_s - self._moved_s < _STOP_REPEATS_S
        self._let_go()

    def _rescue(self, now_s: float) -> bool:
        """True once the camera has answered and been stopped, which a driver does as soon as it connects.

        One that never answers may be out of reach, so it goes on getting stops until control is back.
        """
        self._driver = self._driver or open_driver(self._ptz, self._handover)
        for event in self._driver.poll(now_s):
            if isinstance(event, LinkState):
                self._reached_s = min(self._reached_s, now_s) if event.up and event.confirmed else math.inf
        self._may_be_moving = now_s - self._reached_s < _HOLD_S
        return not self._may_be_moving

    def _let_go(self) -> None:
        if self._driver:
            self._driver.abandon()
        self._driver, self._reached_s = None, math.inf
