"""Drones and birds as solid models, drawn from any side, at any size and to a fraction of a pixel.

A model is one unit wide, in body axes (right, up, forward). Every part is convex, so its outline is a convex hull.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from workers.model.geometry import Point, Pose

Triple = Sequence[float] | np.ndarray

_FRACTION_BITS = 4
_DRAWN_WIDTH_PX = 160  # smaller models are drawn at least this large and averaged down
_UNDERSIDE, _SHEEN = 0.68, 1.16


class SolidPart(NamedTuple):
    points: np.ndarray
    colour: np.ndarray  # BGR
    opacity: float = 1.0


@dataclass(frozen=True, slots=True)
class Model:
    points: np.ndarray  # parts x points x 3
    colours: np.ndarray
    opacities: np.ndarray

    @classmethod
    def of(cls, parts: Sequence[SolidPart], width: float = 1.0) -> Model:
        points, colours, opacities = (np.array(column) for column in zip(*parts, strict=True))
        return cls(points / width, colours, opacities)


@dataclass(frozen=True, slots=True)
class Sprite:
    """Premultiplied BGRA, and where its top-left corner lies in the picture."""

    pixels: np.ndarray
    x: int
    y: int


def _circle(count: int, height: float, radius: float) -> np.ndarray:
    angles = np.arange(count) * math.tau / count
    return np.column_stack([radius * np.cos(angles), np.full(count, height), radius * np.sin(angles)])


_BALL = np.vstack(
    [_circle(12, 0, 1), *(_circle(n, s * h, r) for n, h, r in ((7, 0.66, 0.77), (3, 1, 0.3)) for s in (1, -1))]
)
_DISC = np.vstack([_circle(16, 1, 1), _circle(16, -1, 1)])


def ellipsoid(centre: Triple, radii: Triple | float) -> np.ndarray:
    return _BALL * radii + centre


def drum(centre: Triple, radius: float, half_height: float) -> np.ndarray:
    return _DISC * (radius, half_height, radius) + centre


def strut(start: Triple, end: Triple, start_radii: Triple | float, end_radii: Triple | float) -> np.ndarray:
    return np.vstack([ellipsoid(start, start_radii)[::2], ellipsoid(end, end_radii)[::2]])


def _paintwork(rng: np.random.Generator) -> np.ndarray:
    """Most drones are black, grey or white."""
    grey = rng.choice([32, 55, 90, 140, 205], p=[0.3, 0.25, 0.2, 0.1, 0.15])
    return np.clip(grey + rng.normal(0, 28 if rng.random() < 0.15 else 3, 3), 8, 235)


def drone(rng: np.random.Generator, grey: float | None = None) -> Model:
    """A multirotor of random build. Its width is taken across the rotor tips."""
    paint = _paintwork(rng) if grey is None else np.full(3, float(grey))
    black = np.full(3, rng.uniform(18, 45))
    rotors = int(rng.choice([4, 6], p=[0.85, 0.15]))
    hull = rng.uniform((0.09, 0.05, 0.13), (0.135, 0.08, 0.2))
    reach, rotor = (0.42, 0.2) if rotors == 4 else (0.36, 0.14)
    arm, lift, haze = rng.uniform(0.018, 0.03), rng.uniform(0.0, 0.05), rng.uniform(0.12, 0.35)
    parts = [
        SolidPart(ellipsoid((0, 0, 0), hull), paint),
        SolidPart(ellipsoid((0, -0.6 * hull[1], -0.02), hull * (0.72, 0.8, 0.75)), paint * 0.75),
        SolidPart(strut((0, -hull[1], 0.05), (0, -hull[1] - 0.06, 0.06), 0.012, 0.012), black),
        SolidPart(ellipsoid((0, -hull[1] - 0.075, 0.07), (0.042, 0.036, 0.045)), black),
    ]
    for angle in (np.arange(rotors) + 0.5) * math.tau / rotors:
        hub = np.array([reach * math.sin(angle), lift, reach * math.cos(angle)])
        parts += [
            SolidPart(strut(hub * 0.15, hub, arm * 1.5, arm * 0.85), paint * 0.92),
            SolidPart(drum(np.add(hub, (0, 0.022, 0)), 0.03, 0.03), (paint + black) / 2.4),
            SolidPart(drum(np.add(hub, (0, 0.06, 0)), rotor, 0.005), (paint + black) / 2, haze),
        ]
    if rng.random() < 0.75:
        parts += _landing_gear(rng.uniform(0.18, 0.27), rng.uniform(0.12, 0.19), paint * 0.85)
    return Model.of(parts)


def _landing_gear(height: float, half_track: float, colour: np.ndarray) -> list[SolidPart]:
    parts = []
    for x in (-half_track, half_track):
        legs = [((0.5 * x, -0.02, 0.7 * z), (x, -height, z)) for z in (-0.1, 0.1)]
        skid = ((x, -height, -0.14), (x, -height, 0.14))
        parts += [SolidPart(strut(start, end, 0.013, 0.01), colour) for start, end in (*legs, skid)]
    return parts


def bird(rng: np.random.Generator, phases: int = 16) -> list[Model]:
    """One bird through a wingbeat. The first phase has level wings and serves for gliding."""
    feathers = np.clip(rng.choice([28, 45, 70, 110, 190]) * rng.uniform((0.8, 0.9, 0.95), 1.1), 8, 235)
    chord, length, stroke = rng.uniform(0.065, 0.11), rng.uniform(0.15, 0.21), rng.uniform(0.6, 0.9)
    trunk = [
        SolidPart(ellipsoid((0, 0, 0), (0.05, 0.052, length)), feathers),
        SolidPart(strut((0, 0.005, length * 0.7), (0, 0.012, length + 0.04), 0.036, 0.026), feathers),
        SolidPart(strut((0, 0.012, length + 0.04), (0, 0.0, length + 0.1), 0.016, 0.003), feathers * 0.6),
        SolidPart(
            strut((0, 0, -0.7 * length), (0, 0, -length - 0.1), (0.03, 0.02, 0.02), (0.065, 0.004, 0.02)), feathers
        ),
    ]
    beats = np.arange(phases) * math.tau / phases
    return [Model.of(trunk + _wings(beat, stroke, chord, feathers)) for beat in beats]


def _wings(beat: float, stroke: float, chord: float, feathers: np.ndarray) -> list[SolidPart]:
    # The hand trails the arm by part of a beat, which gives a wing its whip.
    arm, hand = 0.18 + stroke * math.sin(beat), 0.15 + 1.15 * stroke * math.sin(beat - 0.45)
    parts = []
    for side in (-1, 1):
        wrist = np.array([0.23 * side * math.cos(arm), 0.23 * math.sin(arm), 0.045])
        tip = np.add(wrist, (0.27 * side * math.cos(hand), 0.27 * math.sin(hand), -0.13))
        parts += [
            SolidPart(strut((0, 0.01, 0.01), wrist, (0.02, 0.018, chord), (0.01, 0.012, 0.9 * chord)), feathers * 0.9),
            SolidPart(strut(wrist, tip, (0.01, 0.012, 0.9 * chord), (0.008, 0.003, 0.25 * chord)), feathers * 0.7),
        ]
    return parts


def attitude(yaw_deg: float, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> np.ndarray:
    """Turns body axes into a level viewer's. At zero the model flies away from the viewer."""
    return Pose(yaw_deg, pitch_deg, roll_deg=roll_deg).axes().T


