"""An endless supply of sequences: flights at every distance, through many lenses."""

import math
from collections import defaultdict
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from workers.model.messages.detection import SEQUENCE_FRAMES, SEQUENCE_SIDE_PX
from workers.training.examples import DRONE, Example
from workers.training.samplers.flights import FRAMES, SIDE_PX
from workers.training.synthesis.effects import log_uniform, placement, warp
from workers.training.synthesis.pasting import DRAWN

BATCH = 48
LENGTHS_PX = (0.8, 13.0)
POINT_PX = 3.3  # the length that a point of light seems to have
# Nearly all filmed dots are birds and aircraft. The network would learn that, and nothing about the dot.
LEAST_FILMED_PX = 2.8
DRAWN_SHARE = 0.3
NOISE_PX = 256


class SequenceSampler:
    """At each length there are as many drones as other fliers, so that size says nothing."""

    def __init__(self, flights: Sequence[Example], seed: int):
        self.random = Random(seed)
        scenes: dict[tuple[bool, bool], dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
        for flight in flights:
            if _length_px(flight) >= LEAST_FILMED_PX:
                scenes[flight.labels[0, 0] == DRONE, flight.source == DRAWN][flight.scene].append(flight)
        self._scenes = {kind: list(found.values()) for kind, found in scenes.items()}
        white = np.random.default_rng(seed).standard_normal((NOISE_PX, NOISE_PX, SEQUENCE_FRAMES), np.float32)
        noises = [white, *(cv2.GaussianBlur(white, (0, 0), sigma) for sigma in (0.5, 0.8))]
        noises.append(cv2.GaussianBlur(white[..., 0], (0, 0), 4))
        *self._grains, self._clouds = [noise / noise.std() for noise in noises]
        away = np.hypot(*np.indices((SIDE_PX, SIDE_PX)) - (SIDE_PX - 1) / 2)
        self._taper = np.interp(away, (0.3 * SIDE_PX, 0.48 * SIDE_PX), (1, 0)).astype(np.float32)[..., None]

    def batch(self, step: int, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
        drones = np.arange(multiple * BATCH) % 2
        return np.stack([self._sequence(bool(drone)) for drone in drones]), drones.astype(np.float32)

    def note_mistakes(self, logits: np.ndarray) -> None:
        """Some dots cannot be told apart, so mistakes are not shown again."""

    def _sequence(self, drone: bool) -> np.ndarray:
        random, length_px = self.random, log_uniform(self.random, *LENGTHS_PX)
        flight = self._flight(drone, length_px)
        stride = 2 if random.random() < 0.25 else 1
        start = random.randrange(FRAMES - stride * (SEQUENCE_FRAMES - 1))
        squares = flight.picture[..., start::stride][..., :SEQUENCE_FRAMES][..., :: random.choice((1, -1))]
        return self._filmed(np.ascontiguousarray(squares, np.float32), length_px / _length_px(flight), flight)

    def _flight(self, drone: bool, length_px: float) -> Example:
        """One that need not be enlarged much, and for choice one that was filmed at about this length."""
        random = self.random
        if random.random() > DRAWN_SHARE and (scenes := self._scenes.get((drone, False))):
            for _ in range(30):
                flight = random.choice(random.choice(scenes))
                if random.random() ** 2 < length_px / _length_px(flight) < 1.5:
                    return flight
        return random.choice(self._scenes[drone, True][0])

    def _filmed(self, squares: np.ndarray, scale: float, flight: Example) -> np.ndarray:
        random, drawn = self.random, flight.source == DRAWN
        lifted = drawn or scale < 0.7 or random.random() < 0.3
        if lifted:
            sparse = squares[::5, ::5]
            level: np.ndarray = np.median(sparse, axis=(0, 1))  # as one expression, this takes mypy many minutes
            squares = (squares - level) * self._taper
        sigma_px = math.sqrt(max((random.uniform(0.35, 0.9) / scale) ** 2 - 0.4 * (not drawn), 0.1))
        step = 3 if scale < 0.25 else 1
        if step > 1:  # or the blur would spill out of the square
            third = SIDE_PX // 3
            small = squares.reshape(third, 3, third, 3, -1).mean(axis=(1, 3))
            squares = np.pad(small, ((third, third), (third, third), (0, 0)))
        squares = self._placed(cv2.GaussianBlur(squares, (0, 0), sigma_px / step), scale * step, 0.3 * lifted)
        if random.random() < 0.4:
            edge = random.uniform(0.2, 1.2)
            squares = cv2.addWeighted(squares, 1 + edge, cv2.GaussianBlur(squares, (0, 0), 1), -edge, 0)
        if not lifted:
            return squares + self._piece(random.choice(self._grains)) * random.uniform(0, 1)
        strength = log_uniform(random, 10, 120)
        squares *= strength / (np.abs(squares).max(axis=(0, 1)).mean() + 0.01)
        # A point twinkles as it crosses from one pixel to the next. That is no wingbeat.
        twinkle = random.uniform(0, 0.2) / (1 + (scale * _length_px(flight) / 2) ** 2)
        squares *= np.array([random.gauss(1, twinkle) for _ in range(SEQUENCE_FRAMES)], np.float32)
        sky = self._passing_sky() * log_uniform(random, 0.1, 0.2 * strength)
        return squares + sky + self._piece(random.choice(self._grains)) * log_uniform(random, 0.3, 2.2)

    def _placed(self, squares: np.ndarray, scale: float, wander_px: float) -> np.ndarray:
        """A moving dot falls on the pixels differently in each frame."""
        random, side = self.random, SEQUENCE_SIDE_PX
        matrix = placement(scale, 1.0, random.gauss(0, 0.06), random.random() < 0.5)
        shift = side / 2 - matrix @ (SIDE_PX / 2, SIDE_PX / 2) + (random.gauss(0, 0.3), random.gauss(0, 0.3))
        wanders = [(random.gauss(0, wander_px / 2), random.gauss(0, wander_px / 2)) for _ in range(SEQUENCE_FRAMES)]
        return cv2.merge(
            [
                warp(square, matrix, shift + wander, (side, side), cv2.BORDER_REPLICATE)
                for square, wander in zip(cv2.split(squares), wanders, strict=True)
            ]
        )

    def _passing_sky(self) -> np.ndarray:
        random, side = self.random, SEQUENCE_SIDE_PX
        x, y = (random.uniform(0.3, 0.6) * NOISE_PX for _ in range(2))
        across_px, down_px = (random.uniform(-1, 1) * log_uniform(random, 0.05, most) for most in (4, 2))
        centres = ((x + across_px * number, y + down_px * number) for number in range(SEQUENCE_FRAMES))
        return cv2.merge([cv2.getRectSubPix(self._clouds, (side, side), centre) for centre in centres])

    def _piece(self, noise: np.ndarray) -> np.ndarray:
        x, y = (self.random.randrange(NOISE_PX - SEQUENCE_SIDE_PX) for _ in range(2))
        return noise[y : y + SEQUENCE_SIDE_PX, x : x + SEQUENCE_SIDE_PX]


def _length_px(flight: Example) -> float:
    """Without the lens's blur."""
    return math.sqrt(max(float(flight.labels[0, 3]) ** 2 - POINT_PX**2, 0.0))
