"""Solid models of the common families of drone. Axes are right, up and forward, as in `shapes`."""

import math
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from workers.simulation.shapes import Model, SolidPart, drum, ellipsoid, strut

BLACK = np.full(3, 28.0)
CORNERS = ((-1, -1), (-1, 1), (1, -1), (1, 1))


def _paint(generator: Generator, greys: list[int]) -> np.ndarray:
    return np.clip(generator.choice(greys) + generator.normal(0, 30 if generator.random() < 0.08 else 3, 3), 8, 250)


def _rotor(generator: Generator, hub: np.ndarray, radius: float, colour: np.ndarray, frozen: bool) -> SolidPart:
    """A fast shutter shows blades, and a slow one a faint disc."""
    if not frozen:
        return SolidPart(drum(hub, radius, 0.004), colour, 0.22)
    angle = generator.uniform(0, math.pi)
    tip = np.array([math.cos(angle), 0, math.sin(angle)]) * radius
    return SolidPart(strut(hub - tip, hub + tip, (0.012, 0.005, 0.012), (0.012, 0.005, 0.012)), colour, 0.7)


def moulded(generator: Generator) -> Model:
    """A one-piece shell with stout arms, mostly white, and a camera between two hooped legs."""
    paint, frozen = _paint(generator, [235, 235, 225, 215, 200, 40]), generator.random() < 0.3
    reach, arm, depth = generator.uniform((0.2, 0.022, 0.05), (0.25, 0.032, 0.085))
    height, track, leg = generator.uniform((0.19, 0.1, 0.006), (0.27, 0.15, 0.013))
    camera = paint * 0.85 if generator.random() < 0.6 else BLACK * 2
    parts = [
        SolidPart(ellipsoid((0, -0.01, 0), (0.1, depth, 0.13)), paint),
        SolidPart(ellipsoid((0, -depth, 0), (0.075, 0.04, 0.1)), paint * 0.9),
        SolidPart(strut((0, -depth, 0.03), (0, -depth - 0.075, 0.04), 0.015, generator.uniform(0.02, 0.042)), camera),
    ]
    for across, along in CORNERS:
        hub = np.array([across * reach, 0.02, along * reach])
        parts += [
            SolidPart(strut(hub * 0.2, hub, (0.05, arm * 1.5, 0.05), arm), paint),
            SolidPart(drum(np.add(hub, (0, 0.03, 0)), 0.024, 0.02), paint * generator.uniform(0.6, 0.9)),
            _rotor(generator, np.add(hub, (0, 0.06, 0)), 0.2, paint, frozen),
            SolidPart(
                strut((across * 0.07, -0.03, along * 0.07), (across * track, -height, along * 0.1), leg, leg), paint
            ),
        ]
    parts += [SolidPart(strut((x, -height, -0.1), (x, -height, 0.1), leg, leg), paint) for x in (-track, track)]
    return Model.of(parts)


def folding(generator: Generator) -> Model:
    """A long flat body on thin arms, the rear pair set lower, with stubs for feet."""
    paint, frozen = _paint(generator, [45, 60, 80, 110, 150, 200, 220]), generator.random() < 0.3
    hull = generator.uniform((0.06, 0.04, 0.15), (0.09, 0.065, 0.2))
    arm, foot = generator.uniform((0.011, 0.03), (0.018, 0.09))
    parts = [
        SolidPart(
            strut((0, 0, -hull[2] * 0.7), (0, 0, hull[2] * 0.7), hull * (0.9, 1, 0.4), hull * (1, 1, 0.4)), paint
        ),
        SolidPart(ellipsoid((0, -0.6 * hull[1], hull[2]), 0.032), BLACK * 1.5),
    ]
    for across, along in CORNERS:
        level = 0.02 if along > 0 else -0.03
        hub = np.array([across * 0.27, level + 0.01, along * generator.uniform(0.19, 0.21)])
        parts += [
            SolidPart(strut((across * 0.05, level, along * 0.08), hub, arm * 1.3, arm), paint * 0.95),
            SolidPart(drum(np.add(hub, (0, 0.015, 0)), 0.022, 0.018), (paint + BLACK) / 2),
            _rotor(generator, np.add(hub, (0, 0.04, 0)), 0.18, BLACK * 2, frozen),
        ]
        if along > 0:
            parts.append(SolidPart(strut(hub, np.add(hub, (0, -foot, 0)), 0.014, 0.008), paint * 0.9))
    return Model.of(parts)


