"""What light, lenses and encoders do to a picture, and how a sprite joins one."""

import math
from collections.abc import Sequence
from functools import cache
from random import Random

import cv2
import numpy as np

LUMA = np.array([0.114, 0.587, 0.299])
LEVELS = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
NOISE_PX = 896


def log_uniform(random: Random, low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def placement(scale: float, stretch: float, angle: float, mirrored: bool) -> np.ndarray:
    """The 2 x 2 matrix that mirrors, stretches upwards, scales and turns."""
    across, up = (-scale if mirrored else scale), scale * stretch
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[across * cosine, -up * sine], [across * sine, up * cosine]])


def warp(pixels: np.ndarray, matrix: np.ndarray, shift: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """Move each point to `matrix @ point + shift`, where a pixel's centre lies at a half."""
    affine = np.empty((2, 3))
    affine[:, :2], affine[:, 2] = matrix, shift + (matrix[:, 0] + matrix[:, 1] - 1) / 2
    return cv2.warpAffine(pixels, affine, size, flags=cv2.INTER_LINEAR, borderMode=border)


def shrunk(pixels: np.ndarray, scale: float) -> tuple[np.ndarray, int]:
    """Halve the pixels until scaling the rest of the way would not alias. Return them, and the divisor used."""
    divisor = 1
    while scale * divisor < 0.6 and min(pixels.shape[:2]) >= 4:
        if pixels.shape[0] % 2 or pixels.shape[1] % 2:
            pixels = cv2.copyMakeBorder(pixels, 0, pixels.shape[0] % 2, 0, pixels.shape[1] % 2, cv2.BORDER_REPLICATE)
        pixels, divisor = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), divisor * 2
    return pixels, divisor


def over(layer: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """Put premultiplied BGRA in front of BGR."""
    clear = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2BGR)
    return cv2.add(cv2.multiply(behind, clear, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))


def repainted(layer: np.ndarray, random: Random, hot: bool) -> np.ndarray:
    """Give a sprite another paint, keeping some of its own shading. A hot one glows as in thermal video."""
    mix = np.eye(4, dtype=np.float32)
    if hot or random.random() < 0.5:
        paint = random.uniform(170, 300) if hot else random.choice([15, 25, 45, 75, 120, 170, 205, 225, 245])
        total = cv2.sumElems(layer)
        own, shading = float(LUMA @ total[:3]) / max(total[3], 1), random.uniform(0.2, 0.9)
        mix[:3, :3] = LUMA * shading
        tint = 0.01 if hot else 0.04 if random.random() < 0.75 else 0.4
        mix[:3, 3] = [min(paint / 255 * abs(random.gauss(1, tint)), 1.2) - own * shading for _ in range(3)]
    else:
        mix[:3] *= random.uniform(0.55, 1.2)
    return cv2.transform(layer, mix * min(1.0, random.uniform(0.8, 2.2)))


def smeared(pixels: np.ndarray, length_px: float, heading: float) -> np.ndarray:
    """As by moving this far while the shutter is open."""
    half = max(1, round(length_px / 2))
    dx, dy = round(half * math.cos(heading)), round(half * math.sin(heading))
    streak = np.zeros((2 * abs(dy) + 1, 2 * abs(dx) + 1), np.float32)
    cv2.line(streak, (abs(dx) - dx, abs(dy) - dy), (abs(dx) + dx, abs(dy) + dy), (1,))
    return cv2.filter2D(pixels, -1, streak / streak.sum())


def as_thermal(picture: np.ndarray, random: Random) -> np.ndarray:
    """A rough thermal view of a daylight scene: the blue sky is cold and everything else warm."""
    warmth = np.array([[-random.uniform(0.8, 1.4), 0, random.uniform(0, 0.6), random.uniform(220, 290)]] * 3)
    return cv2.transform(picture, warmth)


def relit(picture: np.ndarray, random: Random) -> np.ndarray:
    """Change saturation, white balance, exposure and haze."""
    saturation = 0.0 if random.random() < 0.07 else random.uniform(0.4, 1.5)
    mix = saturation * np.eye(3) + (1 - saturation) * LUMA
    picture = cv2.transform(picture, mix[::-1].copy() if random.random() < 0.06 else mix)
    gain = random.uniform(0.33, 0.7) if random.random() < 0.15 else random.uniform(0.75, 1.25)
    balance = np.array([255 * gain * random.gauss(1, 0.04 * saturation) for _ in range(3)])
    curve = LEVELS ** log_uniform(random, 0.7, 1.5) * balance + gain * random.uniform(-15, 25)
    return cv2.LUT(picture, np.clip(curve, 0, 255).astype(np.uint8)[None])


