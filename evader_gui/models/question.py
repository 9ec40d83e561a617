"""Something that the operator is asked, under the picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Question:
    text: str
    answers: Mapping[str, Callable[[], object] | None]  # by button. The first is safe to press by mistake
    urgent: bool = True  # it takes the keyboard
