"""Sprites of the simulator's drones and birds, in more builds and attitudes than any footage shows."""

from dataclasses import replace

import cv2
import numpy as np

from workers.simulation import shapes
from workers.training.cutouts import SPRITE_PX, Sprite
from workers.training.examples import DRONE, OTHER
from workers.training.pasting import DRAWN


def _varied(model: shapes.Model, generator: np.random.Generator) -> shapes.Model:
    """Change the proportions, the shade of each part, and how much the rotors show."""
    middles = model.points.mean(axis=1, keepdims=True)
    stouter = middles + (model.points - middles) * generator.uniform(1.0, 1.2)
    shades = generator.normal(1, 0.12, (len(model.colours), 1)).clip(0.5)
    opacities = np.where(model.opacities < 1, model.opacities * generator.uniform(0.05, 1.5), 1)
    return shapes.Model(
        stouter * generator.uniform((0.85, 0.7, 0.8), (1.1, 1.3, 1.15)), model.colours * shades, opacities
    )


def _bird(generator: np.random.Generator) -> shapes.Model:
    """From a swift to a crow. A real wing is cambered and twisted, so that even from in front it is no thin line."""
    model = shapes.bird(generator, 12)[generator.choice([0, 0, 0, 6, 6, *range(12)])]
    middles = model.points.mean(axis=1, keepdims=True)
    offsets, wing = model.points - middles, np.abs(middles[..., 0]) > 0.05
    offsets[..., 2] *= np.where(wing, generator.uniform(0.8, 1.7), generator.uniform(0.7, 1.1))
    offsets[..., 1] += offsets[..., 2] * wing * generator.uniform(0, 0.6)
    offsets[..., :2] *= np.where(wing, 1, generator.uniform(0.9, 1.6))[..., None]
    points = middles + offsets
    points[..., 1] += points[..., 0] ** 2 * generator.normal(0, 0.4)
    return shapes.Model(points, model.colours, model.opacities)


def _aeroplane(generator: np.random.Generator) -> shapes.Model:
    paint, sweep = np.full(3, generator.uniform(60, 230)), generator.uniform(0, 0.25)
    girth = generator.uniform(0.04, 0.075)
    engines, gear = [(), (0.17,), (0.17,), (0.15, 0.29)][generator.integers(4)], generator.choice([0, 0.11])
    hulls = [shapes.ellipsoid((0, 0, 0), (girth, girth, 0.5))]
    hulls.append(shapes.strut((0, 0, -0.38), (0, 0.18, -0.48), (0.008, 0.01, 0.08), (0.006, 0.01, 0.03)))
    for side in -1, 1:
        hulls.append(shapes.strut((0, 0, 0.05), (side / 2, 0.04, -sweep), (0.01, 0.015, 0.1), (0.01, 0.006, 0.03)))
        hulls.append(shapes.strut((0, 0, -0.4), (side / 6, 0.02, -0.47), (0.01, 0.01, 0.05), (0.01, 0.005, 0.02)))
        for out in engines:
            hulls.append(shapes.ellipsoid((side * out, -0.03, 0.15 - out * sweep * 2), (0.03, 0.035, 0.06)))
        hulls.append(shapes.strut((side / 14, 0, 0), (side / 14, -gear, 0), 0.008, 0.016))
    return shapes.Model.of([shapes.Part(hull, paint) for hull in hulls])


def _helicopter(generator: np.random.Generator) -> shapes.Model:
    paint, blade = generator.uniform(30, 200) * generator.uniform(0.7, 1.2, 3), generator.uniform(0, np.pi)
    hulls = [
        shapes.ellipsoid((0, 0, 0.15), generator.uniform((0.08, 0.08, 0.18), (0.11, 0.12, 0.27))),
        shapes.strut((0, 0.03, 0), (0, 0.05, -0.5), 0.04, 0.015),
        shapes.strut((0, 0.02, -0.48), (0, 0.16, -0.54), (0.008, 0.01, 0.04), (0.006, 0.01, 0.02)),
        shapes.strut((0, 0.05, 0.1), (0, 0.16, 0.1), 0.06, 0.015),
        *(shapes.strut((side, -0.15, 0), (side, -0.15, 0.3), 0.007, 0.007) for side in (-0.09, 0.09)),
    ]
    parts = [shapes.Part(hull, paint) for hull in hulls]
    for angle in blade, blade + np.pi / 2:
        hub, tip = np.array([0, 0.17, 0.1]), np.array([np.cos(angle), 0, np.sin(angle)]) / 2
        parts.append(
            shapes.Part(shapes.strut(hub - tip, hub + tip, 0.009, 0.009), paint / 2, generator.uniform(0.2, 0.9))
        )
    return shapes.Model.of(parts)


def draw_fliers(count: int, seed: int) -> list[Sprite]:
    generator, sprites = np.random.default_rng(seed), []
    makers = shapes.drone, _bird, _aeroplane, _helicopter
    for make in (makers[lot] for lot in generator.choice(4, count, p=(0.5, 0.36, 0.08, 0.06))):
        drone, aircraft = make is shapes.drone, make in (_aeroplane, _helicopter)
        # The others look most like drones when they come head-on.
        yaw_deg = generator.normal(180, 25) if not drone and generator.random() < 0.35 else generator.uniform(0, 360)
        view = shapes.attitude(0, -generator.triangular(-25, 8, 60))
        turn = view @ shapes.attitude(yaw_deg, *generator.normal(0, 8 if drone else 12, 2))
        pixels = shapes.draw(_varied(make(generator), generator), turn, SPRITE_PX).pixels
        x, y, width, height = cv2.boundingRect((pixels[..., 3] > 40).astype(np.uint8))
        sprite = Sprite(pixels[y : y + height, x : x + width].copy(), DRONE if drone else OTHER, DRAWN)
        # A distant aircraft is a dash, just as a distant drone is. Only real footage can say how likely each is.
        sprites.append(replace(sprite, least_px=14) if aircraft else sprite)
    return sprites
