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
    for lot in generator.random(count):
        if lot < 0.6:
            model = shapes.drone(generator)
        elif lot < 0.85:
            model = shapes.bird(generator, 7)[generator.integers(7)]
        else:
            model = _aeroplane(generator) if lot < 0.93 else _helicopter(generator)
        view = shapes.attitude(0, -generator.triangular(-25, 8, 60))
        # Aircraft look most like drones when they come head-on.
        yaw_deg = generator.normal(180, 15) if lot > 0.85 and generator.random() < 0.3 else generator.uniform(0, 360)
        turn = view @ shapes.attitude(yaw_deg, *generator.normal(0, 8 if lot < 0.6 else 15, 2))
        pixels = shapes.draw(_varied(model, generator), turn, SPRITE_PX).pixels
        x, y, width, height = cv2.boundingRect((pixels[..., 3] > 40).astype(np.uint8))
        sprite = Sprite(pixels[y : y + height, x : x + width].copy(), DRONE if lot < 0.6 else OTHER, DRAWN)
        # A distant aircraft is a dash, just as a distant drone is. Only real footage can say how likely each is.
        sprites.append(sprite if lot < 0.85 else replace(sprite, least_px=14))
    return sprites