@cache
def _noise() -> np.ndarray:
    generator = np.random.default_rng(0)
    shared = generator.normal(128, 24, (NOISE_PX, NOISE_PX, 1))
    return np.clip(shared + generator.normal(0, 8, (NOISE_PX, NOISE_PX, 3)), 0, 255).astype(np.uint8)


def mottled(layer: np.ndarray, random: Random) -> np.ndarray:
    """Glints, markings and jagged edges, such as a real flier has. Without them, being rough would mean a drone."""
    rows, columns = layer.shape[:2]
    x, y = random.randrange(NOISE_PX - columns), random.randrange(NOISE_PX - rows)
    noise = (_noise()[y : y + rows, x : x + columns].astype(np.float32) - 128) / 24
    opacity = layer[..., 3:].astype(np.float32)
    colour = layer[..., :3] / (opacity + 1) + noise * random.uniform(0.06, 0.25)
    opacity = np.minimum(opacity * random.uniform(1, 1.6) * (1 + 0.25 * noise[::-1, :, :1]).clip(0), 255)
    return np.dstack([colour.clip(0, 1) * opacity, opacity]).astype(np.uint8)


def noised(picture: np.ndarray, random: Random, levels: float) -> np.ndarray:
    (rows, columns), strength = picture.shape[:2], levels / 24
    x, y = random.randrange(NOISE_PX - columns), random.randrange(NOISE_PX - rows)
    return cv2.addWeighted(picture, 1, _noise()[y : y + rows, x : x + columns], strength, -128 * strength)


def filmed(picture: np.ndarray, random: Random, sharp: bool) -> np.ndarray:
    """Blur or sharpen, add sensor noise, and compress. A `sharp` picture has no detail to spare for blurring."""
    lens = random.uniform(0.37 if sharp else 0, 1)
    if lens < 0.3:
        picture = cv2.GaussianBlur(picture, (5, 5), log_uniform(random, 0.4, 1.2))
    elif lens < 0.37:
        picture = cv2.blur(picture, random.choice([(3, 1), (3, 1), (5, 1), (1, 3)]))
    elif lens < 0.55:
        edge = log_uniform(random, 0.3, 2.0)
        picture = cv2.addWeighted(picture, 1 + edge, cv2.GaussianBlur(picture, (5, 5), 1.2), -edge, 0)
    if random.random() < 0.4:
        picture = noised(picture, random, log_uniform(random, 1, 7))
    if random.random() < 0.6:
        coded = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, random.randint(55 if sharp else 30, 92)])[1]
        picture = np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR))
    return picture


def step_of(random: Random, length_px: float) -> tuple[float, float]:
    """How far something of this length moves between the two pictures of a pair."""
    distance, heading = log_uniform(random, 0.7, 8 + 1.5 * length_px), random.uniform(0, math.tau)
    return distance * math.cos(heading), 0.6 * distance * math.sin(heading)


def stir(picture: np.ndarray, box: Sequence[float], step: tuple[float, float]) -> None:
    """Shift what lies round a centre x and y, within a width and height: a still picture's way of moving."""
    x, y, width, height = box
    left, top = (
        max(0, round(at - 0.6 * side - 1 + min(by, 0))) for at, side, by in zip((x, y), box[2:], step, strict=True)
    )
    part = picture[
        top : max(0, round(y + 0.6 * height + 1 + max(step[1], 0))),
        left : max(0, round(x + 0.6 * width + 1 + max(step[0], 0))),
    ]
    if min(part.shape[:2]) > 2:
        part[:] = warp(part, np.eye(2), np.array(step), part.shape[1::-1], cv2.BORDER_REPLICATE)


def misaligned(picture: np.ndarray, random: Random) -> np.ndarray:
    """As after taking out the camera's motion: nearly always well, but not where there is parallax or no hold."""
    error_px = log_uniform(random, 0.05, 0.6) if random.random() < 0.8 else log_uniform(random, 0.6, 10)
    matrix = np.eye(2) * (1 + random.gauss(0, error_px / 200))
    shift = np.array([random.gauss(0, error_px), random.gauss(0, error_px)])
    return warp(picture, matrix, shift, picture.shape[1::-1], cv2.BORDER_REPLICATE)