def draw(model: Model, turn: np.ndarray, width_px: float, centre: Point = (0.0, 0.0), light: float = 1.0) -> Sprite:
    """`turn` takes body axes to the viewer's (right, up, away). `light` scales the model's colours."""
    seen = model.points @ turn.T
    flat = seen[..., :2] * (width_px, -width_px) + centre
    # Even corners and sides let the sprite be laid on half-size chroma planes too.
    corner = (np.floor(flat.min(axis=(0, 1)) / 2) * 2 - 2).astype(int)
    width, height = ((np.ceil(flat.max(axis=(0, 1)) / 2) * 2 + 2).astype(int) - corner).tolist()
    halvings = min(5, max(0, math.ceil(math.log2(_DRAWN_WIDTH_PX / width_px))))
    canvas = np.zeros((height << halvings, width << halvings, 4), np.uint8)
    placed = (flat - corner) * (1 << halvings) - 0.5
    far_first = np.argsort(-seen[..., 2].mean(axis=1))
    _paint(canvas, placed[far_first], model.colours[far_first] * light, model.opacities[far_first].tolist())
    pixels: np.ndarray = canvas
    for _ in range(halvings):
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return Sprite(pixels, *corner.tolist())


def draw_cutout(pixels: np.ndarray, turn: np.ndarray, width_px: float, centre: Point = (0.0, 0.0)) -> Sprite:
    """A photograph in premultiplied BGRA. It cannot turn round, and only leans as the model would."""
    while pixels.shape[1] > 2 * width_px and min(pixels.shape[:2]) > 1:
        pixels = cv2.pyrDown(pixels)
    middle = (pixels.shape[1] - 1) / 2, (pixels.shape[0] - 1) / 2
    lean_deg, scale = math.degrees(math.atan2(-turn[0, 1], turn[1, 1])), width_px / pixels.shape[1]
    placed = cv2.getRotationMatrix2D(middle, lean_deg, scale)
    half = math.ceil(math.hypot(*pixels.shape[:2]) * scale / 4) * 2 + 2
    x, y = (round(at / 2) * 2 - half for at in centre)
    placed[:, 2] += np.subtract(centre, middle) - (x + 0.5, y + 0.5)
    return Sprite(cv2.warpAffine(pixels, placed, (2 * half, 2 * half)), x, y)


def _paint(canvas: np.ndarray, placed: np.ndarray, colours: np.ndarray, opacities: list[float]) -> None:
    """Three coats, each smaller and nearer the top, make a part look round and lit from above."""
    middle = placed.mean(axis=1, keepdims=True)
    top = np.take_along_axis(placed, placed[..., 1:].argmin(axis=1, keepdims=True), axis=1)
    anchor = (middle + 2 * top) / 3
    coats = [((anchor + (placed - anchor) * share) * (1 << _FRACTION_BITS)).astype(np.int32) for share in (1, 0.8, 0.4)]
    tints = np.minimum(colours[:, None] * np.array([[_UNDERSIDE], [1.0], [_SHEEN]]), 255).tolist()
    for index, opacity in enumerate(opacities):
        if opacity < 1:
            _veil(canvas, cv2.convexHull(coats[0][index]), tints[index][1], opacity)
            continue
        for coat, tint in zip(coats, tints[index], strict=True):
            cv2.fillConvexPoly(canvas, cv2.convexHull(coat[index]), (*tint, 255), shift=_FRACTION_BITS)


def _veil(canvas: np.ndarray, hull: np.ndarray, colour: list[float], opacity: float) -> None:
    x, y, w, h = cv2.boundingRect(hull >> _FRACTION_BITS)
    region = canvas[y : y + h + 1, x : x + w + 1]
    covered = region.copy()
    corner = np.array([x, y], np.int32) << _FRACTION_BITS
    cv2.fillConvexPoly(covered, hull - corner, (*colour, 255), shift=_FRACTION_BITS)
    cv2.addWeighted(covered, opacity, region, 1 - opacity, 0, dst=region)
