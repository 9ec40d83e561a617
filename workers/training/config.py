"""What a training run is asked to do, and how it talks back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

VERDICT = "verdict"  # it is chosen as a network is, but is a table of weights


@dataclass(frozen=True)
class TrainingConfig:
    out: Path
    roles: tuple[str, ...] = ("scan", "verify")
    minutes: float = 10
    steps: int | None = None  # replaces `minutes`, and makes the run repeatable
    model: Path | None = None
    fresh: bool = False
    resume: bool = False
    rate: float | None = None
    device: str = "auto"
    threads: int | None = None
    seed: int = 0

    @property
    def checkpoint(self) -> Path:
        return self.out / "checkpoint.pt"

    def result(self, role: str) -> Path:
        return self.out / (f"{role}.json" if role == VERDICT else f"{role}.onnx")


@dataclass(frozen=True)
class TrainingReporter:
    say: Callable[[str], None]
    complain: Callable[[object], None]
    progress: Callable[[str, float], None]  # what is being done, and how much of it from 0 to 1
