"""Short clips staged from a still picture: the camera wanders, and fliers, traffic and weather pass."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.simulation import shapes
from workers.simulation.paths import Path, straight, sway
from workers.simulation.scene import Flier
from workers.training.examples import DRONE, OTHER, REJECTED, Example
from workers.training.synthesis import drawn, effects, others, weather
from workers.training.synthesis.cutouts import Cutout, is_grey
from workers.training.synthesis.effects import log_uniform
from workers.training.synthesis.fixtures import burn_in
from workers.training.synthesis.pasting import lay_over

LARGEST = (512, 384)
STILL_CLIP, FLYING_CLIP = (1.4, 10), (4.0, 30)  # seconds, and frames a second
LENGTHS_PX = (2.5, 60.0)
WINGBEAT_PHASES = 12

Things = list[tuple[int, Box]]  # each one's kind and box
Shot = tuple[Frame, Things]


@dataclass(frozen=True)
class _Actor:
    kind: int
    length_px: float
    place: Callable[[float], np.ndarray]  # in the still's pixels
    look: Callable[[float], np.ndarray]  # premultiplied BGRA, centred on that place


def stage_clip(example: Example, cutouts: Sequence[Cutout], random: Random, flying: bool) -> Iterator[Shot]:
    """With `flying`, fliers are added. Otherwise the picture's own hover where they are."""
    height, width = example.picture.shape[:2]
    scale = min(1.0, min(LARGEST[0] / width, LARGEST[1] / height) * random.uniform(1, 1.5))
    still = cv2.resize(example.picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    things = [(int(kind), Box.around((x, y), w, h)) for kind, x, y, w, h in example.labels * (1, *[scale] * 4)]
    if random.random() < 0.08:
        weather.add_drops(still, random)
    actors = _traffic(still, things, random) + (_fliers(still, cutouts, random) if flying else [])
    if random.random() < 0.06:
        actors += [_flake(still, random) for _ in range(random.randint(8, 40))]
    seconds, fps = FLYING_CLIP if flying else STILL_CLIP
    camera, caption = _camera(still, random), random.random() if random.random() < 0.15 else None
    blur_px, noise = log_uniform(random, 0.3, 0.9), log_uniform(random, 0.3, 2.5)
    for number in range(round(seconds * fps)):
        time_s = number / fps
        view = camera(time_s)
        picture = effects.warp(still, view[:, :2], view[:, 2], still.shape[1::-1], cv2.BORDER_REPLICATE)
        shown = [(kind, Box.around(tuple(view @ (*box.centre, 1)), box.w, box.h)) for kind, box in things]
        for actor in actors:
            x, y = view @ (*actor.place(time_s), 1)
            if Box(0, 0, *still.shape[1::-1]).contains((x, y), actor.length_px):
                layer = cv2.GaussianBlur(np.pad(actor.look(time_s), ((2, 2), (2, 2), (0, 0))), (5, 5), blur_px)
                lay_over(layer, picture, x - layer.shape[1] / 2, y - layer.shape[0] / 2)
                shown.append((actor.kind, Box.around((x, y), actor.length_px, 0.7 * actor.length_px)))
        if caption is not None:
            burn_in(picture, Random(caption))
        yield Frame.from_bgr(number, time_s, effects.noised(picture, random, noise)), shown


def _camera(still: np.ndarray, random: Random) -> Callable[[float], np.ndarray]:
    """On a tripod, in the hand, or carried along, so that the near ground slides against the far."""
    reach_px = 0.0 if random.random() < 0.35 else log_uniform(random, 1, 0.06 * still.shape[1])
    slide = log_uniform(random, 0.005, 0.06) * (reach_px > 0 and random.random() < 0.4)
    wander = sway((0, 0, 0), (reach_px, reach_px / 2, slide), *_rhythm(random, 1.5, 7))

    def view(time_s: float) -> np.ndarray:
        x, y, shear = wander(time_s)
        return np.array([[1, shear, x - shear * len(still) / 2], [0, 1, y]])

    return view


def _rhythm(random: Random, shortest_s: float, longest_s: float) -> tuple[np.ndarray, np.ndarray]:
    periods_s = [random.uniform(shortest_s, longest_s) for _ in range(3)]
    return np.array(periods_s), np.array([random.uniform(0, math.tau) for _ in range(3)])


def _traffic(still: np.ndarray, things: Things, random: Random) -> list[_Actor]:
    """A small copy of a vehicle or a sign, with the ground that it stood on, slides off to one side."""
    actors = []
    for _, box in [thing for thing in things if thing[0] == REJECTED and thing[1].length > 8][:3]:
        patch = cv2.getRectSubPix(still, (round(box.w) + 2, round(box.h) + 2), box.centre)
        scale = min(1.0, log_uniform(random, 8, 60) / box.length)
        size = max(3, round(patch.shape[1] * scale)), max(3, round(patch.shape[0] * scale))
        opacity = cv2.blur(np.ones(size[::-1]), (3, 3), borderType=cv2.BORDER_CONSTANT)[..., None]
        colours = cv2.cvtColor(cv2.resize(patch, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2BGRA)
        speed_px_s = random.choice([-1, 1]) * random.uniform(0.5, 4) * max(size)
        course = straight((*box.centre, 0), (speed_px_s, random.gauss(0, 0.2) * speed_px_s, 0))
        actors.append(_fixed_look(REJECTED, (colours * opacity).astype(np.uint8), course))
    return actors


def _fixed_look(kind: int, layer: np.ndarray, course: Path) -> _Actor:
    return _Actor(kind, max(layer.shape[:2]), lambda time_s: course(time_s)[:2], lambda _: layer)


def _flake(still: np.ndarray, random: Random) -> _Actor:
    radius_px, (height, width) = random.randint(1, 4), still.shape[:2]
    layer = np.zeros((2 * radius_px + 1, 2 * radius_px + 1, 4), np.uint8)
    cv2.circle(layer, (radius_px, radius_px), radius_px, [random.randint(130, 240)] * 4, -1, cv2.LINE_AA)
    fall = straight((random.uniform(0, width), random.uniform(-height, height), 0), (15, random.uniform(30, 220), 0))
    flutter = sway((0, 0, 0), (random.uniform(0, 12), 0, 0), *_rhythm(random, 1, 3))
    return _fixed_look(REJECTED, layer, lambda time_s: fall(time_s) + flutter(time_s))


def _fliers(still: np.ndarray, cutouts: Sequence[Cutout], random: Random) -> list[_Actor]:
    """Drones come singly, and birds often in company."""
    shares = drawn.DRONES | drawn.OTHERS
    actors = []
    for make in random.choices(list(shares), list(shares.values()), k=3):
        length_px = max(log_uniform(random, *LENGTHS_PX), drawn.LEAST_PX.get(make, 0) / 3)
        for _ in range(random.choice([1, 1, 3, 5]) if make is others.bird else 1):
            actors.append(_flier(make, length_px * log_uniform(random, 0.7, 1.4), still, cutouts, random))
    return actors


def _flier(make: drawn.Maker, length_px: float, still: np.ndarray, cutouts: Sequence[Cutout], random: Random) -> _Actor:
    generator = np.random.default_rng(random.getrandbits(32))
    kind, seed = DRONE if make in drawn.DRONES else OTHER, random.getrandbits(20)
    pilot = Flier(_course(make, random), "drone" if kind == DRONE else "bird", seed=seed)
    models = (
        shapes.bird(generator, WINGBEAT_PHASES) if make is others.bird else [drawn.varied(make(generator), generator)]
    )
    beat_hz, below = random.uniform(2.5, 7), shapes.attitude(0, -random.triangular(-10, 50, 10))
    middle = _open_place(still, random)
    hot = is_grey(still) and still.mean() < 110
    photographs = [
        one for one in cutouts if one.kind == kind and one.thermal == hot and one.pixels.shape[1] > length_px
    ]
    photograph = random.choice(photographs) if photographs and kind == DRONE and random.random() < 0.5 else None

    def place(time_s: float) -> np.ndarray:
        return middle + (below @ (pilot.path(time_s) - pilot.path(FLYING_CLIP[0] / 2)))[:2] * (length_px, -length_px)

    def look(time_s: float) -> np.ndarray:
        turn = below @ pilot.attitude(time_s)
        if photograph:
            layer = shapes.draw_cutout(photograph.pixels, turn, length_px).pixels
        else:
            flapping = math.sin(0.9 * time_s + seed) < 0.5
            layer = shapes.draw(models[int(flapping * beat_hz * time_s % 1 * len(models))], turn, length_px).pixels
        return effects.repainted(layer, Random(seed), hot)

    return _Actor(kind, length_px, place, look)


def _course(make: drawn.Maker, random: Random) -> Path:
    """In the flier's own lengths, which are about a metre for a drone or a bird."""
    heading, style = random.uniform(0, math.tau), random.random()
    way = np.array([math.sin(heading), random.gauss(0, 0.1), math.cos(heading)])
    if make is others.bird:
        speed, lap_s = random.uniform(4, 14), random.choice([-1, 1]) * log_uniform(random, 7, 120)
        radius = speed * abs(lap_s) / math.tau
        main = sway((0, 0, 0), (radius, 4, radius), (lap_s, lap_s / 2.7, lap_s), (heading, 0, heading + math.pi / 2))
        stray = random.uniform(0, 2.5)
    elif make in drawn.OTHERS:
        main, stray = straight((0, 0, 0), way * log_uniform(random, 0.1, 4)), 0.02
    else:
        main = straight((0, 0, 0), way * (log_uniform(random, 1, 14) if style < 0.45 else 0.0))
        stray = log_uniform(random, 0.1, 12)
    weave = sway((0, 0, 0), (stray, stray / 3, stray), *_rhythm(random, 4 + stray / 4, 12))
    return lambda time_s: main(time_s) + weave(time_s)


def _open_place(still: np.ndarray, random: Random) -> np.ndarray:
    """Most often in the sky, if there is one."""
    places = [np.multiply(still.shape[1::-1], (random.uniform(0.1, 0.9), random.uniform(0.1, 0.9))) for _ in range(6)]
    if random.random() < 0.3:
        return places[0]
    return min(places, key=lambda place: cv2.getRectSubPix(still, (64, 48), tuple(place))[..., 1].std())
