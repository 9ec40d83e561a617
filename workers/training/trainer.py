"""The loop that learns, with its schedule and its checkpoints."""

import math
import pickle
import time
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from workers.model.errors import BadInput
from workers.training.course import Course, Reporter
from workers.training.optimiser import Learner

CHECKPOINT_VERSION = 1
CHECKPOINT_EVERY_S = 60
# Each size of crop has statistics of its own, and the export has only one set. So the end is learned with that set.
STATISTICS_UNTIL = 0.6
REPORTS = 10

Batch = tuple[np.ndarray, np.ndarray]  # pictures as NHWC, and their labels


class Lessons(Protocol):
    def batch(self, step: int) -> Batch: ...

    def note_mistakes(self, logits: np.ndarray) -> None:
        """What a network made of the last batch's background."""


@dataclass
class Progress:
    steps: int = 0
    learned_s: float = 0.0
    losses: dict[str, list[float]] = field(default_factory=dict)  # each network's mean over each tenth of the run

    def share_of(self, course: Course) -> float:
        return self.steps / course.steps if course.steps else self.learned_s / 60 / course.minutes


def pick_device(name: str) -> torch.device:
    try:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = (accelerator or torch.device("cpu")) if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).item()
    except RuntimeError, AssertionError, ImportError:
        raise BadInput(f"This installation of torch has no device {name!r}.") from None
    return device


def tensors(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    pictures, labels = (torch.from_numpy(array).to(device) for array in batch)
    return pictures.permute(0, 3, 1, 2).float(), labels


def _rate_share(steps: int, done: float) -> float:
    """Rise quickly, hold, then fall steadily to almost nothing."""
    return max(0.01, min(1, max((steps + 1) / 60, done * 10), (1 - done) / 0.7))


def read_checkpoint(course: Course) -> dict:
    try:
        saved = torch.load(course.checkpoint, map_location="cpu", weights_only=True)
        version, roles = saved["version"], list(saved["learners"])
    except FileNotFoundError:
        raise BadInput(f"There is no interrupted run in {course.out} to resume.") from None
    except OSError, RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError:
        raise BadInput(f"{course.checkpoint} is damaged: delete it to start again.") from None
    if version > CHECKPOINT_VERSION:
        raise BadInput(f"{course.checkpoint} was written by a newer Evader.")
    if set(roles) != set(course.roles):
        raise BadInput(f"The interrupted run trained {' and '.join(roles)}: give --network for just those.")
    return saved


class Trainer:
    """Teaches several networks from the same batches, each at its own peak rate."""

    def __init__(self, learners: dict[str, Learner], rates: dict[str, float], course: Course, saved: dict | None):
        self._learners, self._rates, self._course = learners, rates, course
        self.progress = Progress(**saved["progress"]) if saved else Progress()
        for role, state in saved["learners"].items() if saved else ():
            learners[role].restore(state)

    def run(self, sampler: Lessons, device: torch.device, reporter: Reporter) -> None:
        progress, course = self.progress, self._course
        recent: dict[str, list[float]] = {role: [] for role in self._learners}
        saved_s = time.monotonic()
        try:
            while (done := progress.share_of(course)) < 1:
                for role, loss in self._step(sampler, device, done).items():
                    recent[role].append(loss)
                reporter.progress("Learning", progress.share_of(course))
                if int(progress.share_of(course) * REPORTS) > int(done * REPORTS):
                    reporter.say(self._sum_up(recent))
                if time.monotonic() - saved_s > CHECKPOINT_EVERY_S:
                    self._save()
                    saved_s = time.monotonic()
        except KeyboardInterrupt:
            self._save()
            raise
        self._save()

    def _step(self, sampler: Lessons, device: torch.device, done: float) -> dict[str, float]:
        began_s, losses = time.monotonic(), {}
        pictures, labels = tensors(sampler.batch(self.progress.steps), device)
        for role, learner in self._learners.items():
            if done > STATISTICS_UNTIL:
                learner.fix_statistics()
            rate = self._rates[role] * _rate_share(self.progress.steps, done)
            losses[role], background = learner.step(pictures, labels, rate)
            if not math.isfinite(losses[role]):
                raise BadInput(f"Training {role} became unstable: try a lower --rate.")
            sampler.note_mistakes(background.cpu().numpy())
        self.progress.steps += 1
        self.progress.learned_s += min(time.monotonic() - began_s, 60)  # a laptop may have slept
        return losses

    def _sum_up(self, recent: dict[str, list[float]]) -> str:
        for role, losses in recent.items():
            self.progress.losses.setdefault(role, []).append(round(fmean(losses), 4))
            losses.clear()
        latest = ", ".join(f"{role} {means[-1]:.3f}" for role, means in self.progress.losses.items())
        return f"{min(self.progress.share_of(self._course), 1):4.0%}  step {self.progress.steps}  loss: {latest}"

    def _save(self) -> None:
        learners = {role: learner.state() for role, learner in self._learners.items()}
        unfinished = self._course.checkpoint.with_suffix(".part")
        with unfinished.open("wb") as file:
            torch.save({"version": CHECKPOINT_VERSION, "progress": asdict(self.progress), "learners": learners}, file)
        unfinished.replace(self._course.checkpoint)
