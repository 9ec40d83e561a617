"""Drawn clutter that detectors take for drones: lamps, aerials, branches, wires, signs, burned-in text and reticles."""

import math
import string
from random import Random

import cv2
import numpy as np

CANVAS_PX = 128
HEAD_PX = 64  # about the width of the part that looks like a flier; it is centred on the canvas
MIDDLE = CANVAS_PX // 2


class _Pen:
    """Draws on a clear canvas in shades of one colour, about its centre."""

    def __init__(self, random: Random):
        self.canvas = np.zeros((CANVAS_PX, CANVAS_PX, 4), np.uint8)
        self._random = random
        self._grey = random.choice([15, 30, 50, 80, 120, 170, 220, 250])
        self._tint = [random.gauss(1, 0.07) for _ in range(3)]

    def _ink(self) -> tuple[float, ...]:
        grey = self._grey * self._random.uniform(0.65, 1.1) if self._random.random() < 0.85 else 255 - self._grey
        return (*(min(255, grey * tint) for tint in self._tint), 255)

    def line(self, x0: float, y0: float, x1: float, y1: float, width: float) -> None:
        ends = [(round(MIDDLE + x), round(MIDDLE + y)) for x, y in ((x0, y0), (x1, y1))]
        cv2.line(self.canvas, ends[0], ends[1], self._ink(), max(1, round(width)))

    def plate(self, left: float, top: float, right: float, bottom: float) -> None:
        """A flat surface, in a shade of its own."""
        grey = (self._grey + self._random.uniform(50, 205)) % 255
        corners = [(round(MIDDLE + x), round(MIDDLE + y)) for x, y in ((left, top), (right, bottom))]
        cv2.rectangle(self.canvas, corners[0], corners[1], (*(grey * tint for tint in self._tint), 255), -1)

    def lump(self, x: float, y: float, width: float, height: float) -> None:
        outline = ((MIDDLE + x, MIDDLE + y), (width, height), self._random.gauss(0, 10))
        if self._random.random() < 0.6:
            cv2.ellipse(self.canvas, outline, self._ink(), -1)
        else:
            cv2.fillConvexPoly(self.canvas, cv2.boxPoints(outline).astype(np.int32), self._ink())


def _street_lamp(pen: _Pen, random: Random) -> None:
    foot, drop, width = random.choice([0, 1, 1]) * random.uniform(20, 48), random.uniform(0, 25), random.uniform(2, 6)
    pen.line(foot, drop, foot, MIDDLE, width * 1.3)
    pen.line(foot, drop, foot / 2, drop / 4, width)
    pen.line(foot / 2, drop / 4, 0, 0, width)
    pen.lump(0, 0, random.uniform(18, 55), random.uniform(6, 22))
    if random.random() < 0.4:
        pen.lump(0, random.uniform(-9, 9), random.uniform(8, 24), random.uniform(8, 20))


def _floodlights(pen: _Pen, random: Random) -> None:
    pen.line(0, random.uniform(-25, 0), 0, MIDDLE, random.uniform(2, 8))
    for level in range(random.choice([1, 1, 1, 2, 3])):
        y, reach, rise = 16 * level, random.uniform(12, 34), random.gauss(0, 6)
        width, height, hang = random.uniform(6, 22), random.uniform(4, 16), random.uniform(-7, 7)
        for side in (-1, 1):
            pen.line(0, y, side * reach, y - rise, random.uniform(1.5, 4))
        for x in np.linspace(-reach, reach, random.choice([2, 2, 3, 4])):
            pen.lump(x, y - rise + hang, width, height)


def _aerial(pen: _Pen, random: Random) -> None:
    slope, reach, lean = random.gauss(0, 0.25), random.uniform(15, 36), random.uniform(-10, 10)
    pen.line(0, random.uniform(-35, 0), 0, MIDDLE, random.uniform(1.5, 4))
    pen.line(-reach, -reach * slope, reach, reach * slope, random.uniform(1, 4))
    for x in np.linspace(-reach, reach, random.randint(2, 7)):
        length = random.uniform(4, 15)
        pen.line(x - lean, x * slope - length, x + lean, x * slope + length, random.uniform(1, 3))
    if random.random() < 0.5:
        pen.lump(random.gauss(0, 7), random.uniform(0, 25), random.uniform(8, 25), random.uniform(8, 25))


def _lattice_mast(pen: _Pen, random: Random) -> None:
    half, step = random.uniform(4, 13), random.randint(8, 18)
    for side in (-half, half):
        pen.line(side / 2, 0, side, MIDDLE, 2)
    for rung in range(0, MIDDLE - step, step):
        pen.line(-half, rung, half, rung + step, 1)
        pen.line(half, rung, -half, rung + step, 1)
    for _ in range(random.randint(1, 5)):
        x, y = random.gauss(0, 14), random.gauss(0, 9)
        pen.line(0, y + 4, x, y, 2)
        pen.lump(x, y, random.uniform(4, 20), random.uniform(4, 20))


