"""An endless supply of training crops, which returns to the places where the networks raise false alarms."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

import cv2
import numpy as np

from workers.detection.inputs import with_change
from workers.detection.outputs import CELL_PX
from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE, Example
from workers.training.synthesis import effects, weather
from workers.training.synthesis.cutouts import Cutout, is_grey, too_faint
from workers.training.synthesis.effects import log_uniform
from workers.training.synthesis.fixtures import burn_in
from workers.training.synthesis.pasting import Canvas, Paster

# Small crops are all edge, as the tracker's are. Large ones teach the networks the inside of a whole frame.
SIDES_PX = (96, 128, 96, 192, 96, 320)
BATCH_PIXELS = 64 * 96 * 96
MOST_LABELS = 8
MOST_MISTAKES = 6000
MISTAKE_LOGIT = -1.1  # a drone score of 0.25


@dataclass(frozen=True, slots=True)
class CropPlace:
    """A place in an example, and the magnification at which to look at it."""

    example: Example
    x: float
    y: float
    zoom: float


@dataclass(frozen=True)
class Crop:
    picture: np.ndarray  # BGR, and the change since a moment before
    labels: list[list[float]]
    real: int  # how many of the labels, from the first, were filmed there and not pasted
    rejected: list[list[float]]  # known clutter, such as cars
    spot: CropPlace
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
    fliers = example.of_kind(DRONE, OTHER, UNSURE)
    covered = min(0.9, float(fliers[:, 3] @ fliers[:, 4]) / area)
    return 2 * area * (1 - covered) ** 6 / look_alikes**0.6


class CropSampler:
    def __init__(self, examples: Sequence[Example], sprites: Sequence[Cutout], seed: int):
        self.random = Random(seed)
        self._examples = examples
        self._paster = Paster(sprites, self.random)
        self._grey = {example: is_grey(example.picture) for example in examples}
        self._corners: dict[Example, np.ndarray] = {}
        self._mistakes: dict[tuple[Example, int, int], CropPlace] = {}
        self._recent_mistakes: list[CropPlace] = []
        self._unnoted: deque[list[Crop]] = deque()
        self._rejected = [one for one in examples if len(one.of_kind(REJECTED))]
        self._fliers = [(example, label) for example in examples for label in example.of_kind(DRONE, OTHER)]

        # A source with thousands of look-alike frames must not drown a small and varied one.
        strata = [(example.source, self._grey[example], label[0]) for example, label in self._fliers]
        scenes = Counter((example.source, example.scene) for example in examples)
        shares = [scenes[one.source, one.scene] ** -0.4 / len(one.labels) ** 0.5 for one, _ in self._fliers]
        sizes: dict[tuple, float] = defaultdict(float)
        for stratum, share in zip(strata, shares, strict=True):
            sizes[stratum] += share
        weights = (share * sizes[stratum] ** -0.5 for stratum, share in zip(strata, shares, strict=True))
        self._flier_ladder = list(accumulate(weights))
        worths = (_worth_as_ground(example, scenes[example.source, example.scene]) for example in examples)
        self._ground_ladder = list(accumulate(worths))

    def batch(self, step: int, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
        side = SIDES_PX[step % len(SIDES_PX)]
        self._unnoted.append([self.crop(side) for _ in range(multiple * BATCH_PIXELS // side**2)])
        return stack(self._unnoted[-1])

    def crop(self, side: int, for_judge: bool = False) -> Crop:
        """Some crops are made small and then enlarged, as the tracker enlarges a distant target.

        The judge's are never enlarged, are less crowded, and show no change.
        """
        random = self.random
        small = round(side / log_uniform(random, 1.3, 4)) if random.random() < 0.27 and not for_judge else side
        enlargement, draw = side / small, random.random()
        on_flier = bool(self._fliers) and draw < 0.42
        spot = self._flier_spot(small, enlargement) if on_flier else self._ground_spot(small)
        picture, matrix, shift = self._cut(spot, small, upright=on_flier)
        things = _carried(spot.example.labels, matrix, shift, small)
        labels, grey = [label for label in things if label[0] != REJECTED], self._grey[spot.example]
        real = len(labels)
        if not grey and not labels and random.random() < 0.1:
            picture, grey = effects.as_thermal(picture, random), True
        hot, night = grey and random.random() < 0.85, not grey and not labels and random.random() < 0.14
        canvas = Canvas(
            picture, picture.copy(), labels, enlargement, hot, night, random.random() < 0.7 and not for_judge
        )
        drawn_on = self._dress(canvas, on_flier, 0.3 if for_judge else 1.0)
        if canvas.moving:
            self._stir(canvas, [thing[1:] for thing in things])
        picture = self._film(canvas, grey, on_flier)
        for label in labels:
            if too_faint(picture, np.array(label)):  # lost in glare or gloom
                label[0] = UNSURE
        if small != side:
            smoothing = random.choice([cv2.INTER_LINEAR, cv2.INTER_CUBIC])
            picture = cv2.resize(picture, (side, side), interpolation=smoothing)
        labels, rejected = (
            [[kind, *(value * enlargement for value in box)] for kind, *box in rows]
            for rows in (labels, [thing for thing in things if thing[0] == REJECTED])
        )
        return Crop(picture, labels, real, rejected, spot, matrix * enlargement, shift * enlargement, drawn_on)

    def note_mistakes(self, logits: np.ndarray) -> None:
        """Remember the worst false alarm of each crop. A place is held once, so a missing label cannot take over."""
        for crop, cells in zip(self._unnoted.popleft(), logits, strict=False):
            if crop.drawn_on or cells.max() < MISTAKE_LOGIT:
                continue
            row, column = divmod(int(cells.argmax()), cells.shape[1])
            x, y = np.linalg.solve(crop.matrix, (np.array([column, row]) + 0.5) * CELL_PX - crop.shift)
            key = (crop.spot.example, int(x // 24), int(y // 24))
            self._mistakes.pop(key, None)
            self._mistakes[key] = CropPlace(crop.spot.example, x, y, crop.spot.zoom)
            if len(self._mistakes) > MOST_MISTAKES:
                del self._mistakes[next(iter(self._mistakes))]
        self._recent_mistakes = list(self._mistakes.values())

    def _flier_spot(self, side: int, enlargement: float) -> CropPlace:
        random = self.random
        example, (_, x, y, width, height) = random.choices(self._fliers, cum_weights=self._flier_ladder)[0]
        length = max(width, height, 1)
        highest = min(1.7 if enlargement < 2 else 1.1, 0.8 * side / length)
        lowest = max(0.5 * side / min(example.picture.shape[:2]), 9 / enlargement / length)
        if length < 30:  # what tells a small drone from a bird is a pixel or two
            lowest = max(lowest, min(1, 14 / length))
        return CropPlace(example, x, y, log_uniform(random, min(lowest, highest, 1), highest))

    def _ground_spot(self, side: int) -> CropPlace:
        random = self.random
        if self._rejected and random.random() < 0.25:
            example = random.choice(self._rejected)
            _, x, y, width, height = random.choice(example.of_kind(REJECTED).tolist())
            highest = min(1.5, 0.7 * side / max(width, height))
            return CropPlace(example, x, y, log_uniform(random, max(0.3 * highest, 0.08), highest))
        if random.random() < min(0.4, len(self._recent_mistakes) / 500):
            spot = random.choice(self._recent_mistakes)
        else:
            example = random.choices(self._examples, cum_weights=self._ground_ladder)[0]
            if example not in self._corners:
                self._corners[example] = _corners(example.picture)
            corners, (height, width) = self._corners[example], example.picture.shape[:2]
            anywhere = random.uniform(0, width), random.uniform(0, height)
            x, y = corners[random.randrange(len(corners))] if len(corners) and random.random() < 0.7 else anywhere
            return CropPlace(example, x, y, log_uniform(random, min(0.45, side / min(height, width)), 1.5))
        return CropPlace(spot.example, spot.x, spot.y, min(max(spot.zoom * log_uniform(random, 0.75, 1.33), 0.1), 1.8))

    def _cut(self, spot: CropPlace, side: int, upright: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        random, source = self.random, spot.example.picture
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

    def _dress(self, canvas: Canvas, on_flier: bool, crowd: float) -> bool:
        """Add fixtures, fliers and weather. Say whether any clutter was drawn."""
        random, picture, enlargement, bare = self.random, canvas.picture, canvas.enlargement, not canvas.labels
        room = len(picture) * enlargement / 96
        fixtures, wisp = bare and random.random() < 0.25, bare and random.random() < (0.3 if canvas.hot else 0.12)
        drops = bare and not canvas.hot and random.random() < 0.06
        for _ in range(round(room) * fixtures):
            self._paster.add_fixture(canvas)
        if wisp:
            self._paster.add_wisp(picture, canvas.hot, enlargement)
        if drops:
            weather.add_drops(picture, random)
        if canvas.night:
            picture[:] = weather.darkened(picture, random)
            if random.random() < 0.25:
                self._paster.add_fixture(canvas, neon=True)
        if bare and random.random() < 0.1:  # the camera swings after its target, which stays sharp
            picture[:] = effects.smeared(picture, log_uniform(random, 2, 14), random.gauss(0, 0.6))
        canvas.before[:] = picture
        if canvas.night:
            weather.add_lamps(picture, canvas.before, random)
        if fixtures:
            self._paster.add_scrap(canvas)
        for _ in range(round(crowd * room**2 * random.uniform(0, 0.7 if on_flier else 2.0))):
            if len(canvas.labels) < MOST_LABELS:
                self._paster.add_flier(canvas)
        if snow := not canvas.hot and random.random() < 0.06:
            fall = log_uniform(random, 2e-4, 1.5e-3), *random.choice([(7, 0.1), (5, 1.0), (1.5, 15.0)])
            weather.add_snow(picture, random, *fall)
            weather.add_snow(canvas.before, random, *fall)
        return fixtures or wisp or drops or snow or canvas.night

    def _stir(self, canvas: Canvas, things: list[list[float]]) -> None:
        """Let real fliers, traffic and a few patches of foliage have been elsewhere a moment ago."""
        random, side = self.random, len(canvas.before)
        patches = [[random.uniform(0, side), random.uniform(0, side), *[log_uniform(random, 8, 60)] * 2]]
        for box in [*things[:12], *patches * (random.random() < 0.5)]:
            if random.random() < 0.6:
                effects.stir(canvas.before, box, effects.step_of(random, max(box[2:]) / 6))

    def _film(self, canvas: Canvas, grey: bool, on_flier: bool) -> np.ndarray:
        """Light and compress both moments alike. Return the later, with the change as its fourth channel."""
        random, side = self.random, len(canvas.picture)
        both = (
            np.vstack([canvas.picture, effects.misaligned(canvas.before, random)]) if canvas.moving else canvas.picture
        )
        both = effects.relit(255 - both if grey and random.random() < 0.1 else both, random)
        if random.random() < 0.08:
            seed = random.random()
            for top in range(0, len(both), side):
                burn_in(both[top : top + side], Random(seed))
        if not on_flier or random.random() < 0.6:  # a real flier has been through a camera once already
            both = effects.filmed(both, random, sharp=canvas.enlargement > 1.5)
        luma = cv2.cvtColor(both, cv2.COLOR_BGR2GRAY)
        return with_change(both[:side], luma[:side], luma[-side:])


def _carried(labels: np.ndarray, matrix: np.ndarray, shift: np.ndarray, side: int) -> list[list[float]]:
    """Move labels into a crop. A flier that is mostly outside it, or far larger, becomes unsure."""
    carried = []
    for label in labels:
        x, y = (matrix @ label[1:3] + shift).tolist()
        width, height = np.sqrt(matrix**2 @ label[3:] ** 2).tolist()
        if abs(x - side / 2) < (side + width) / 2 and abs(y - side / 2) < (side + height) / 2:
            whole = 0 < x < side and 0 < y < side and 2 < max(width, height) < 1.1 * side
            carried.append([float(label[0]) if whole or label[0] == REJECTED else UNSURE, x, y, width, height])
    return carried
