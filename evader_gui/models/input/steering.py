"""Turns held keys, the wheel and sticks into Steer commands."""

import math
from collections.abc import Sequence

from evader_gui.models.input.actions import Axes
from workers.model.geometry import clamp
from workers.model.messages.operator import STEER_LIFE_S, Steer

RENEW_S = STEER_LIFE_S / 4
WHEEL_NOTCH_S = 0.15
WHEEL_MOST_S = 0.6  # so that a spun wheel does not zoom on long after it has stopped
DEAD_ZONE = 0.15
REST_S = 0.2  # a pad may read zero for a moment before its first true report
STILL = Steer()


class SteeringInput:
    """Keys, buttons, wheel and gamepad add up. Each is a named input, which lets go by itself."""

    def __init__(self) -> None:
        self._hands: dict[str, Axes] = {}
        self._wheel, self._wheel_until_s = 0.0, -math.inf
        self._sent, self._sent_s = STILL, -math.inf

    def hold(self, hand: str, axes: Axes) -> None:
        self._hands[hand] = axes

    def release(self, hand: str) -> None:
        self._hands.pop(hand, None)

    def release_all(self) -> None:
        self._hands.clear()
        self._wheel_until_s = -math.inf

    def turn_wheel(self, notches: float, now_s: float) -> None:
        direction = math.copysign(1.0, notches)
        from_s = max(now_s, self._wheel_until_s) if direction == self._wheel else now_s
        self._wheel = direction
        self._wheel_until_s = min(from_s + abs(notches) * WHEEL_NOTCH_S, now_s + WHEEL_MOST_S)

    def due(self, now_s: float) -> Steer | None:
        """The command to send now, if it has changed or would soon lapse."""
        wheel = (0.0, 0.0, self._wheel if now_s < self._wheel_until_s else 0.0)
        wish = Steer(*(clamp(sum(axis), -1.0, 1.0) for axis in zip(wheel, *self._hands.values(), strict=True)))
        if wish == self._sent and (wish == STILL or now_s - self._sent_s < RENEW_S):
            return None
        self._sent, self._sent_s = wish, now_s
        return wish


class Stick:
    """One gamepad's axes. They count for nothing until they have been seen at rest."""

    def __init__(self) -> None:
        self.distrust()

    def distrust(self) -> None:
        self._resting_since_s: list[float | None] = [None] * 3
        self._trusted = [False] * 3

    def read(self, raw: Sequence[float], now_s: float) -> Axes:
        for axis, value in enumerate(raw):
            since_s = self._resting_since_s[axis]
            if abs(value) > DEAD_ZONE:
                self._resting_since_s[axis] = None
            elif since_s is None:
                self._resting_since_s[axis] = now_s
            elif now_s - since_s >= REST_S:
                self._trusted[axis] = True
        # The third axis may be a throttle that never centres, and must not lock the other two out.
        if not all(self._trusted[:2]):
            return 0.0, 0.0, 0.0
        return _curve(raw[0]), _curve(raw[1]), _curve(raw[2]) if self._trusted[2] else 0.0


def _curve(value: float) -> float:
    """Fine near the centre, and full at the edge."""
    share = max(0.0, abs(value) - DEAD_ZONE) / (1 - DEAD_ZONE)
    return math.copysign(round(share**1.5, 2), value) + 0.0
