"""A whole training run: read, set aside, learn, export, and keep what is better."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import msgspec
import torch
from torch import Tensor, nn

from workers.detection.network import ROLES, Network, model_paths
from workers.model.errors import BadInput
from workers.training import weights
from workers.training.batches import Sampler
from workers.training.course import Course, Reporter
from workers.training.cutouts import tighten_and_lift
from workers.training.datasets.finding import Reader
from workers.training.drawn import draw_fliers
from workers.training.examples import DRONE, OTHER, REJECTED, Example, set_aside, spill
from workers.training.integers import quantise
from workers.training.networks import ARCHITECTURES, Verify
from workers.training.optimiser import Learner
from workers.training.scoring import exam, score
from workers.training.trainer import Trainer, pick_device, read_checkpoint, tensors

REPORT_VERSION = 1
VARIED_SCENES = 200  # with fewer, the data cannot replace what the networks know, and they are only nudged
GENTLE_RATE = 0.0004
FULL_RATES = {"scan": 0.003, "verify": 0.002, "paper": 0.002}
INTEGER_ALLOWANCE = 0.005  # of quality, given up for twice the speed
MOST_DRAWN = 8000


def run_job(data: Sequence[Path], empty: Sequence[Path], course: Course, reporter: Reporter) -> bool:
    """Return False if some input could not be read. The rest was still used."""
    _check(course)
    device, saved = pick_device(course.device), read_checkpoint(course) if course.resume else None
    torch.manual_seed(course.seed)
    torch.set_num_threads(course.threads or torch.get_num_threads())
    cv2.setNumThreads(1)
    reader = Reader(reporter)
    try:
        course.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=course.out) as pixels:
            examples = spill(reader.read(data, empty), pixels)
            if examples:
                _Job(examples, course, reporter).run(device, saved)
    except OSError as error:
        raise BadInput(f"Training cannot write to {course.out}: {error.strerror}.") from None
    return not reader.problems


def _check(course: Course) -> None:
    """Refuse at once what would otherwise fail, or destroy earlier work, after the data has been read."""
    if unknown := set(course.roles) - set(ROLES):
        raise BadInput(f"There is no network {unknown.pop()!r}. Choose from {', '.join(ROLES)}.")
    if course.checkpoint.exists() and not course.resume:
        raise BadInput(f"{course.out} holds an interrupted run: add --resume, or choose another --out.")
    for role in course.roles:
        start, result = model_paths(course.model)[role], course.result(role)
        if result.exists() and not course.resume and (course.model is None or result.resolve() != start.resolve()):
            raise BadInput(f"{result} exists: give --model {course.out} to improve it, or choose another --out.")
        Network(start)
        if not course.fresh:
            weights.load(ARCHITECTURES[role](), start, torch.zeros(2, 3, 32, 32))


def _census(examples: Sequence[Example]) -> dict[str, int]:
    kinds = Counter(int(kind) for example in examples for kind in example.labels[:, 0])
    return {
        "pictures": len(examples),
        "model-labelled pictures": sum(example.model_labelled for example in examples),
        "drones": kinds[DRONE],
        "other fliers": kinds[OTHER],
        "rejected objects": kinds[REJECTED],
    }


class _Job:
    def __init__(self, examples: list[Example], course: Course, reporter: Reporter):
        self._course, self._reporter = course, reporter
        self._starts = model_paths(course.model)
        self._learn, self._aside = set_aside(examples)
        if not self._learn or not self._aside:
            raise BadInput(f"{len(examples)} pictures are too few both to learn from and to judge the result by.")
        self._data = {"learned from": _census(self._learn), "set aside": _census(self._aside)}
        for purpose, counts in self._data.items():
            reporter.say(f"{purpose.capitalize()}: {', '.join(f'{name} {count}' for name, count in counts.items())}.")

    def run(self, device: torch.device, saved: dict | None) -> None:
        course = self._course
        self._reporter.progress("Drawing fliers", 0)
        drawn_count = min(MOST_DRAWN, 50 + (course.steps or round(course.minutes * 400)))
        sprites = tighten_and_lift(self._learn) + draw_fliers(drawn_count, course.seed)
        sampler = Sampler(self._learn, sprites, course.seed + (saved["progress"]["steps"] if saved else 0))
        sample = tensors([sampler.crop(128) for _ in range(48)], torch.device("cpu"))[0]

        gentle = not course.fresh and len({(one.source, one.scene) for one in self._learn}) < VARIED_SCENES
        rates = {role: course.rate or (GENTLE_RATE if gentle else FULL_RATES[role]) for role in course.roles}
        nudged = gentle or (not course.fresh and max(rates.values()) <= 2 * GENTLE_RATE)
        learners = {role: Learner(self._network(role, sample), device, nudged) for role in course.roles}
        trainer = Trainer(learners, rates, course, saved)
        self._reporter.say(f"Training {' and '.join(course.roles)} on {device}.")
        trainer.run(sampler, device, self._reporter)

        unseen = tighten_and_lift(self._aside) + draw_fliers(min(drawn_count, 300), course.seed + 1)
        questions = exam(self._aside, Sampler(self._aside, unseen, course.seed + 1))
        results = {role: self._judge(role, learner.network, sample, questions) for role, learner in learners.items()}
        report = {"version": REPORT_VERSION, "data": self._data, **asdict(trainer.progress), "networks": results}
        (course.out / "training.json").write_bytes(msgspec.json.format(msgspec.json.encode(report)))
        course.checkpoint.unlink()
        if any(result["kept"] for result in results.values()):
            self._reporter.say(f"Use the new weights with --model {course.out}")

    def _network(self, role: str, sample: Tensor) -> nn.Module:
        network = ARCHITECTURES[role]()
        if not self._course.fresh:
            weights.load(network, self._starts[role], sample)
            if isinstance(network, Verify):
                network.fix_general_filters()
        return network

    def _judge(self, role: str, network: nn.Module, sample: Tensor, questions: list[Example]) -> dict:
        self._reporter.progress(f"Scoring {role}", 0)
        threads = torch.get_num_threads()
        with tempfile.TemporaryDirectory(dir=self._course.out) as folder:
            candidate = Path(folder) / "candidate.onnx"
            weights.export(network, candidate)
            difference = weights.check_export(network, candidate, sample)
            before, after = (score(Network(path, threads), questions) for path in (self._starts[role], candidate))
            if role == "scan":  # it does nearly all of the station's work; the others gain little and lose more
                small = Path(folder) / "integers.onnx"
                quantise(candidate, small, sample.contiguous().numpy())
                if (rounded := score(Network(small, threads), questions)).quality > after.quality - INTEGER_ALLOWANCE:
                    candidate, after = small, rounded
            if kept := after.quality > before.quality:
                candidate.replace(self._course.result(role))
        verdict = "kept" if kept else "not kept, as it is no better"
        self._reporter.say(f"{role}: {verdict}.\n  before {before}\n  after  {after}")
        return {"kept": kept, "before": before, "after": after, "export_difference": difference}
