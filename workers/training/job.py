"""A whole training run: read, set aside, learn, export, and keep what is better."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import msgspec
import torch
from torch import Tensor, nn

from workers.detection.network import ROLES, Network, model_paths, open_network
from workers.model.errors import BadInput
from workers.training import weights
from workers.training.batches import Sampler
from workers.training.course import Course, Reporter
from workers.training.cutouts import tighten_and_lift
from workers.training.datasets.finding import Reader
from workers.training.drawn import draw_fliers
from workers.training.examples import DRONE, OTHER, REJECTED, Example, set_aside, spill
from workers.training.flights import cut_flights, draw_flights
from workers.training.integers import quantise
from workers.training.networks import ARCHITECTURES, Verify
from workers.training.optimiser import Learner
from workers.training.scoring import Score, exam, score, score_sequences
from workers.training.sequences import SequenceSampler
from workers.training.trainer import Lessons, Trainer, pick_device, read_checkpoint, tensors

REPORT_VERSION = 1
VARIED_SCENES = 200  # with fewer, the data cannot replace what the networks know, and they are only nudged
GENTLE_RATE = 0.0004
FULL_RATES = {"scan": 0.003, "verify": 0.002, "paper": 0.002, "sequence": 0.01}
INTEGER_ALLOWANCE = 0.005  # of quality, given up for twice the speed
MOST_DRAWN = 8000
EXAM_BATCHES = 100

Marker = Callable[[Network], Score]


def run_job(data: Sequence[Path], empty: Sequence[Path], course: Course, reporter: Reporter) -> bool:
    """Return False if some input could not be read. The rest was still used."""
    _check(course)
    device, saved = pick_device(course.device), read_checkpoint(course) if course.resume else None
    torch.manual_seed(course.seed)
    torch.set_num_threads(course.threads or torch.get_num_threads())
    cv2.setNumThreads(1)
    sequences = "sequence" in course.roles
    reader = Reader(reporter, every_frame=sequences)
    try:
        course.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=course.out) as pixels:
            read = reader.read(data, empty)
            if examples := spill(cut_flights(read) if sequences else read, pixels):
                (_SequenceJob if sequences else _Job)(examples, course, reporter).run(device, saved)
            elif sequences and not reader.problems:
                raise BadInput("sequence learns from clips, labelled in every frame, of fliers that stand clear.")
    except OSError as error:
        raise BadInput(f"Training cannot write to {course.out}: {error.strerror}.") from None
    return not reader.problems


def _check(course: Course) -> None:
    """Refuse at once what would otherwise fail, or destroy earlier work, after the data has been read."""
    if unknown := set(course.roles) - set(ROLES):
        raise BadInput(f"There is no network {unknown.pop()!r}. Choose from {', '.join(ROLES)}.")
    if "sequence" in course.roles and len(course.roles) > 1:
        raise BadInput("sequence learns from other examples than the detectors do: train it in a run of its own.")
    if course.checkpoint.exists() and not course.resume:
        raise BadInput(f"{course.out} holds an interrupted run: add --resume, or choose another --out.")
    for role in course.roles:
        start, result = model_paths(course.model)[role], course.result(role)
        if result.exists() and not course.resume and (course.model is None or result.resolve() != start.resolve()):
            raise BadInput(f"{result} exists: give --model {course.out} to improve it, or choose another --out.")
        open_network(role, start)
        if not course.fresh:
            weights.load(network := ARCHITECTURES[role](), start, weights.blank(network))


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
        sampler = self._lessons(drawn_count, course.seed + (saved["progress"]["steps"] if saved else 0))
        sample = tensors(sampler.batch(1), torch.device("cpu"))[0]

        gentle = not course.fresh and len({(one.source, one.scene) for one in self._learn}) < VARIED_SCENES
        rates = {role: course.rate or (GENTLE_RATE if gentle else FULL_RATES[role]) for role in course.roles}
        nudged = gentle or (not course.fresh and max(rates.values()) <= 2 * GENTLE_RATE)
        learners = {role: Learner(self._network(role, sample), device, nudged) for role in course.roles}
        trainer = Trainer(learners, rates, course, saved)
        self._reporter.say(f"Training {' and '.join(course.roles)} on {device}.")
        trainer.run(sampler, device, self._reporter)

        marker = self._marker(min(drawn_count, 300), course.seed + 1)
        results = {role: self._judge(role, learner.network, sample, marker) for role, learner in learners.items()}
        report = {"version": REPORT_VERSION, "data": self._data, **asdict(trainer.progress), "networks": results}
        (course.out / "training.json").write_bytes(msgspec.json.format(msgspec.json.encode(report)))
        course.checkpoint.unlink()
        if any(result["kept"] for result in results.values()):
            self._reporter.say(f"Use the new weights with --model {course.out}")

    def _lessons(self, drawn_count: int, seed: int) -> Lessons:
        return Sampler(self._learn, tighten_and_lift(self._learn) + draw_fliers(drawn_count, self._course.seed), seed)

    def _marker(self, drawn_count: int, seed: int) -> Marker:
        unseen = tighten_and_lift(self._aside) + draw_fliers(drawn_count, seed)
        return partial(score, examples=exam(self._aside, Sampler(self._aside, unseen, seed)))

    def _network(self, role: str, sample: Tensor) -> nn.Module:
        network = ARCHITECTURES[role]()
        if not self._course.fresh:
            weights.load(network, self._starts[role], sample)
            if isinstance(network, Verify):
                network.fix_general_filters()
        return network

    def _judge(self, role: str, network: nn.Module, sample: Tensor, marker: Marker) -> dict:
        self._reporter.progress(f"Scoring {role}", 0)
        threads = torch.get_num_threads()
        with tempfile.TemporaryDirectory(dir=self._course.out) as folder:
            candidate = Path(folder) / "candidate.onnx"
            weights.export(network, candidate)
            difference = weights.check_export(network, candidate, sample)
            before, after = (marker(open_network(role, path, threads)) for path in (self._starts[role], candidate))
            if role == "scan":  # it does nearly all of the station's work; the others gain little and lose more
                small = Path(folder) / "integers.onnx"
                quantise(candidate, small, sample.contiguous().numpy())
                if (rounded := marker(Network(small, threads))).quality > after.quality - INTEGER_ALLOWANCE:
                    candidate, after = small, rounded
            if kept := after.quality > before.quality:
                candidate.replace(self._course.result(role))
        verdict = "kept" if kept else "not kept, as it is no better"
        self._reporter.say(f"{role}: {verdict}.\n  before {before}\n  after  {after}")
        return {"kept": kept, "before": before, "after": after, "export_difference": difference}


class _SequenceJob(_Job):
    """Its examples are short flights, not pictures."""

    def _lessons(self, drawn_count: int, seed: int) -> Lessons:
        return SequenceSampler(self._learn + draw_flights(drawn_count, self._course.seed), seed)

    def _marker(self, drawn_count: int, seed: int) -> Marker:
        sampler = SequenceSampler(self._aside + draw_flights(drawn_count, seed), seed)
        return partial(score_sequences, batches=[sampler.batch(step) for step in range(EXAM_BATCHES)])
