"""Sprites of drawn fliers, in more builds and attitudes than any footage shows."""

from collections.abc import Callable

import cv2
import numpy as np

from workers.simulation import shapes
from workers.training.examples import DRONE, OTHER
from workers.training.synthesis import drones, others
from workers.training.synthesis.cutouts import SPRITE_PX, Cutout
from workers.training.synthesis.pasting import DRAWN

Maker = Callable[[np.random.Generator], shapes.Model]
DRONES: dict[Maker, float] = {
    drones.moulded: 0.09,
    drones.folding: 0.1,
    drones.framed: 0.07,
    drones.sprayer: 0.08,
    drones.racer: 0.07,
    drones.winged: 0.02,
    shapes.drone: 0.09,
}
OTHERS: dict[Maker, float] = {others.bird: 0.21, others.aeroplane: 0.14, others.helicopter: 0.13}
# A distant aircraft is a dash, just as a distant drone is. Only real footage can say how likely each is.
LEAST_PX: dict[Maker, float] = {others.aeroplane: 14, others.helicopter: 14, drones.winged: 28}


def varied(model: shapes.Model, generator: np.random.Generator) -> shapes.Model:
    """Change the proportions, the shade of each part, and how much the rotors show."""
    middles = model.points.mean(axis=1, keepdims=True)
    stouter = middles + (model.points - middles) * generator.uniform(1.0, 1.2)
    shades = generator.normal(1, 0.12, (len(model.colours), 1)).clip(0.5)
    opacities = np.where(model.opacities < 1, np.minimum(model.opacities * generator.uniform(0.05, 1.5), 0.9), 1)
    return shapes.Model(
        stouter * generator.uniform((0.85, 0.7, 0.8), (1.1, 1.3, 1.15)), model.colours * shades, opacities
    )


def draw_fliers(count: int, seed: int) -> list[Cutout]:
    generator, sprites = np.random.default_rng(seed), []
    shares = DRONES | OTHERS
    makers = list(shares)
    for make in (makers[lot] for lot in generator.choice(len(makers), count, p=list(shares.values()))):
        drone = make in DRONES
        # The others look most like drones when they come head-on.
        head_on = not drone and generator.random() < (0.6 if make is others.aeroplane else 0.3)
        yaw_deg = generator.normal(180, 14 if make is others.bird else 8) if head_on else generator.uniform(0, 360)
        # What is far away is low in the sky, and is seen from the side.
        elevation_deg = generator.normal(6, 7) if generator.random() < 0.6 else generator.triangular(-25, 8, 60)
        if drone and generator.random() < 0.1:  # overhead, or below a roof or a mast
            elevation_deg = generator.uniform(-60, 85)
        banking = drone and generator.random() < 0.45
        lean_deg = generator.normal(0, 22 if banking else 12 if make is others.bird else 6, 2)
        turn = shapes.attitude(0, -elevation_deg) @ shapes.attitude(yaw_deg, *lean_deg)
        pixels = shapes.draw(varied(make(generator), generator), turn, SPRITE_PX).pixels
        x, y, width, height = cv2.boundingRect((pixels[..., 3] > 40).astype(np.uint8))
        sprite = pixels[y : y + height, x : x + width].copy()
        sprites.append(Cutout(sprite, DRONE if drone else OTHER, DRAWN, least_px=LEAST_PX.get(make, 3.5)))
    return sprites
