"""Night, snow, rain, and drops on the dome."""

from random import Random

import cv2
import numpy as np

from workers.training.synthesis.effects import log_uniform

Colour = tuple[float, float, float]  # BGR
RED, GREEN, BLUE, WHITE, AMBER = (40, 40, 255), (120, 255, 50), (255, 120, 40), (255, 250, 245), (70, 170, 255)
CYAN, VIOLET = (255, 230, 60), (255, 60, 200)


def darkened(picture: np.ndarray, random: Random) -> np.ndarray:
    """A daylight scene as at night: black, or glowing with the town's light in mist."""
    cast = np.array(random.choice([WHITE, WHITE, AMBER, (255, 200, 150)])) / 255
    gain, mist = log_uniform(random, 0.06, 0.5), log_uniform(random, 2, 130)
    return cv2.transform(picture, np.column_stack([np.diag(cast * gain), cast * mist]))


def shine(picture: np.ndarray, x: float, y: float, radius_px: float, colour: Colour, halo: float) -> None:
    """Add a lamp, whose core burns out to white."""
    reach = round(radius_px * 6 + 2)
    left, top = max(0, round(x) - reach), max(0, round(y) - reach)
    part = picture[top : max(0, round(y) + reach), left : max(0, round(x) + reach)]
    places: np.ndarray = np.indices(part.shape[:2], np.float32)
    away = np.hypot(places[1] + (left + 0.5 - x), places[0] + (top + 0.5 - y)) / radius_px
    core: np.ndarray = np.exp(-away * away)
    glow = core * 2.2 + core ** (1 / 9) * halo
    part[:] = np.minimum(part + glow[..., None] * np.array(colour, np.float32), 255)


def glowing(layer: np.ndarray, random: Random) -> np.ndarray:
    """Strips of lamps along a sprite, in one or two colours, which bloom past its outline."""
    rows, columns = layer.shape[:2]
    places: np.ndarray = np.indices((rows, columns), np.float32)
    down, across = places[0] / rows - 0.5, places[1] / columns - 0.5
    side = 1 / (1 + np.exp(random.gauss(0, 20) * across + random.gauss(0, 20) * down))[..., None]
    first, second = (np.array(random.choice([RED, GREEN, GREEN, BLUE, CYAN, VIOLET, WHITE])) for _ in range(2))
    lit = (np.abs(across) > random.uniform(-0.2, 0.25)) * (layer[..., 3] / 255) * (0.5 + layer[..., 1] / 255)
    bloom = cv2.GaussianBlur(lit, (0, 0), max(0.6, columns * log_uniform(random, 0.008, 0.035)))
    light = (lit * random.uniform(0, 1) + bloom * random.uniform(0.7, 2.5))[..., None]
    colour = layer[..., :3] * 0.4 + light * (first * side + second * (1 - side))
    opacity = np.maximum(layer[..., 3:], 200 * np.minimum(light, 1))
    return np.dstack([colour, opacity]).clip(0, 255).astype(np.uint8)


def drone_lamps(random: Random, width: float, height: float) -> list[tuple[float, float, float, Colour, float]]:
    """The lamps under a drone's motors, from its centre, as `shine` takes them."""
    front, back = random.choice([(RED, GREEN), (GREEN, RED), (RED, GREEN), (GREEN, WHITE), (BLUE, RED), (GREEN, BLUE)])
    radius_px, halo = max(0.8, width * log_uniform(random, 0.02, 0.08)), random.uniform(0.05, 0.5)
    outer, inner, slope = random.uniform(0.3, 0.42), random.uniform(0.05, 0.3), random.gauss(0, 0.12)
    places = [(-outer, front), (outer, random.choice([front, back, back])), (-inner, back), (inner, back)]
    return [
        (x * width, x * width * slope + random.gauss(0, height / 9), radius_px, colour, halo)
        for x, colour in places[: random.choice([2, 3, 4, 4])]
    ]


def add_lamps(picture: np.ndarray, before: np.ndarray, random: Random) -> None:
    """Street lamps and stars, which stay, and the paired lamps of traffic, which may not."""
    for _ in range(random.randint(1, 6)):
        x, y, radius_px = *(random.uniform(0, len(picture)) for _ in range(2)), log_uniform(random, 0.7, 6)
        colour, halo = random.choice([WHITE, WHITE, AMBER, AMBER, RED, RED, GREEN]), random.uniform(0.05, 0.6)
        count = 1 if colour is GREEN else random.choice([1, 1, 2, 2, 2, 3, 5])
        step, slope = radius_px * random.uniform(3, 10), random.gauss(0, 0.03 if count == 2 else 0.3)
        dx, dy = (random.gauss(0, 4), random.gauss(0, 1)) if random.random() < 0.4 else (0, 0)
        for along in np.arange(count) * step:
            shine(picture, x + along, y + along * slope, radius_px, colour, halo)
            shine(before, x + along - dx, y + along * slope - dy, radius_px, colour, halo)


def add_snow(picture: np.ndarray, random: Random, density: float, largest_px: float, streak: float) -> None:
    """Flakes, or with a long `streak`, rain."""
    height, width = picture.shape[:2]
    cover = np.zeros((height, width), np.uint8)
    for _ in range(round(density * height * width)):
        x, y, size = random.randrange(width), random.randrange(height), log_uniform(random, 1, largest_px)
        end = x + round(size * streak / 5), y + round(size * streak)
        cv2.line(cover, (x, y), end, (random.randint(70, 240),), round(size), cv2.LINE_AA)
    soft = cv2.cvtColor(cv2.GaussianBlur(cover, (5, 5), 1.0), cv2.COLOR_GRAY2BGR)
    picture += cv2.multiply(255 - picture, soft, scale=1 / 255)


def add_drops(picture: np.ndarray, random: Random) -> None:
    """Each drop is a lens, which shows the world upside down within a dark rim."""
    height, width = picture.shape[:2]
    blur, scene = log_uniform(random, 0.02, 0.2), picture[::-2, ::-2].copy()
    for _ in range(random.randint(1, 7)):
        across = round(log_uniform(random, 6, max(7, min(height, width) / 3)))
        down = min(round(across * random.uniform(0.6, 1.4)), height - 1)
        left, top = random.randrange(width - across), random.randrange(height - down)
        rows, columns = np.indices((down, across), np.float32)
        rows, columns = 2.2 * (rows + 0.5) / down - 1.1, 2.2 * (columns + 0.5) / across - 1.1
        away = np.hypot(rows, columns) * (1 + 0.15 * np.sin(3 * np.arctan2(rows, columns) + random.uniform(0, 6)))
        shade = (1 + random.uniform(0.1, 0.7) * rows) * (1 - random.uniform(0, 0.7) * np.minimum(away, 1) ** 4)
        opacity = (np.clip((1 - away) / blur / 2, 0, 1) * random.uniform(0.6, 1))[..., None]
        behind = picture[top : top + down, left : left + across]
        drop = np.minimum(cv2.resize(scene, (across, down)) * shade[..., None], 255)
        behind[:] = behind + opacity * (drop - behind)
