"""A camera's readings are claims. They are believed once they have been seen to change, until the picture says no."""

import math
from enum import Enum, auto

from workers.control.estimation.motion_log import MotionLog
from workers.control.estimation.motors import AXES, ZOOM

JITTER = (0.08, 0.08, 0.004)  # the most by which a reading that stands still may vary
CLEAR_MOVE = (2.0, 2.0, 0.1)  # told to go this far, an axis cannot honestly report no change
SEEN_MOVE = (1.0, 1.0, 0.12)  # in the picture
LEAP_DEG = 5.0
WIDE = 0.05
LATEST_S = 1.0  # some cameras refresh their readings only this often
WINDOWS_S = (0.5, 1.5, 3.5)


class Trust(Enum):
    UNPROVEN = auto()  # its first reading says where the axis is, and no other is used
    BELIEVED = auto()
    CONSTANT = auto()  # the axis moved and the reading did not
    ERRATIC = auto()  # the reading moved and the axis did not


class ReadingCheck:
    def __init__(self) -> None:
        self.trust = [Trust.UNPROVEN] * 3
        self.ever_believed = [False] * 3
        self._last: list[float | None] = [None] * 3  # while it is not believed, the value that it has to leave

    def believed(self, axis: int) -> bool:
        return self.trust[axis] is Trust.BELIEVED

    def heard(self, axis: int) -> bool:
        return self._last[axis] is not None

    def false(self, axis: int) -> bool:
        return self.trust[axis] in (Trust.CONSTANT, Trust.ERRATIC)

    def overrule(self, axis: int) -> None:
        self.trust[axis] = Trust.CONSTANT

    def hear(self, axis: int, value: float) -> None:
        last = self._last[axis]
        if last is None or self.believed(axis):
            self._last[axis] = value
        elif abs(value - last) > JITTER[axis] and self.trust[axis] is not Trust.ERRATIC:
            self.trust[axis], self.ever_believed[axis] = Trust.BELIEVED, True

    def judge(self, log: MotionLog, now_s: float) -> list[int]:
        """The axes whose readings have just been found false."""
        found = []
        for axis in AXES:
            if not self.false(axis) and (trust := self._contradiction(log, axis, now_s)):
                self.trust[axis] = trust
                found.append(axis)
        return found

    def _contradiction(self, log: MotionLog, axis: int, now_s: float) -> Trust | None:
        end_s = now_s - LATEST_S
        for start_s in (end_s - length_s for length_s in WINDOWS_S):
            if (reported := log.readings[axis].swing(start_s, now_s)) is None:
                break
            told, seen = log.told(axis, start_s, end_s), log.seen(axis, start_s, now_s)
            moved = seen is not None and seen > SEEN_MOVE[axis]
            if axis == ZOOM and not self.believed(axis):
                # Blank sky shows no zoom, nor does a lens that is wide already.
                moved |= log.readings[axis].last > WIDE if told < 0 else seen is None
            if reported <= JITTER[axis] and abs(told) > CLEAR_MOVE[axis] and moved:
                return Trust.CONSTANT
            if axis != ZOOM and seen is not None and seen < SEEN_MOVE[axis] and self._leapt(log, axis, start_s, end_s):
                return Trust.ERRATIC
        return None

    @staticmethod
    def _leapt(log: MotionLog, axis: int, start_s: float, end_s: float) -> bool:
        """With no command to explain it, and not merely across the pan seam."""
        change_deg = math.remainder(log.readings[axis].change(start_s, end_s) or 0.0, 360.0)
        return abs(change_deg) > LEAP_DEG and log.idle_since(start_s - LATEST_S)