def _branch(pen: _Pen, random: Random) -> None:
    leaf = random.choice([0, 6, 9, 13])
    pen.line(0, 25, 0, MIDDLE, random.uniform(1, 4))
    tips = [(0.0, 25.0, 0.0)]
    for _ in range(random.randint(4, 16)):
        x, y, heading = random.choice(tips)
        heading, length = heading + random.gauss(0, 0.8), random.uniform(8, 24)
        end = (np.clip(x + length * math.sin(heading), -50, 50), np.clip(y - length * math.cos(heading), -50, 50))
        pen.line(x, y, *end, random.uniform(1, 3))
        if leaf:
            pen.lump(*end, leaf * random.uniform(0.6, 1.6), leaf * random.uniform(0.4, 1))
        tips.append((*end, heading))


def _hung_on_wire(pen: _Pen, random: Random) -> None:
    y = random.uniform(-12, 4)
    pen.line(-MIDDLE, y, MIDDLE, y, random.uniform(2, 4))
    for _ in range(random.randint(1, 3)):
        x = random.gauss(0, 12)
        pen.line(x, y, x, 2, 2)
        pen.lump(x, 2, random.uniform(8, 34), random.uniform(6, 18))


def _roof_fitting(pen: _Pen, random: Random) -> None:
    top = random.uniform(8, 30)
    pen.line(random.choice([-MIDDLE * 2, -40, -20]), top + 30, MIDDLE * 2, top + 30, 60)
    for _ in range(random.randint(1, 3)):
        x, y = random.gauss(0, 14), random.gauss(0, 6)
        pen.line(x, y, x, top + 20, random.uniform(2, 9))
        pen.lump(x, y, random.uniform(8, 36), random.uniform(4, 14))


def _wall(pen: _Pen, random: Random) -> None:
    """It fills the view to one side of an upright edge, or between two."""
    left = random.choice([-MIDDLE, random.uniform(-60, -25)])
    pen.plate(left, random.choice([-MIDDLE, random.uniform(-60, -30)]), random.uniform(25, 60), MIDDLE)


def _wall_fittings(pen: _Pen, random: Random) -> None:
    """Vents, lamps and stains."""
    _wall(pen, random)
    width, height, step = random.uniform(10, 34), random.uniform(6, 16), random.uniform(30, 48)
    for y in random.choice([[0.0], [0.0], [-step, 0, step], [0.0, step]]):
        pen.lump(0, y, width, height)
        if random.random() < 0.4:
            pen.lump(random.gauss(0, 5), y + random.gauss(0, 4), width / 2, height)


def _signboard(pen: _Pen, random: Random) -> None:
    """Strokes, as in an emblem or in any script."""
    _wall(pen, random)
    width, size = random.uniform(1, 4), random.uniform(7, 22)
    for y in random.choice([[0.0], [0.0], [-1.9 * size, 0], [0.0, 1.9 * size]]):
        for _ in range(random.randint(4, 14)):
            x, rise = random.uniform(-22, 22), random.uniform(-0.6, 0.6) * size
            across, down = random.choice([(size, 0), (0, size), (size / 2, size / 2), (-size / 2, size / 2)])
            pen.line(x - across / 2, y + rise - down / 2, x + across / 2, y + rise + down / 2, width)


_FIXTURES = [*[_street_lamp, _floodlights, _branch] * 2, _aerial, _lattice_mast, _hung_on_wire, _roof_fitting]
_FIXTURES += [_wall_fittings, _signboard]


def draw_fixture(random: Random) -> np.ndarray:
    """A BGRA sprite whose support touches the edge: repeat the edge's pixels, and it runs out of any picture."""
    pen = _Pen(random)
    random.choice(_FIXTURES)(pen, random)
    return pen.canvas


def burn_in(picture: np.ndarray, random: Random) -> None:
    """Write a camera's caption, or draw its reticle, on the picture."""
    x, y = (random.randrange(side) for side in picture.shape[1::-1])
    ink = random.choice([(255, 255, 255)] * 4 + [(0, 0, 0), (0, 0, 0), (0, 255, 0), (0, 0, 255), (0, 255, 255)])
    width = random.choice([1, 1, 2])
    if random.random() < 0.55:
        letters = string.ascii_letters + string.digits * 5 + "+-:.*/%<>[]=#    " * 2
        text, size = "".join(random.choices(letters, k=random.choice([1, 2, 4, 8, 14]))), random.uniform(0.3, 1.0)
        font = random.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX])
        corner = (x - round(len(text) * size * 9), y)
        if random.random() < 0.4:
            cv2.putText(picture, text, (corner[0] + 1, y + 1), font, size, (0, 0, 0), width + 1, cv2.LINE_AA)
        cv2.putText(picture, text, corner, font, size, ink, width, cv2.LINE_AA)
        return
    gap, arm, style = random.choice([0, 0, 3, 6, 12, 20]), random.choice([4, 6, 10, 16, 40]), random.random()
    for dx, dy in (1, 0), (0, 1), (-1, 0), (0, -1):
        if style < 0.7:
            cv2.line(picture, (x + dx * gap, y + dy * gap), (x + dx * (gap + arm), y + dy * (gap + arm)), ink, width)
        else:
            across, down, reach = dx - dy, dx + dy, gap + arm
            bracket = [(across * gap, down * reach), (across * reach, down * reach), (across * reach, down * gap)]
            cv2.polylines(picture, [np.add(bracket, (x, y)).astype(np.int32)], False, ink, width)
    if style < 0.15:
        cv2.circle(picture, (x, y), gap + arm // 2, ink, 1, cv2.LINE_AA)
