"""One measured value, with its goal."""

import math
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str = ""
    least: float = -math.inf
    most: float = math.inf

    @property
    def met(self) -> bool:
        return self.least <= self.value <= self.most

    def __str__(self) -> str:
        bounds = (("at least", self.least), ("at most", self.most))
        goal = " and ".join(f"{word} {_short(bound)}" for word, bound in bounds if math.isfinite(bound))
        verdict = f"  ({'met' if self.met else 'MISSED'}: {goal})" if goal else ""
        return f"{self.name:<54}  {_short(self.value):>9} {self.unit}{verdict}"


def _short(number: float) -> str:
    return f"{number:.0f}" if abs(number) >= 1000 else f"{number:.4g}"
