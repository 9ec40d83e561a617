"""Who controls a MAVLink gimbal, and when Evader may ask for it."""

import math

from pymavlink.dialects.v20 import common as mav

from workers.control.drivers.mavlink.wire import Node

_NOBODY = (0, 0)
_STATUS_S = 0.6  # a manager that has not said by then who is in control is taken to be free
_RESEND_S = 0.3
_TRIES = 4
_AFTER_DENIAL_S = 2.0


class Claim:
    """Evader asks for a free gimbal. It takes one from another station only if told to, and then only once."""

    def __init__(self, own: Node, takeover: bool, now_s: float, held: bool = False) -> None:
        self._own, self._takeover = own, takeover
        self._holder: Node | None = None
        self._held = held
        self._denied = False
        self._tries = 0
        self._ask_s = now_s + _STATUS_S

    @property
    def obstacle(self) -> str:
        if self._held:
            return ""
        if self._holder not in (None, _NOBODY, self._own):
            return "Station {}/{} controls the gimbal. To take it, add takeover=1 to the address.".format(*self._holder)
        return "The gimbal manager refuses control." if self._denied else "Asking for control of the gimbal."

    def hear_holder(self, holder: Node, now_s: float) -> None:
        if holder == self._holder:
            return
        self._holder, self._tries = holder, 0
        if holder == self._own:
            self._held, self._takeover, self._ask_s = True, False, math.inf
        elif holder == _NOBODY or self._takeover:
            self._ask_s = now_s
        else:
            self._held, self._ask_s = False, math.inf

    def hear_result(self, result: int, now_s: float) -> None:
        if not self._tries or result in (mav.MAV_RESULT_TEMPORARILY_REJECTED, mav.MAV_RESULT_IN_PROGRESS):
            return
        self._denied = result in (mav.MAV_RESULT_DENIED, mav.MAV_RESULT_FAILED)
        self._held, self._tries = not self._denied, 0
        self._ask_s = now_s + _AFTER_DENIAL_S if self._denied else math.inf

    def due(self, now_s: float) -> int | None:
        """The confirmation number with which to ask now, if it is time to."""
        if now_s < self._ask_s:
            return None
        self._tries += 1
        self._ask_s = now_s + _RESEND_S if self._tries < _TRIES else math.inf
        # A manager that acknowledges nothing is steered all the same.
        self._held = self._held or (self._tries > 1 and not self._denied)
        return self._tries - 1
