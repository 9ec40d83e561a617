"""What U takes back."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from workers.model.errors import BadInput

OFFERED_S = 60.0
MOST_KEPT = 50


class UndoStep(NamedTuple):
    act: Callable[[], object]
    made_s: float
    lasts_s: float


class UndoStack:
    def __init__(self) -> None:
        self._steps: deque[UndoStep] = deque(maxlen=MOST_KEPT)

    def add(self, act: Callable[[], object], now_s: float, lasts_s: float = math.inf) -> None:
        """Give a setting only a while, or a stray U hours later would change it."""
        self._steps.append(UndoStep(act, now_s, lasts_s))

    def is_fresh(self, now_s: float) -> bool:
        return bool(self._steps) and now_s - self._steps[-1].made_s < OFFERED_S

    def undo(self, now_s: float) -> None:
        while self._steps:
            if now_s - (step := self._steps.pop()).made_s < step.lasts_s:
                step.act()
                return
        raise BadInput("There is nothing to undo.")
