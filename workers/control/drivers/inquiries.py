"""Asking a camera where it points: one question at a time, and when each answer was true."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

_TURN_S = 0.1  # how long an unanswered question holds up the others
_LOST_S = 0.7
_MISSES = 3
_UNSUPPORTED_S = 2.0
_HALF_POLL_S = 0.005


@dataclass(slots=True)
class _Inquiry:
    period_s: float
    asked_s: float = -math.inf
    open: bool = False
    misses: int = 0

    @property
    def due_s(self) -> float:
        if self.misses >= _MISSES:
            return self.asked_s + _UNSUPPORTED_S
        return self.asked_s + (_LOST_S if self.open else self.period_s)


class Inquiries[Kind]:
    """Nothing ties an answer to its question, so a question is not put again while its answer may yet come."""

    def __init__(self, periods_s: Mapping[Kind, float]) -> None:
        self._questions = {kind: _Inquiry(period_s) for kind, period_s in periods_s.items()}

    def awaiting(self, now_s: float) -> bool:
        """Whether an answer is expected at any moment."""
        questions = self._questions.values()
        return any(each.open and not each.misses and now_s - each.asked_s < _TURN_S for each in questions)

    def due(self, now_s: float, late_s: float = 0.0) -> Kind | None:
        """The question that has waited longest, if it is at least this late."""
        kind, question = min(self._questions.items(), key=lambda item: item[1].due_s)
        return kind if now_s + 1e-6 >= question.due_s + late_s and not self.awaiting(now_s) else None

    def asked(self, kind: Kind, time_s: float) -> None:
        question = self._questions[kind]
        question.misses += question.open
        question.asked_s, question.open = time_s, True

    def refused(self) -> None:
        """The camera does not know the question that was put last."""
        question = max(self._questions.values(), key=lambda each: each.asked_s)
        if question.open:
            question.open = False
            question.misses += 1

    def answered(self, kind: Kind, now_s: float, looked_s: float, reply_s: float = 0.0) -> float | None:
        """When the answer was true, or None for one that nobody asked for. It took `reply_s` on a serial line."""
        question = self._questions[kind]
        if not question.open:
            return None
        question.open, question.misses = False, 0
        # It came after the last look, and probably soon after: a late poll says nothing of the camera.
        came_s = min(now_s, max(looked_s, question.asked_s) + _HALF_POLL_S)
        return min(now_s, (question.asked_s + max(question.asked_s, came_s - reply_s)) / 2)
