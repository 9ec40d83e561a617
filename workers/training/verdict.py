"""Fits the verdict to what the real tracker makes of footage that the networks did not learn from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch.nn import functional

from workers.capture.clip import Clip
from workers.detection.network import Network
from workers.detection.pictures import rescaled
from workers.detection.stage import DetectionStage
from workers.model.frame import Frame, RecentFrames
from workers.model.geometry import Box
from workers.model.messages.video import FrameReady
from workers.model.site import Site
from workers.model.stage import Role, Stage
from workers.runtime.lockstep import Lockstep
from workers.tracking.classify.evidence import TrackFeatures
from workers.tracking.classify.motion import Manner
from workers.tracking.classify.verdict import TERMS, Classifier, VerdictWeights, size_shares
from workers.tracking.default import DefaultTracker
from workers.tracking.lifecycle import CONFIRMED_FROM
from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE, Example
from workers.training.synthesis.clips import Things, stage_clip
from workers.training.synthesis.cutouts import Cutout

NOTHING = REJECTED
NO_DRONE = 0  # unlabelled in filmed video: scenery, or a passing bird that nobody boxed
SIZES_PX = (4.0, 10.0, 20.0, 50.0)
SAMPLE_EVERY_S = 0.2
FLOWN_SHARE = 0.3  # of the stills with room for it get a second clip, with fliers added
DISTANT_SCALES = (0.35, 0.65)
THINNINGS = (1, 1, 1, 2, 6)  # of the frame rate
FILMED_WEIGHT = 3.0  # against a staged track
STILL_CLUTTER_WEIGHT = 4.0  # a site has far more of it, for each drone that hovers, than a data set of drones has
DOT_SIZES = 3  # of those sizes. Above them the manner of flight is left out: looks say more, and parallax mimics it
MISTAKEN_SHARE = 0.2
FOLDS = 5
SHRINKAGE, SMOOTHNESS = 0.1, 0.5  # each weight's pull towards 0, and towards that at the next size

# The way in which each feature may count, where reason says so; 0 leaves it to the data.
FLIER_SIGNS = {"constant": 0, "age": 0, "verify_drone": 1, "verify_other": 1, "judge_flier": 1, "isolation": 1}
FLIER_SIGNS |= {"moved": 1, "overlay": -1, "company": 0, "judged": 0}
DRONE_SIGNS = {"constant": 0, "age": 0, "verify_drone": 1, "verify_other": -1, "judge_drone": 1, "sequence": 1}
DRONE_SIGNS |= {"company": -1, "flutter": -1, "watched": 0, "manoeuvre": 1, "hovering": 1, "shape_change": -1}
DRONE_SIGNS |= {"flicker": -1, "aspect": 0, "judged": 0}

Film = Iterable[tuple[Frame, Things | None]]  # None for a frame that is not labelled


class TrackRecord(NamedTuple):
    scene: str
    kind: int
    samples: list[TrackFeatures]
    filmed: bool = False


@dataclass(frozen=True)
class VerdictScore:
    log_loss: float
    drones: int
    confirmed: int
    others: int
    false_alarms: int

    def __str__(self) -> str:
        counts = (
            f"{self.confirmed} of {self.drones} drones' tracks confirmed, {self.false_alarms} of {self.others} others"
        )
        return f"log loss {self.log_loss:.3f} ({counts})"


def films(aside: Sequence[Example], cutouts: Sequence[Cutout], seed: int) -> Iterator[tuple[str, Film, int]]:
    """Each with its scene, and the kind of whatever has no label. They are made only as they are played."""
    random = Random(seed)
    for example in (example for example in aside if not example.clip):
        scene = f"{example.source} {example.scene}"
        yield scene, stage_clip(example, cutouts, Random(random.random()), flying=False), NOTHING
        if _has_room(example) and random.random() < FLOWN_SHARE:
            yield scene, stage_clip(example, cutouts, Random(random.random()), flying=True), NOTHING
    for path, labelled in _by_clip(aside).items():
        yield str(path), _played(path, labelled, random.choice([1.0, 0.75]), random.choice(THINNINGS)), NO_DRONE


def _has_room(example: Example) -> bool:
    return bool((example.of_kind(DRONE, OTHER, UNSURE)[:, 3:] < len(example.picture) / 6).all())


def distant_films(examples: Sequence[Example], seed: int) -> Iterator[tuple[str, Film, int]]:
    """Clips shrunk until their fliers are dots, which only their flight tells apart."""
    random, clips = Random(seed), _by_clip(examples)
    drones = [path for path, labelled in clips.items() if any(len(one.of_kind(DRONE)) for one in labelled)]
    others = [path for path in clips if path not in drones]
    for path in others + random.sample(drones, min(len(drones), len(others))):
        yield str(path), _played(path, clips[path], random.uniform(*DISTANT_SCALES), random.choice(THINNINGS)), NO_DRONE


def _by_clip(examples: Sequence[Example]) -> dict[Path, list[Example]]:
    clips = defaultdict(list)
    for example in examples:
        if example.clip:
            clips[example.clip].append(example)
    return clips


def _played(path: Path, labelled: Sequence[Example], scale: float, thinning: int) -> Film:
    labels = {example.time_s: (example.labels * (1, *[scale] * 4)).tolist() for example in labelled}
    with Clip(path) as clip:
        for frame in clip:
            if (rows := labels.get(frame.time_s)) is None and frame.number % thinning:
                continue
            things = None if rows is None else [(int(kind), Box.around((x, y), w, h)) for kind, x, y, w, h in rows]
            yield Frame.from_bgr(frame.number, frame.time_s, rescaled(frame.bgr(), scale)), things


def record_tracks(
    scene: str, film: Film, unlabelled: int, site: Site, networks: Mapping[str, Network]
) -> list[TrackRecord]:
    """A track is of the kind that it was on in most labelled frames. One that wandered between kinds is left out."""
    frames = RecentFrames()
    tracker = DefaultTracker(site, frames)
    roles: dict[Role, Stage] = {Role.DETECTION: DetectionStage(frames, networks), Role.TRACKING: tracker}
    stages = Lockstep(roles)
    samples: dict[int, dict[int, TrackFeatures]] = defaultdict(dict)
    kinds: dict[int, Counter[int]] = defaultdict(Counter)
    for frame, things in film:
        frames.put(frame)
        stages.advance(frame.time_s, [FrameReady(frame.number, frame.time_s, *frame.size)])
        for track, features in tracker.features():
            samples[track.id].setdefault(round((frame.time_s - track.evidence.born_s) / SAMPLE_EVERY_S), features)
            if things is not None:
                kinds[track.id][_kind_under(track.box(frame.time_s), things, unlabelled)] += 1
    return [
        TrackRecord(scene, kind, list(samples[track].values()), unlabelled == NO_DRONE)
        for track, counts in kinds.items()
        for kind, count in counts.most_common(1)
        if kind != UNSURE and count > 0.8 * counts.total()
    ]


def _kind_under(box: Box, things: Things, unlabelled: int) -> int:
    under = {(kind, box.length > thing.length / 3.5) for kind, thing in things if thing.contains(box.centre, 4)}
    fliers = {(kind, whole) for kind, whole in under if kind != REJECTED}
    if len(fliers) > 1 or (DRONE, False) in fliers:  # a rotor is neither a drone nor a false alarm
        return UNSURE
    return fliers.pop()[0] if fliers else unlabelled


def _weight(record: TrackRecord) -> float:
    """Of each sample: those of one track say much the same."""
    return min(len(record.samples), 25) ** 0.5 / len(record.samples) * (FILMED_WEIGHT if record.filmed else 1)


def _stratum(record: TrackRecord) -> tuple[bool, int]:
    return record.filmed, int(size_shares(record.samples[-1].size_px, SIZES_PX).argmax())


def _mistaken(records: Sequence[TrackRecord]) -> list[TrackRecord]:
    """Some filmed dots get the looks of one of the other kind.

    Clips that were set aside share cameras and days with the rest, so the networks are hardly ever wrong about them.
    At a new site they are, and about one object throughout.
    """
    random, looks = Random(0), defaultdict(list)
    for record in records:
        looks[_stratum(record), record.kind].append(record.samples[-1])
    changed = []
    for record in records:
        others = looks[_stratum(record), {DRONE: OTHER, OTHER: DRONE}.get(record.kind, UNSURE)]
        if record.filmed and _stratum(record)[1] == 0 and others and random.random() < MISTAKEN_SHARE:
            other = random.choice(others)._asdict()
            borrowed = {name: other[name] for name in ("verify_drone", "verify_other", "judge_drone")}
            record = record._replace(samples=[features._replace(**borrowed) for features in record.samples])
        changed.append(record)
    return changed


def _balanced(records: Sequence[TrackRecord]) -> list[float]:
    """Data sets are mostly of drones, and the sky is not: at each size, other fliers weigh at least as much."""
    strata = [_stratum(record) for record in records]
    totals: dict[tuple, float] = defaultdict(lambda: 1.0)
    for record, stratum in zip(records, strata, strict=True):
        totals[stratum, record.kind] += _weight(record) * len(record.samples)

    def factor(record: TrackRecord, stratum: tuple[bool, int]) -> float:
        if record.kind == OTHER:
            return max(1, totals[stratum, DRONE] / totals[stratum, OTHER])
        last = record.samples[-1]
        return 1 if record.kind == DRONE or last.moved or last.isolation >= 1 else STILL_CLUTTER_WEIGHT

    return [_weight(record) * factor(record, stratum) for record, stratum in zip(records, strata, strict=True)]


def fit(records: Sequence[TrackRecord]) -> VerdictWeights:
    weighted = zip(_mistaken(records), _balanced(records), strict=True)
    rows = [(features, record.kind, weight) for record, weight in weighted for features in record.samples]
    terms = torch.tensor([(1.0, *features[1:]) for features, _, _ in rows])
    shares = torch.tensor(np.array([size_shares(features.size_px, SIZES_PX) for features, _, _ in rows])).float()
    kinds, weights = torch.tensor([row[1:] for row in rows]).T
    by_term = [[part.get(term, torch.nan) for term in TERMS] for part in (FLIER_SIGNS, DRONE_SIGNS)]
    signs = torch.tensor(by_term)[..., None].repeat(1, 1, len(SIZES_PX))
    signs[:, -len(Manner._fields) :, DOT_SIZES:] = torch.nan
    design = (terms[:, :, None] * shares[:, None]).flatten(1)
    free = torch.full((2, len(TERMS), len(SIZES_PX)), 0.3, requires_grad=True)
    optimiser = torch.optim.LBFGS([free], max_iter=400, line_search_fn="strong_wolfe")

    def table() -> torch.Tensor:
        return torch.where(signs == 0, free, signs.nan_to_num() * free**2)

    def loss() -> torch.Tensor:
        flier, drone = table().flatten(1) @ design.T
        nothing, other = functional.logsigmoid(-flier), functional.logsigmoid(flier) + functional.logsigmoid(-drone)
        likelihoods = {DRONE: other + drone, OTHER: other, NOTHING: nothing, NO_DRONE: torch.logaddexp(nothing, other)}
        cost = (
            SHRINKAGE * table().square().sum() + SMOOTHNESS * (table().diff() * ~signs[..., 1:].isnan()).square().sum()
        )
        for kind, likelihood in likelihoods.items():
            cost = cost - (likelihood * weights)[kinds == kind].sum()
        optimiser.zero_grad()
        cost.backward()
        return cost

    optimiser.step(loss)
    flier, drone = (
        {term: tuple(round(weight, 3) for weight in row) for term, row in zip(TERMS, part, strict=True) if term in used}
        for part, used in zip(table().tolist(), (FLIER_SIGNS, DRONE_SIGNS), strict=True)
    )
    return VerdictWeights(SIZES_PX, flier, drone)


def chances_of(classify: Classifier, records: Iterable[TrackRecord]) -> list[tuple[TrackRecord, np.ndarray]]:
    return [(record, np.array([classify(features).drone for features in record.samples])) for record in records]


def cross_validated(records: Sequence[TrackRecord]) -> list[tuple[TrackRecord, np.ndarray]]:
    """Each track's probabilities, from a fit that has seen nothing of its scene."""
    folds = [crc32(record.scene.encode()) % FOLDS for record in records]
    chances = []
    for fold in set(folds) if len(set(folds)) > 1 else ():
        learn, test = (
            [one for one, its in zip(records, folds, strict=True) if (its == fold) == side] for side in (False, True)
        )
        chances += chances_of(Classifier(fit(learn)), test)
    return chances


def score_verdict(chances: Sequence[tuple[TrackRecord, np.ndarray]]) -> VerdictScore:
    loss = weight = 0.0
    counts: Counter[tuple[bool, bool]] = Counter()
    for record, drone in chances:
        right = drone if record.kind == DRONE else 1 - drone
        loss -= _weight(record) * float(np.log(right + 1e-6).sum())
        weight += _weight(record) * len(drone)
        counts[record.kind == DRONE, bool(drone.max() >= CONFIRMED_FROM["normal"])] += 1
    drones, others = (counts[kind, True] + counts[kind, False] for kind in (True, False))
    return VerdictScore(loss / weight if weight else np.inf, drones, counts[True, True], others, counts[False, True])
