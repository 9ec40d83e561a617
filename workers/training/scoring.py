"""Scores a model file on the examples that were set aside."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from workers.detection.network import Network, judge
from workers.detection.outputs import chance_of
from workers.detection.pictures import rescaled
from workers.evaluation.footage.trials import is_on
from workers.model.geometry import Box
from workers.training.examples import DRONE, OTHER, UNSURE, Example
from workers.training.samplers.crops import CropSampler

ALARM = 0.4  # the score at which drones found and false alarms are counted
THRESHOLDS = (0.3, 0.4, 0.5, 0.6)
MOST_PIXELS = 100_000_000
LONGEST_FLIER_PX = 80
DRAWN_CROPS_EACH, MOST_DRAWN_CROPS = 8, 400


@dataclass(frozen=True)
class Score:
    quality: float  # F1 for drones, averaged over the thresholds that a tracker works between
    average_precision: float
    drones: int
    found: int
    false_alarms: int

    def __str__(self) -> str:
        counts = f"{self.found} of {self.drones} drones, {self.false_alarms} false alarms"
        return f"{self.quality:.3f} (AP {self.average_precision:.3f}; {counts})"


def exam(aside: Sequence[Example], sampler: CropSampler) -> list[Example]:
    """Whole pictures, and crops of them with drawn fliers: a model that forgot other drones must not look good."""
    every = -(-sum(example.picture.size for example in aside) // (3 * MOST_PIXELS))
    crops = [sampler.crop(128) for _ in range(min(MOST_DRAWN_CROPS, DRAWN_CROPS_EACH * len(aside)))]
    drawn = [Example(crop.picture, np.reshape(crop.labels, (-1, 5)), "drawn", "") for crop in crops]
    return [*map(_within_reach, aside[::every]), *drawn]


def _within_reach(example: Example) -> Example:
    scale = LONGEST_FLIER_PX / float(example.of_kind(DRONE, OTHER)[:, 3:].max(initial=LONGEST_FLIER_PX))
    if scale == 1:
        return example
    return Example(rescaled(example.picture, scale), example.labels * (1, *[scale] * 4), example.source, example.scene)


def _verdicts(network: Network, example: Example) -> Iterator[tuple[float, bool]]:
    """Each detection's drone score, and whether it is the first on a labelled drone."""
    unfound, excused = ([Box.around((x, y), w, h) for _, x, y, w, h in example.of_kind(k)] for k in (DRONE, UNSURE))
    for found in network.detect([example.picture], 0.1)[0]:
        if hit := next((box for box in unfound if is_on(found.box, box)), None):
            unfound.remove(hit)
            yield found.drone, True
        elif not any(is_on(found.box, box) for box in excused):
            yield found.drone, False


def score(network: Network, examples: Sequence[Example]) -> Score:
    verdicts = [verdict for example in examples for verdict in _verdicts(network, example)]
    return _summed_up(verdicts, sum(len(example.of_kind(DRONE)) for example in examples))


def score_sequences(network: Network, batches: Sequence[tuple[np.ndarray, np.ndarray]]) -> Score:
    logits = np.concatenate([network.run(sequences.transpose(0, 3, 1, 2)) for sequences, _ in batches])
    drones = np.concatenate([drones for _, drones in batches])
    return _summed_up(list(zip(map(chance_of, logits.tolist()), drones, strict=True)), int(drones.sum()))


def score_views(network: Network, batches: Sequence[tuple[np.ndarray, np.ndarray]]) -> Score:
    verdicts = [
        (judge(network, view)[0], kind == DRONE) for batch in batches for view, kind in zip(*batch, strict=True)
    ]
    return _summed_up(verdicts, sum(drone for _, drone in verdicts))


def _summed_up(verdicts: Sequence[tuple[float, bool]], drones: int) -> Score:
    scores, right = np.reshape(sorted(verdicts, reverse=True), (-1, 2)).T
    precisions = (right.cumsum() / np.arange(1, len(right) + 1))[right == 1]
    f1 = [2 * right[scores >= level].sum() / max(1, drones + (scores >= level).sum()) for level in THRESHOLDS]
    alarms = right[scores >= ALARM]
    average_precision = np.maximum.accumulate(precisions[::-1]).sum() / max(1, drones)
    return Score(float(np.mean(f1)), float(average_precision), drones, int(alarms.sum()), int((1 - alarms).sum()))
