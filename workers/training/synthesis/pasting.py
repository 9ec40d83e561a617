"""Adds fliers, and things that are not fliers, to a crop."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random

import cv2
import numpy as np

from workers.training.examples import DRONE, OTHER
from workers.training.synthesis.cutouts import Cutout
from workers.training.synthesis.effects import (
    log_uniform,
    mottled,
    over,
    placement,
    repainted,
    shrunk,
    smeared,
    step_of,
    warp,
)
from workers.training.synthesis.fixtures import HEAD_PX, MIDDLE, draw_fixture
from workers.training.synthesis.weather import drone_lamps, glowing, shine

DRAWN = "drawn"
MOTTLED = {DRONE: 0.15, OTHER: 0.4}  # most large cut-outs are drones, and are rough already
FIXTURE_COUNT = 2000
PLAIN_PX = 30
VANISHED_SHARE = 0.06


@dataclass
class Canvas:
    """A crop that is being made, and the same view a moment earlier."""

    picture: np.ndarray
    before: np.ndarray
    labels: list[list[float]]
    enlargement: float  # that it will get afterwards
    hot: bool  # fliers glow, as in thermal video
    night: bool
    moving: bool  # False for a still picture


def _can_be_seen(before: np.ndarray, after: np.ndarray, layer: np.ndarray, length_px: float, moved: bool) -> bool:
    """A still speck in foliage is no flier to any eye, and calling it one would teach the network to fear foliage."""
    covered = cv2.sumElems(layer)[3] / 255
    contrast = cv2.norm(before, after, cv2.NORM_L1) / 3 / max(covered, 2.5)
    busyness = float(cv2.meanStdDev(before)[1][1, 0])
    plain = min(1.0, (PLAIN_PX / length_px) ** 0.5)  # a large outline shows at less contrast
    return contrast > plain * (16 + busyness * (0.4 if moved else max(0.45, (14 / length_px) ** 1.8)))


def lay_over(layer: np.ndarray, picture: np.ndarray, left: float, top: float) -> None:
    """Put the layer on the picture, to a fraction of a pixel, and as far as it lies within it."""
    x, y = max(0, math.floor(left)), max(0, math.floor(top))
    behind = picture[y : max(0, math.ceil(top) + len(layer)), x : max(0, math.ceil(left) + layer.shape[1])]
    if behind.size:
        shift = np.array([left - x, top - y])
        behind[:] = over(warp(layer, np.eye(2), shift, behind.shape[1::-1], cv2.BORDER_CONSTANT), behind)


class Paster:
    def __init__(self, sprites: Sequence[Cutout], random: Random):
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

    def add_flier(self, canvas: Canvas) -> None:
        """Paste a flier where it is clear of the others and can be seen. Give up after a few tries."""
        random, side, hot = self._random, len(canvas.picture), canvas.hot
        sprite = random.choices(self._sprites, cum_weights=self._ladders[hot])[0]
        longest = min(side * 0.75, 140) if random.random() < 0.3 else 48 / canvas.enlargement
        length = max(sprite.least_px, log_uniform(random, 8 / canvas.enlargement, longest))
        length = min(length, max(sprite.pixels.shape[:2]) * (1.7 if sprite.family == DRAWN else 1.2))
        dx, dy = step_of(random, length) if canvas.moving and random.random() < 0.75 else (0.0, 0.0)
        shape, width, height = self._posed(sprite, length)
        lit = canvas.night and sprite.kind == DRONE and length > 10 and random.random() < 0.45
        rows, columns = shape.shape[:2]
        for _ in range(3 if max(rows, columns) < side else 0):
            left, top = random.randrange(side - columns), random.randrange(side - rows)
            x, y = left + columns / 2, top + rows / 2
            others = (label[1:] for label in canvas.labels)
            if any(abs(x - u) < (columns + w) / 2 + 4 and abs(y - v) < (rows + h) / 2 + 4 for u, v, w, h in others):
                continue
            layer = self._finished(shape, sprite, length, canvas)
            behind = canvas.picture[top : top + rows, left : left + columns]
            pasted = over(layer, behind)
            if canvas.moving and random.random() < VANISHED_SHARE:  # the change that it left behind is no flier
                return lay_over(layer, canvas.before, left, top)
            if lit or _can_be_seen(behind, pasted, layer, length, math.hypot(dx, dy) > 2):
                behind[:] = pasted
                lay_over(layer, canvas.before, left - dx, top - dy)
                for u, v, *lamp in drone_lamps(random, width, height) if lit else ():
                    shine(canvas.picture, x + u, y + v, *lamp)  # type: ignore[arg-type]
                    shine(canvas.before, x + u - dx, y + v - dy, *lamp)  # type: ignore[arg-type]
                canvas.labels.append([sprite.kind, x, y, width, height])
                return

    def _finished(self, shape: np.ndarray, sprite: Cutout, length_px: float, canvas: Canvas) -> np.ndarray:
        """Painted, and lit by the day, by floodlights, by its own lamps or hardly at all."""
        random, detailed = self._random, length_px > 14 and not canvas.hot
        layer = repainted(shape, random, canvas.hot)
        if sprite.family == DRAWN and detailed and random.random() < MOTTLED[sprite.kind]:
            layer = mottled(layer, random)
        if sprite.kind == DRONE and detailed and random.random() < (0.3 if canvas.night else 0.015):
            return glowing(layer, random)
        if canvas.night and random.random() < 0.55:
            return cv2.multiply(layer, (*[random.uniform(0.05, 0.7)] * 3, 1.0))
        return layer

    def _posed(self, sprite: Cutout, length_px: float) -> tuple[np.ndarray, float, float]:
        """Return the sprite scaled, tilted and centred on a clear layer, with its new width and height."""
        random, pixels, size = self._random, sprite.pixels, np.array(sprite.pixels.shape[1::-1])
        # Birds are mostly photographed from below, and watched from afar: squashing one lowers the view.
        flattest, tilt = (0.5, 0.25) if sprite.kind != DRONE and size[1] > max(16, size[0] / 2) else (0.8, 0.2)
        scale = length_px / max(pixels.shape[:2])
        matrix = placement(scale, log_uniform(random, flattest, 1.2), random.gauss(0, tilt), random.random() < 0.5)
        width, height = np.sqrt(matrix**2 @ size**2)
        canvas = np.ceil(np.abs(matrix) @ size).astype(int) + 5
        pixels, divisor = shrunk(pixels, scale)
        shift = canvas / 2 - matrix @ size / 2 + random.uniform(-0.4, 0.4)
        layer = warp(pixels, matrix * divisor, shift, tuple(canvas), cv2.BORDER_CONSTANT)
        if random.random() < 0.3:
            layer = cv2.GaussianBlur(layer, (3, 3), random.uniform(0.4, 0.7))
        elif random.random() < 0.15:  # smeared by its own speed
            layer = smeared(layer, length_px * random.uniform(0.03, 0.15), random.gauss(0, 0.7))
        return layer, width, height

    def add_fixture(self, canvas: Canvas, neon: bool = False) -> None:
        random, side, enlargement = self._random, len(canvas.picture), canvas.enlargement
        scale = log_uniform(random, max(6, 10 / enlargement), 64 / enlargement) / HEAD_PX
        angle = random.gauss(0, 0.04) if random.random() < 0.85 else random.uniform(-math.pi, math.pi)
        matrix = placement(scale, log_uniform(random, 0.7, 1.3), angle, random.random() < 0.5)
        pixels, divisor = shrunk(random.choice(self._fixtures), scale)
        shift = np.array([random.uniform(0.1, 0.9), random.uniform(0.1, 0.8)]) * side - matrix @ (MIDDLE, MIDDLE)
        pixels = glowing(pixels, random) if neon else repainted(pixels, random, canvas.hot)
        layer = warp(pixels, matrix * divisor, shift, (side, side), cv2.BORDER_REPLICATE)
        canvas.picture[:] = over(layer, canvas.picture)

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

    def add_scrap(self, canvas: Canvas) -> None:
        """Paste a shapeless fleck on busy ground, so that being pasted, or moving, is no sign of being a flier."""
        random, side = self._random, len(canvas.picture)
        span = random.randint(8, min(32, side - 1))
        left, top = random.randrange(side - span), random.randrange(side - span)
        if cv2.meanStdDev(canvas.picture[top : top + span, left : left + span])[1][1, 0] < 12:
            return
        layer = np.zeros((span * 2, span * 2, 4), np.uint8)
        corners = np.array([[random.uniform(2, 2 * span - 2) for _ in range(2)] for _ in range(random.randint(3, 6))])
        cv2.fillPoly(layer, [corners.astype(np.int32)], (*[random.randrange(256)] * 3, 255))
        layer = repainted(shrunk(layer, 0.5)[0], random, canvas.hot)
        dx, dy = step_of(random, span) if span > 14 else (0.0, 0.0)  # a moving speck may well be a flier
        lay_over(layer, canvas.picture, left, top)
        lay_over(layer, canvas.before, left - dx, top - dy)