def framed(generator: Generator) -> Model:
    """Plates and tubes: a racer, a lifter with a load slung below, or a film camera under raised booms."""
    paint, frozen = _paint(generator, [25, 35, 50, 70, 210]), generator.random() < 0.3
    rotors, rise = int(generator.choice([4, 4, 4, 6, 8])), generator.choice([0, 0, 0.04, 0.11])
    hull, tube = generator.uniform((0.05, 0.025, 0.08), (0.11, 0.06, 0.18)), generator.uniform(0.009, 0.018)
    drop, load = generator.uniform((0.04, 0.03), (0.15, 0.075))
    parts = [
        SolidPart(ellipsoid((0, 0.01, 0), hull), paint),
        SolidPart(strut((0, 0, 0), (0, -drop, 0.03), 0.02, load), BLACK),
    ]
    for angle in (np.arange(rotors) + 0.5) * math.tau / rotors:
        hub = np.array([0.36 * math.sin(angle), rise, 0.36 * math.cos(angle)])
        parts += [
            SolidPart(strut(hub * 0.1, hub, tube, tube), (paint + BLACK * 2) / 3),
            SolidPart(drum(np.add(hub, (0, 0.01, 0)), 0.026, 0.026), BLACK),
            _rotor(generator, np.add(hub, (0, 0.045, 0)), 0.8 / rotors, BLACK * 1.5, frozen),
        ]
        if rise > 0.1:
            parts.append(SolidPart(strut(hub, np.add(hub, (0, -0.11, 0)), 0.012, 0.007), BLACK))
    for side in (-1, 1) if rise < 0.1 and drop > 0.08 else ():
        x, y = side * 0.17, -drop - load - 0.05
        parts += [
            SolidPart(strut(a, b, 0.009, 0.009), BLACK)
            for a, b in (((x / 3, 0, 0), (x, y, 0)), ((x, y, -0.17), (x, y, 0.17)))
        ]
    return Model.of(parts)


def sprayer(generator: Generator) -> Model:
    """A farm drone: a tank between tall legs, thick folding arms, and nozzles under the motors or along a boom."""
    paint, frozen = _paint(generator, [30, 45, 70, 200, 225]), generator.random() < 0.15
    tank = generator.choice([235, 220, 190, 60]) * generator.uniform((0.6, 0.85, 0.9), 1.0)
    rotors, rise = int(generator.choice([4, 4, 6, 6, 8])), generator.uniform(0, 0.05)
    height, track, girth = generator.uniform((0.17, 0.1, 0.055), (0.27, 0.16, 0.095))
    boom, leg = generator.random() < 0.5, generator.uniform(0.005, 0.009)
    parts = [
        SolidPart(ellipsoid((0, 0.02, 0), (0.085, 0.04, 0.14)), paint),
        SolidPart(strut((0, generator.uniform(-0.04, 0.07), 0), (0, -0.6 * height, 0), girth, 0.7 * girth), tank),
    ]
    for angle in (np.arange(rotors) + 0.5) * math.tau / rotors:
        hub = np.array([0.37 * math.sin(angle), rise, 0.37 * math.cos(angle)])
        parts += [
            SolidPart(strut(hub * 0.15, hub, 0.016, 0.012), (paint + BLACK * 3) / 4),
            SolidPart(drum(hub, 0.03, 0.025), BLACK * 1.3),
            _rotor(generator, np.add(hub, (0, 0.04, 0)), 0.85 / rotors, BLACK * 1.5, frozen),
        ]
        if not boom:
            parts.append(SolidPart(strut(hub, np.add(hub, (0, -0.11, 0)), 0.005, 0.011), BLACK))
    bars = [((x / 2, 0, z / 2), (x, -height, z)) for x in (-track, track) for z in (-0.12, 0.12)]
    bars += [((x, -height, -0.15), (x, -height, 0.15)) for x in (-track, track)]
    bars += [((-0.42, -0.75 * height, 0), (0.42, -0.75 * height, 0))] * boom
    return Model.of(parts + [SolidPart(strut(start, end, leg, leg), BLACK) for start, end in bars])


