"""An endless supply of training crops, which returns to the places where the networks raise false alarms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

import cv2
import numpy as np

from workers.detection.outputs import CELL_PX
from workers.training import effects
from workers.training.cutouts import Sprite, is_grey, too_faint
from workers.training.effects import log_uniform
from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE, Example
from workers.training.fixtures import burn_in
from workers.training.pasting import Paster

# Small crops are all edge, as the tracker's are. Large ones teach the networks the inside of a whole frame.
SIDES_PX = (96, 128, 96, 192, 96, 320)
BATCH_PIXELS = 64 * 96 * 96
MOST_LABELS = 8
MOST_MISTAKES = 6000
MISTAKE_LOGIT = -1.1  # a drone score of 0.25


@dataclass(frozen=True, slots=True)
class Spot:
    """A place in an example, and the magnification at which to look at it."""

    example: Example
    x: float
    y: float
    zoom: float


@dataclass(frozen=True)
class Crop:
    picture: np.ndarray
    labels: list[list[float]]
    spot: Spot
    matrix: np.ndarray  # with `shift`, takes the example's pixels to the crop's
    shift: np.ndarray
    drawn_on: bool  # a false alarm here may be the drawn clutter's doing


def stack(crops: Sequence[Crop]) -> tuple[np.ndarray, np.ndarray]:
    """Return the pictures as NHWC, and their labels padded with rows of zeros."""
    labels = np.zeros((len(crops), max(1, *(len(crop.labels) for crop in crops)), 5), np.float32)
    for rows, crop in zip(labels, crops, strict=True):
        rows[: len(crop.labels)] = np.reshape(crop.labels, (-1, 5))
    return np.stack([crop.picture for crop in crops]), labels


def _corners(picture: np.ndarray) -> np.ndarray:
    grey = cv2.pyrDown(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    found = cv2.goodFeaturesToTrack(grey, 200, 0.01, 10)
    return np.empty((0, 2)) if found is None else found.reshape(-1, 2) * 2


def _worth_as_ground(example: Example, look_alikes: int) -> float:
    """Pictures with nothing in them were taken for their clutter. Close-ups of a flier have little to offer."""
    area = example.picture.size / 3
    if not len(example.labels):
        return 9 * area / look_alikes**0.2
    covered = min(0.9, float(example.labels[:, 3] @ example.labels[:, 4]) / area)
    return area * (1 - covered) ** 6 / look_alikes**0.6


class Sampler:
    def __init__(self, examples: Sequence[Example], sprites: Sequence[Sprite], seed: int):
        self._random = Random(seed)
        self._examples = examples
        self._paster = Paster(sprites, self._random)
        self._grey = {example: is_grey(example.picture) for example in examples}
        self._corners: dict[Example, np.ndarray] = {}
        self._mistakes: dict[tuple[Example, int, int], Spot] = {}
        self._recent_mistakes: list[Spot] = []
        self._batch: list[Crop] = []
        self._rejected = [Spot(one, x, y, 1.2) for one in examples for _, x, y, _, _ in one.of_kind(REJECTED)]
        self._fliers = [(example, label) for example in examples for label in example.of_kind(DRONE, OTHER)]

        # A source with thousands of look-alike frames must not drown a small and varied one.
        strata = [(example.source, self._grey[example], label[0]) for example, label in self._fliers]
        sizes = Counter(strata)
        self._flier_ladder = list(accumulate(sizes[stratum] ** -0.65 for stratum in strata))
        scenes = Counter((example.source, example.scene) for example in examples)
        worths = (_worth_as_ground(example, scenes[example.source, example.scene]) for example in examples)
        self._ground_ladder = list(accumulate(worths))

    def batch(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        side = SIDES_PX[step % len(SIDES_PX)]
        self._batch = [self.crop(side) for _ in range(BATCH_PIXELS // side**2)]
        return stack(self._batch)

    def crop(self, side: int) -> Crop:
        """Some crops are made small and then enlarged, as the tracker enlarges a distant target."""
        random = self._random
        small = round(side / log_uniform(random, 1.3, 4)) if random.random() < 0.27 else side
        enlargement, draw = side / small, random.random()
        on_flier = bool(self._fliers) and draw < 0.42
        spot = self._flier_spot(small, enlargement) if on_flier else self._ground_spot()
        picture, matrix, shift = self._cut(spot, small, upright=on_flier)
        labels = _carried(spot.example.labels, matrix, shift, small)
        picture, drawn_on = self._dress(picture, labels, self._grey[spot.example], enlargement, on_flier)
        if small != side:
            smoothing = random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC])
            picture = cv2.resize(picture, (side, side), interpolation=smoothing)
        labels = [[kind, *(value * enlargement for value in box)] for kind, *box in labels]
        return Crop(picture, labels, spot, matrix * enlargement, shift * enlargement, drawn_on)

    def note_mistakes(self, logits: np.ndarray) -> None:
        """Remember the worst false alarm of each crop. A place is held once, so a missing label cannot take over."""
        for crop, cells in zip(self._batch, logits, strict=True):
            if crop.drawn_on or cells.max() < MISTAKE_LOGIT:
                continue
            row, column = divmod(int(cells.argmax()), cells.shape[1])
            x, y = np.linalg.solve(crop.matrix, (np.array([column, row]) + 0.5) * CELL_PX - crop.shift)
            key = (crop.spot.example, int(x // 24), int(y // 24))
            self._mistakes.pop(key, None)
            self._mistakes[key] = Spot(crop.spot.example, x, y, crop.spot.zoom)
            if len(self._mistakes) > MOST_MISTAKES:
                del self._mistakes[next(iter(self._mistakes))]
        self._recent_mistakes = list(self._mistakes.values())

    def _flier_spot(self, side: int, enlargement: float) -> Spot:
        random = self._random
        example, (_, x, y, width, height) = random.choices(self._fliers, cum_weights=self._flier_ladder)[0]
        length = max(width, height, 1)
        highest = min(1.7 if enlargement < 2 else 1.1, 0.8 * side / length)
        lowest = max(0.5 * side / min(example.picture.shape[:2]), 9 / enlargement / length)
        if length < 30:  # what tells a small drone from a bird is a pixel or two
            lowest = max(lowest, min(1, 14 / length))
        return Spot(example, x, y, log_uniform(random, min(lowest, highest, 1), highest))

    def _ground_spot(self) -> Spot:
        random = self._random
        if self._rejected and random.random() < 0.3:
            spot = random.choice(self._rejected)
        elif random.random() < min(0.4, len(self._recent_mistakes) / 500):
            spot = random.choice(self._recent_mistakes)
        else:
            example = random.choices(self._examples, cum_weights=self._ground_ladder)[0]
            if example not in self._corners:
                self._corners[example] = _corners(example.picture)
            corners, (height, width) = self._corners[example], example.picture.shape[:2]
            anywhere = random.uniform(0, width), random.uniform(0, height)
            x, y = corners[random.randrange(len(corners))] if len(corners) and random.random() < 0.7 else anywhere
            return Spot(example, x, y, log_uniform(random, 0.45, 1.5))
        return Spot(spot.example, spot.x, spot.y, min(max(spot.zoom * log_uniform(random, 0.75, 1.33), 0.35), 1.8))

    def _cut(self, spot: Spot, side: int, upright: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        random, source = self._random, spot.example.picture
        angle = random.gauss(0, 0.08) if upright or random.random() < 0.8 else random.uniform(-3.14, 3.14)
        matrix = effects.placement(spot.zoom, log_uniform(random, 0.87, 1.15), angle, random.random() < 0.5)
        half = side / 2 / spot.zoom
        centre = []
        for place, extent in (spot.x, source.shape[1]), (spot.y, source.shape[0]):
            margin = min(half * 0.8, extent / 2)
            centre.append(min(max(place + random.uniform(-0.7, 0.7) * half, margin), extent - margin))
        shift = side / 2 - matrix @ centre
        left, top = (max(0, int(middle - 1.6 * half)) for middle in centre)
        part, divisor = effects.shrunk(source[top : top + int(3.2 * half), left : left + int(3.2 * half)], spot.zoom)
        moved = shift + matrix @ (left, top)
        return effects.warp(part, matrix * divisor, moved, (side, side), cv2.BORDER_REPLICATE), matrix, shift

    def _dress(
        self, picture: np.ndarray, labels: list[list[float]], grey: bool, enlargement: float, on_flier: bool
    ) -> tuple[np.ndarray, bool]:
        """Add fixtures and fliers, then film the result. Also say whether any clutter was drawn."""
        random, drawn_on = self._random, False
        if not grey and not labels and random.random() < 0.12:
            picture, grey = effects.as_thermal(picture, random), True
        hot = grey and random.random() < 0.85
        room = len(picture) * enlargement / 96
        if not labels and random.random() < 0.3:
            drawn_on = True
            for _ in range(round(room)):
                self._paster.add_fixture(picture, hot, enlargement)
            self._paster.add_scrap(picture, hot)
        if not labels and random.random() < (0.3 if hot else 0.14):
            drawn_on = True
            self._paster.add_wisp(picture, hot, enlargement)
        for _ in range(round(room**2 * random.uniform(0, 0.7 if on_flier else 2.4))):
            if len(labels) < MOST_LABELS:
                self._paster.add_flier(picture, labels, hot, enlargement)
        picture = effects.relit(255 - picture if grey and random.random() < 0.15 else picture, random)
        if random.random() < 0.08:
            drawn_on = True
            burn_in(picture, random)
        if not on_flier or random.random() < 0.6:  # a real flier has been through a camera once already
            picture = effects.filmed(picture, random, sharp=enlargement > 1.5)
        for label in labels:
            if too_faint(picture, np.array(label)):  # lost in glare or gloom
                label[0] = UNSURE
        return picture, drawn_on


def _carried(labels: np.ndarray, matrix: np.ndarray, shift: np.ndarray, side: int) -> list[list[float]]:
    """Move labels into a crop. A flier that is mostly outside it, or far larger, becomes unsure."""
    carried = []
    for label in labels:
        x, y = (matrix @ label[1:3] + shift).tolist()
        width, height = np.sqrt(matrix**2 @ label[3:] ** 2).tolist()
        if label[0] != REJECTED and abs(x - side / 2) < (side + width) / 2 and abs(y - side / 2) < (side + height) / 2:
            whole = 0 < x < side and 0 < y < side and 2 < max(width, height) < 1.1 * side
            carried.append([float(label[0]) if whole else UNSURE, x, y, width, height])
    return carried
