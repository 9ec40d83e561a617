"""Turns a track's features into probabilities, by two logistic regressions that `evader train` fits."""

import math
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

import resources
from workers.model.errors import BadInput
from workers.model.geometry import clamp
from workers.tracking.classify.evidence import TrackFeatures, log_odds

LONGEST_STEP_S, MOST_CONVICTION_S = 0.2, 1.0
FILE_NAME = "verdict.json"
TERMS = ("constant", *TrackFeatures._fields[1:])


@dataclass(frozen=True, slots=True)
class Verdict:
    flier: float = 0.0  # the probability that it is something in the air
    drone: float = 0.0  # and that it is a drone

    @property
    def is_flier(self) -> bool:
        return self.flier >= 0.5


class Conviction:
    """Page's cumulative sum, over time, of the squared log odds by which a probability passes a threshold.

    Clutter often looks like a drone for a moment, and a drone that is hard to make out looks like one throughout.
    """

    def __init__(self) -> None:
        self.sum_s = 0.0
        self._time_s = math.inf

    def add(self, time_s: float, probability: float, threshold: float) -> None:
        passed_s, self._time_s = clamp(time_s - self._time_s, 0.0, LONGEST_STEP_S), time_s
        excess = log_odds(probability, 1 - probability) - log_odds(threshold, 1 - threshold)
        self.sum_s = clamp(self.sum_s + passed_s * excess * abs(excess), 0.0, MOST_CONVICTION_S)


class VerdictWeights(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Each term has a weight at each size, since what tells a dot's kind is not what tells that of a thing close by."""

    sizes_px: tuple[float, ...]
    flier: dict[str, tuple[float, ...]]  # against nothing
    drone: dict[str, tuple[float, ...]]  # against another flier


def size_shares(size_px: float, sizes_px: tuple[float, ...]) -> np.ndarray:
    """How much the weights at each size count for an object of this size."""
    place = np.interp(math.log(size_px), np.log(sizes_px), range(len(sizes_px)))
    return np.maximum(1 - np.abs(np.arange(len(sizes_px)) - place), 0)


class Classifier:
    def __init__(self, weights: VerdictWeights) -> None:
        self._sizes_px, nothing = weights.sizes_px, (0.0,) * len(weights.sizes_px)
        self._table = np.array([[part.get(term, nothing) for term in TERMS] for part in (weights.flier, weights.drone)])

    def __call__(self, features: TrackFeatures) -> Verdict:
        both = self._table @ size_shares(features.size_px, self._sizes_px) @ (1.0, *features[1:])
        flier, drone = (0.5 + 0.5 * math.tanh(odds / 2) for odds in both.tolist())
        return Verdict(flier, flier * drone)


def load_classifier(model: str | Path | None = None) -> Classifier:
    """The one in the folder `model`, if there is one there."""
    own = Path(model, FILE_NAME) if model else None
    path = own if own and own.is_file() else resources.path(f"models/{FILE_NAME}")
    try:
        classifier = Classifier(msgspec.json.decode(path.read_bytes(), type=VerdictWeights))
        classifier(TrackFeatures(*[1.0] * len(TERMS)))
    except (msgspec.DecodeError, OSError, ValueError) as error:
        raise BadInput(f"{path} is not a verdict that `evader train` wrote: {error}.") from None
    return classifier