def racer(generator: Generator) -> Model:
    """A flat cross with a battery, an action camera and an aerial on top. Half have their rotors in ducts."""
    frame, ducted = _paint(generator, [25, 35, 50, 50, 220]), generator.random() < 0.5
    blades = generator.uniform(20, 240, 3) if generator.random() < 0.5 else BLACK * 2
    reach, deep = (0.24, generator.uniform(0.025, 0.055)) if ducted else (0.3, 0.0)
    parts = [
        SolidPart(strut((0, 0.03, -0.15), (0, 0.03, 0.15), (0.06, 0.04, 0.03), (0.06, 0.04, 0.03)), frame),
        SolidPart(strut((0, 0.11, -0.12), (0, 0.11, 0.04), 0.05, 0.05), _paint(generator, [30, 60, 160])),
        SolidPart(strut((0, 0.05, -0.18), (0, generator.uniform(0.12, 0.24), -0.28), 0.006, 0.014), BLACK),
    ]
    if generator.random() < 0.6:
        parts.append(SolidPart(strut((-0.03, 0.15, 0.15), (0.03, 0.15, 0.15), 0.06, 0.06), _paint(generator, [30, 50])))
    for across, along in CORNERS:
        hub = np.array([across * reach, 0, along * reach * 0.92])
        parts += [
            SolidPart(strut(hub * 0.1, hub, (0.025, 0.01, 0.025), (0.02, 0.01, 0.02)), frame),
            SolidPart(drum(np.add(hub, (0, 0.03, 0)), 0.032, 0.025), BLACK * 2),
            _rotor(generator, np.add(hub, (0, 0.06, 0)), 0.2, blades, generator.random() < 0.15),
        ]
        angles = np.arange(11 * ducted) * math.tau / 10
        rim = hub + 0.22 * np.column_stack([np.cos(angles), np.full(len(angles), 0.1), np.sin(angles)])
        wall = 0.018, deep, 0.018
        parts += [SolidPart(strut(start, end, wall, wall), frame) for start, end in pairwise(rim)]
    return Model.of(parts)


def winged(generator: Generator) -> Model:
    """A survey drone: a flying wing with tip fins, or a straight wing with lifting rotors on two booms."""
    paint, lifts = _paint(generator, [235, 220, 200, 50]), generator.random() < 0.6
    sweep, chord = (0.02, 0.055) if lifts else (generator.uniform(0.15, 0.28), generator.uniform(0.13, 0.2))
    parts = [SolidPart(ellipsoid((0, -0.01, 0.03), (0.045, 0.04, 0.2)), paint)]
    for side in -1, 1:
        tip = np.array([side / 2, 0.015, -sweep])
        parts.append(SolidPart(strut((0, 0, 0), tip, (0.01, 0.018, chord), (0.01, 0.008, 0.045)), paint * 0.92))
        if not lifts:
            parts.append(SolidPart(ellipsoid(np.add(tip, (0, 0.025, -0.02)), (0.005, 0.05, 0.05)), paint * 0.7))
            continue
        x = side * 0.17
        parts += [
            SolidPart(strut((x, -0.015, 0.22), (x, -0.015, -0.36), 0.011, 0.009), BLACK),
            SolidPart(strut((x, -0.015, -0.36), (0, 0.1, -0.38), (0.006, 0.006, 0.04), (0.006, 0.006, 0.03)), paint),
        ]
        for z in -0.2, 0.2:
            hub = np.array([x, 0.03, z])
            parts += [SolidPart(drum(hub * (1, 0.3, 1), 0.016, 0.018), BLACK), _rotor(generator, hub, 0.1, BLACK, True)]
    return Model.of(parts)
