"""The loop that learns, with its schedule and its checkpoints."""

import math
import pickle
import time
from dataclasses import asdict, dataclass, field
from statistics import fmean

import torch

from workers.model.errors import BadInput
from workers.training.config import TrainingConfig, TrainingReporter
from workers.training.optimiser import Learner
from workers.training.samplers.feed import Feed

CHECKPOINT_VERSION = 1
CHECKPOINT_EVERY_S = 60
# Each size of crop has statistics of its own, and the export has only one set. So the end is learned with that set.
STATISTICS_UNTIL = 0.6
REPORTS = 10


@dataclass
class TrainingProgress:
    steps: int = 0
    learned_s: float = 0.0
    losses: dict[str, list[float]] = field(default_factory=dict)  # each network's mean over each tenth of the run

    def count_step(self, took_s: float) -> None:
        self.steps += 1
        self.learned_s += min(took_s, 60)  # a laptop may have slept

    def share_of(self, config: TrainingConfig) -> float:
        return self.steps / config.steps if config.steps else self.learned_s / 60 / config.minutes


def pick_device(name: str) -> torch.device:
    try:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = (accelerator or torch.device("cpu")) if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).item()
    except RuntimeError, AssertionError, ImportError:
        raise BadInput(f"This installation of torch has no device {name!r}.") from None
    return device


def _rate_share(steps: int, done: float) -> float:
    """Rise quickly, hold, then fall steadily to almost nothing."""
    return max(0.01, min(1, max((steps + 1) / 60, done * 10), (1 - done) / 0.7))


def read_checkpoint(config: TrainingConfig) -> dict:
    try:
        saved = torch.load(config.checkpoint, map_location="cpu", weights_only=True)
        version, roles = saved["version"], list(saved["learners"])
    except FileNotFoundError:
        raise BadInput(f"There is no interrupted run in {config.out} to resume.") from None
    except OSError, RuntimeError, EOFError, KeyError, TypeError, pickle.UnpicklingError:
        raise BadInput(f"{config.checkpoint} is damaged: delete it to start again.") from None
    if version > CHECKPOINT_VERSION:
        raise BadInput(f"{config.checkpoint} was written by a newer Evader.")
    if set(roles) != set(config.roles):
        raise BadInput(f"The interrupted run trained {' and '.join(roles)}: give --network for just those.")
    return saved


class Trainer:
    """Teaches several networks from the same batches, each at its own peak rate."""

    def __init__(
        self, learners: dict[str, Learner], rates: dict[str, float], config: TrainingConfig, saved: dict | None
    ):
        self._learners, self._rates, self._config = learners, rates, config
        self.progress = TrainingProgress(**saved["progress"]) if saved else TrainingProgress()
        for role, state in saved["learners"].items() if saved else ():
            learners[role].restore(state)

    def run(self, feed: Feed, reporter: TrainingReporter) -> None:
        progress, config = self.progress, self._config
        recent: dict[str, list[float]] = {role: [] for role in self._learners}
        saved_s = time.monotonic()
        try:
            while (done := progress.share_of(config)) < 1:
                for role, loss in self._step(feed, done).items():
                    recent[role].append(loss)
                reporter.progress("Learning", progress.share_of(config))
                if int(progress.share_of(config) * REPORTS) > int(done * REPORTS):
                    reporter.say(self._sum_up(recent))
                if time.monotonic() - saved_s > CHECKPOINT_EVERY_S:
                    self._save()
                    saved_s = time.monotonic()
        except KeyboardInterrupt:
            self._save()
            raise
        self._save()

    def _step(self, feed: Feed, done: float) -> dict[str, float]:
        began_s, losses, backgrounds = time.monotonic(), {}, []
        pictures, labels = feed.next()
        for role, learner in self._learners.items():
            if done > STATISTICS_UNTIL:
                learner.fix_statistics()
            rate = self._rates[role] * _rate_share(self.progress.steps, done)
            losses[role], background = learner.step(pictures, labels, rate)
            if not math.isfinite(losses[role]):
                raise BadInput(f"Training {role} became unstable: try a lower --rate.")
            backgrounds.append(background)
        feed.note_mistakes(torch.stack(backgrounds).amax(dim=0).cpu().numpy())
        self.progress.count_step(time.monotonic() - began_s)
        return losses

    def _sum_up(self, recent: dict[str, list[float]]) -> str:
        for role, losses in recent.items():
            self.progress.losses.setdefault(role, []).append(round(fmean(losses), 4))
            losses.clear()
        latest = ", ".join(f"{role} {means[-1]:.3f}" for role, means in self.progress.losses.items())
        return f"{min(self.progress.share_of(self._config), 1):4.0%}  step {self.progress.steps}  loss: {latest}"

    def _save(self) -> None:
        learners = {role: learner.state() for role, learner in self._learners.items()}
        unfinished = self._config.checkpoint.with_suffix(".part")
        with unfinished.open("wb") as file:
            torch.save({"version": CHECKPOINT_VERSION, "progress": asdict(self.progress), "learners": learners}, file)
        unfinished.replace(self._config.checkpoint)
