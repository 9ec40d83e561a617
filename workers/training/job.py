"""A whole training run: read, set aside, learn, export, and keep what is better."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import cv2
import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from workers.detection.network import ROLES, Network, load_networks, model_paths, open_network
from workers.model.errors import BadInput
from workers.model.site import Site
from workers.tracking.classify.verdict import load_classifier
from workers.training import weights
from workers.training.config import VERDICT, TrainingConfig, TrainingReporter
from workers.training.datasets.finding import Reader
from workers.training.examples import DRONE, OTHER, REJECTED, Example, set_aside, spill
from workers.training.integers import quantise, quantise_products
from workers.training.judge import Judge
from workers.training.networks import ARCHITECTURES, Verify
from workers.training.optimiser import Learner
from workers.training.samplers.crops import CropSampler
from workers.training.samplers.feed import Feed, Sampler, spare_processes, tensors
from workers.training.samplers.flights import cut_flights, draw_flights
from workers.training.samplers.sequences import SequenceSampler
from workers.training.samplers.views import ViewSampler
from workers.training.scoring import Score, exam, score, score_sequences, score_views
from workers.training.synthesis.cutouts import tighten_and_lift
from workers.training.synthesis.drawn import draw_fliers
from workers.training.trainer import Trainer, pick_device, read_checkpoint
from workers.training.verdict import (
    chances_of,
    cross_validated,
    distant_films,
    films,
    fit,
    record_tracks,
    score_verdict,
)

REPORT_VERSION = 1
VARIED_SCENES = 200  # with fewer, the data cannot replace what the networks know, and they are only nudged
GENTLE_RATE = 0.0004
FULL_RATES = {"scan": 0.003, "verify": 0.002, "paper": 0.002, "judge": 0.0001, "sequence": 0.01}
INTEGER_ALLOWANCE = 0.005  # of quality, given up for twice the speed
MOST_DRAWN = 24_000
DRAWN_A_MINUTE = (400, 4000)  # on a CPU, and on an accelerator
EXAM_BATCHES = 100
EXAM_VIEW_BATCHES = 30

Marker = Callable[[Network], Score]


def run_job(data: Sequence[Path], empty: Sequence[Path], config: TrainingConfig, reporter: TrainingReporter) -> bool:
    """Return False if some input could not be read. The rest was still used."""
    _check(config)
    device, saved = pick_device(config.device), read_checkpoint(config) if config.resume else None
    torch.manual_seed(config.seed)
    torch.set_num_threads(config.threads or torch.get_num_threads())
    cv2.setNumThreads(1)
    sequences = "sequence" in config.roles
    reader = Reader(reporter, every_frame=sequences)
    try:
        config.out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=config.out) as pixels:
            read = reader.read(data, empty)
            if examples := spill(cut_flights(read) if sequences else read, pixels):
                _JOBS.get(config.roles[0], _Job)(examples, config, reporter).run(device, saved)
            elif sequences and not reader.problems:
                raise BadInput("sequence learns from clips, labelled in every frame, of fliers that stand clear.")
    except OSError as error:
        raise BadInput(f"Training cannot write to {config.out}: {error.strerror}.") from None
    return not reader.problems


def _check(config: TrainingConfig) -> None:
    """Refuse at once what would otherwise fail, or destroy earlier work, after the data has been read."""
    if unknown := set(config.roles) - {*ROLES, VERDICT}:
        raise BadInput(f"There is no network {unknown.pop()!r}. Choose from {', '.join(ROLES)} and {VERDICT}.")
    if len(config.roles) > 1 and (apart := set(config.roles) & set(_JOBS)):
        raise BadInput(f"{apart.pop()} learns from other examples than the detectors do: train it in a run of its own.")
    if config.checkpoint.exists() and not config.resume:
        raise BadInput(f"{config.out} holds an interrupted run: add --resume, or choose another --out.")
    for role in config.roles:
        result = config.result(role)
        start = Path(config.model or "", result.name) if role == VERDICT else model_paths(config.model)[role]
        if result.exists() and not config.resume and (config.model is None or result.resolve() != start.resolve()):
            raise BadInput(f"{result} exists: give --model {config.out} to improve it, or choose another --out.")
        if role == VERDICT:
            continue
        open_network(role, start)
        if not config.fresh:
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
    def __init__(self, examples: list[Example], config: TrainingConfig, reporter: TrainingReporter):
        self._config, self._reporter = config, reporter
        self._starts = model_paths(config.model)
        self._learn, self._aside = set_aside(examples)
        if not self._learn or not self._aside:
            raise BadInput(f"{len(examples)} pictures are too few both to learn from and to judge the result by.")
        self._data = {"learned from": _census(self._learn), "set aside": _census(self._aside)}
        for purpose, counts in self._data.items():
            reporter.say(f"{purpose.capitalize()}: {', '.join(f'{name} {count}' for name, count in counts.items())}.")

    def run(self, device: torch.device, saved: dict | None) -> None:
        config = self._config
        self._reporter.progress("Drawing fliers", 0)
        drawn_count = min(
            MOST_DRAWN, 50 + (config.steps or round(config.minutes * DRAWN_A_MINUTE[device.type != "cpu"]))
        )
        sampler = self._sampler(drawn_count, config.seed + (saved["progress"]["steps"] if saved else 0))
        sample = tensors(sampler.batch(1), torch.device("cpu"))[0]
        sampler.note_mistakes(np.empty(0))

        gentle = not config.fresh and len({(one.source, one.scene) for one in self._learn}) < VARIED_SCENES
        rates = {role: config.rate or min(GENTLE_RATE if gentle else 1, FULL_RATES[role]) for role in config.roles}
        nudged = gentle or (not config.fresh and max(rates.values()) <= 2 * GENTLE_RATE)
        learners = {role: Learner(self._network(role, sample, device), device, nudged) for role in config.roles}
        trainer = Trainer(learners, rates, config, saved)
        self._reporter.say(f"Training {' and '.join(config.roles)} on {device}.")
        with closing(Feed(sampler, device, trainer.progress.steps, spare_processes(device))) as feed:
            trainer.run(feed, self._reporter)

        marker = self._marker(min(drawn_count, 300), config.seed + 1)
        results = {role: self._judge(role, learner.network, sample, marker) for role, learner in learners.items()}
        self._conclude(results, **asdict(trainer.progress))

    def _conclude(self, results: dict[str, dict], **progress: object) -> None:
        config = self._config
        report = {"version": REPORT_VERSION, "data": self._data, **progress, "networks": results}
        (config.out / "training.json").write_bytes(msgspec.json.format(msgspec.json.encode(report)))
        config.checkpoint.unlink(missing_ok=True)
        if any(result["kept"] for result in results.values()):
            self._reporter.say(f"Use the new weights with --model {config.out}")

    def _sampler(self, drawn_count: int, seed: int) -> Sampler:
        return CropSampler(
            self._learn, tighten_and_lift(self._learn) + draw_fliers(drawn_count, self._config.seed), seed
        )

    def _marker(self, drawn_count: int, seed: int) -> Marker:
        unseen = tighten_and_lift(self._aside) + draw_fliers(drawn_count, seed)
        return partial(score, examples=exam(self._aside, CropSampler(self._aside, unseen, seed)))

    def _network(self, role: str, sample: Tensor, device: torch.device) -> nn.Module:
        network = ARCHITECTURES[role]()
        if not self._config.fresh:
            weights.load(network, self._starts[role], sample)
            if isinstance(network, Verify) and device.type == "cpu":
                network.fix_general_filters()
        elif isinstance(network, Judge):
            network.load_pretrained()
        return network

    def _judge(self, role: str, network: nn.Module, sample: Tensor, marker: Marker) -> dict:
        self._reporter.progress(f"Scoring {role}", 0)
        threads = torch.get_num_threads()
        with tempfile.TemporaryDirectory(dir=self._config.out) as folder:
            candidate = Path(folder) / "candidate.onnx"
            weights.export(network, candidate)
            difference = weights.check_export(network, open_network(role, candidate), sample)
            before, after = (marker(open_network(role, path, threads)) for path in (self._starts[role], candidate))
            small = Path(folder) / "integers.onnx"
            if role == "judge":  # in floats it is four times the size
                quantise_products(candidate, small)
                candidate, after = small, marker(open_network(role, small, threads))
            elif role == "scan":  # it does most of the station's work; the others gain little and lose more
                quantise(candidate, small, sample.contiguous().numpy())
                if (rounded := marker(Network(small, threads))).quality > after.quality - INTEGER_ALLOWANCE:
                    candidate, after = small, rounded
            if kept := after.quality > before.quality:
                candidate.replace(self._config.result(role))
        return self._compare(role, kept, before, after) | {"export_difference": difference}

    def _compare(self, role: str, kept: bool, before: object, after: object) -> dict:
        outcome = "kept" if kept else "not kept, as it is no better"
        self._reporter.say(f"{role}: {outcome}.\n  before {before}\n  after  {after}")
        return {"kept": kept, "before": before, "after": after}


class _SequenceJob(_Job):
    """Its examples are short flights, not pictures."""

    def _sampler(self, drawn_count: int, seed: int) -> Sampler:
        return SequenceSampler(self._learn + draw_flights(drawn_count, self._config.seed), seed)

    def _marker(self, drawn_count: int, seed: int) -> Marker:
        sampler = SequenceSampler(self._aside + draw_flights(drawn_count, seed), seed)
        return partial(score_sequences, batches=[sampler.batch(step) for step in range(EXAM_BATCHES)])


class _JudgeJob(_Job):
    """Its examples are views of single objects."""

    def _views(self, examples: list[Example], drawn_count: int, seed: int) -> ViewSampler:
        crops = CropSampler(examples, tighten_and_lift(examples) + draw_fliers(drawn_count, seed), seed)
        return ViewSampler(crops, Network(self._starts["verify"]))

    def _sampler(self, drawn_count: int, seed: int) -> Sampler:
        return self._views(self._learn, drawn_count, seed)

    def _marker(self, drawn_count: int, seed: int) -> Marker:
        sampler, count = self._views(self._aside, drawn_count, seed), min(len(self._aside), EXAM_VIEW_BATCHES)
        return partial(score_views, batches=[sampler.batch(step) for step in range(count)])


class _VerdictJob(_Job):
    """It learns from what the networks were not shown, since on the rest they seem better than they are."""

    def run(self, device: torch.device, saved: dict | None) -> None:
        config = self._config
        site, networks = Site(model=str(config.model) if config.model else None), load_networks(config.model)
        all_films = list(films(self._aside, tighten_and_lift(self._aside), config.seed))
        all_films += distant_films(self._learn + self._aside, config.seed)
        records = []
        for number, film in enumerate(all_films):
            self._reporter.progress("Tracking", number / len(all_films))
            records += record_tracks(*film, site, networks)
        before = score_verdict(chances_of(load_classifier(config.model), records))
        after = score_verdict(cross_validated(records))
        if kept := after.log_loss < before.log_loss or (config.fresh and after.drones > 0):
            config.result(VERDICT).write_bytes(msgspec.json.format(msgspec.json.encode(fit(records)), indent=0))
        self._conclude({VERDICT: self._compare(VERDICT, kept, before, after)})


_JOBS: dict[str, type[_Job]] = {"judge": _JudgeJob, "sequence": _SequenceJob, VERDICT: _VerdictJob}
