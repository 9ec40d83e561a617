"""Adds fliers, and things that are not fliers, to a crop."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from random import Random

import cv2
import numpy as np

from workers.training.cutouts import Sprite
from workers.training.effects import log_uniform, mottled, over, placement, repainted, shrunk, warp
from workers.training.examples import DRONE, OTHER
from workers.training.fixtures import HEAD_PX, MIDDLE, draw_fixture

DRAWN = "drawn"
MOTTLED = {DRONE: 0.15, OTHER: 0.4}  # most large cut-outs are drones, and are rough already
FIXTURE_COUNT = 2000


def _can_be_seen(before: np.ndarray, after: np.ndarray, layer: np.ndarray, length_px: float) -> bool:
    """A speck in foliage is no flier to any eye, and calling it one would teach the network to fear foliage."""
    covered = cv2.sumElems(layer)[3] / 255
    contrast = cv2.norm(before, after, cv2.NORM_L1) / 3 / max(covered, 2.5)
    busyness = float(cv2.meanStdDev(before)[1][1, 0])
    return contrast > 24 + busyness * max(0.7, (15 / length_px) ** 1.8)


class Paster:
    def __init__(self, sprites: Sequence[Sprite], random: Random):
        self._random, self._sprites = random, sprites
        sizes = Counter((sprite.family, sprite.kind) for sprite in sprites)
        weights = [
            (3.5 if sprite.family == DRAWN else 1) * max(sizes[sprite.family, sprite.kind], 100) ** -0.75
            for sprite in sprites
        ]
        # A thermal blob in a daylight scene would be a drone like none that exists.
        in_daylight = [weight * (not sprite.thermal) for weight, sprite in zip(weights, sprites, strict=True)]
        in_thermal = [weight * (4 if sprite.thermal else 1) for weight, sprite in zip(weights, sprites, strict=True)]
        self._ladders = {False: list(accumulate(in_daylight)), True: list(accumulate(in_thermal))}
        self._fixtures = [draw_fixture(random) for _ in range(min(FIXTURE_COUNT, len(sprites)))]

    def add_flier(self, crop: np.ndarray, labels: list[list[float]], hot: bool, enlargement: float) -> None:
        """Paste a flier where it is clear of the others and can be seen. Give up after a few tries."""
        random, side = self._random, len(crop)
        sprite = random.choices(self._sprites, cum_weights=self._ladders[hot])[0]
        longest = side * 0.75 if random.random() < 0.25 else 48 / enlargement
        length = max(sprite.least_px, log_uniform(random, 9 / enlargement, longest))
        length = min(length, max(sprite.pixels.shape[:2]) * (1.7 if sprite.family == DRAWN else 1.2))
        shape, width, height = self._posed(sprite, length)
        rows, columns = shape.shape[:2]
        for _ in range(3 if max(rows, columns) < side else 0):
            left, top = random.randrange(side - columns), random.randrange(side - rows)
            x, y = left + columns / 2, top + rows / 2
            if any(abs(x - u) < (columns + w) / 2 + 4 and abs(y - v) < (rows + h) / 2 + 4 for _, u, v, w, h in labels):
                continue
            layer, behind = repainted(shape, random, hot), crop[top : top + rows, left : left + columns]
            if sprite.family == DRAWN and not hot and length > 14 and random.random() < MOTTLED[sprite.kind]:
                layer = mottled(layer, random)
            pasted = over(layer, behind)
            if _can_be_seen(behind, pasted, layer, length):
                behind[:] = pasted
                labels.append([sprite.kind, x, y, width, height])
                return

    def _posed(self, sprite: Sprite, length_px: float) -> tuple[np.ndarray, float, float]:
        """Return the sprite scaled, tilted and centred on a clear layer, with its new width and height."""
        random, pixels, size = self._random, sprite.pixels, np.array(sprite.pixels.shape[1::-1])
        # Birds are mostly photographed from below, and watched from afar: squashing one lowers the view.
        flattest, tilt = (0.5, 0.25) if sprite.kind != DRONE and size[1] > max(16, size[0] / 2) else (0.85, 0.15)
        scale = length_px / max(pixels.shape[:2])
        matrix = placement(scale, log_uniform(random, flattest, 1.2), random.gauss(0, tilt), random.random() < 0.5)
        width, height = np.sqrt(matrix**2 @ size**2)
        canvas = np.ceil(np.abs(matrix) @ size).astype(int) + 5
        pixels, divisor = shrunk(pixels, scale)
        shift = canvas / 2 - matrix @ size / 2 + random.uniform(-0.4, 0.4)
        layer = warp(pixels, matrix * divisor, shift, tuple(canvas), cv2.BORDER_CONSTANT)
        if random.random() < 0.3:
            layer = cv2.GaussianBlur(layer, (3, 3), random.uniform(0.4, 0.7))
        return layer, width, height

    def add_fixture(self, crop: np.ndarray, hot: bool, enlargement: float) -> None:
        random, side = self._random, len(crop)
        scale = log_uniform(random, max(6, 10 / enlargement), 64 / enlargement) / HEAD_PX
        angle = random.gauss(0, 0.04) if random.random() < 0.85 else random.uniform(-math.pi, math.pi)
        matrix = placement(scale, log_uniform(random, 0.7, 1.3), angle, random.random() < 0.5)
        pixels, divisor = shrunk(random.choice(self._fixtures), scale)
        shift = np.array([random.uniform(0.1, 0.9), random.uniform(0.1, 0.8)]) * side - matrix @ (MIDDLE, MIDDLE)
        layer = warp(repainted(pixels, random, hot), matrix * divisor, shift, (side, side), cv2.BORDER_REPLICATE)
        crop[:] = over(layer, crop)

    def add_wisp(self, crop: np.ndarray, hot: bool, enlargement: float) -> None:
        """Paste a shred of cloud, or a smear on the lens. What is soft at a size where a flier is sharp is none."""
        random, side = self._random, len(crop)
        width = min(side - 1, round(log_uniform(random, max(14, 24 / enlargement), 80)))
        height = max(8, round(width * random.uniform(0.3, 0.8)))
        puffs = np.zeros((24, 24), np.uint8)
        for _ in range(random.randint(2, 7)):
            place = round(random.uniform(6, 17)), round(random.uniform(7, 16))
            cv2.circle(puffs, place, random.randint(1, 4), (random.randint(100, 255),), -1)
        density = cv2.resize(cv2.GaussianBlur(puffs, (7, 7), random.uniform(1, 2)), (width, height))
        if hot and width >= 24:  # warm clouds, roofs and vehicles saturate a thermal camera
            density = cv2.convertScaleAbs(density, alpha=random.uniform(1, 5))
        opacity, shade = (
            random.uniform(0.15, 1 if hot else 0.8),
            random.uniform(0.7, 1) if hot or random.random() < 0.7 else 0.3,
        )
        layer = cv2.transform(density[..., None], np.array([[shade], [shade], [shade], [1]]) * opacity)
        left, top = random.randrange(side - width), random.randrange(side - height)
        behind = crop[top : top + height, left : left + width]
        behind[:] = over(layer, behind)

    def add_scrap(self, crop: np.ndarray, hot: bool) -> None:
        """Paste a shapeless fleck on busy ground, so that having been pasted is no sign of being a flier."""
        random, side = self._random, len(crop)
        span = random.randint(8, min(32, side - 1))
        left, top = random.randrange(side - span), random.randrange(side - span)
        behind = crop[top : top + span, left : left + span]
        if cv2.meanStdDev(behind)[1][1, 0] < 12:
            return
        layer = np.zeros((span * 2, span * 2, 4), np.uint8)
        corners = np.array([[random.uniform(2, 2 * span - 2) for _ in range(2)] for _ in range(random.randint(3, 6))])
        cv2.fillPoly(layer, [corners.astype(np.int32)], (*[random.randrange(256)] * 3, 255))
        behind[:] = over(repainted(shrunk(layer, 0.5)[0], random, hot), behind)
