"""Drawn pictures with known contents."""

import cv2
import numpy as np

from workers.model.geometry import Box
from workers.simulation import shapes
from workers.training.synthesis.effects import over


def sky(size=(256, 192), seed=0):
    coarse = np.random.default_rng(seed).normal((225, 190, 150), 5, (3, 4, 3)).astype(np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def add_drone(picture, centre, width_px=36, seed=0):
    model, turn = shapes.drone(np.random.default_rng(seed)), shapes.attitude(0, -20) @ shapes.attitude(20 * seed)
    sprite = shapes.draw(model, turn, width_px, centre, light=0.5)
    rows, columns = sprite.pixels.shape[:2]
    behind = picture[sprite.y : sprite.y + rows, sprite.x : sprite.x + columns]
    behind[:] = over(sprite.pixels, behind)
    x, y, w, h = cv2.boundingRect(sprite.pixels[..., 3])
    return Box(sprite.x + x, sprite.y + y, w, h)


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, picture)[1].tobytes())
    return path
