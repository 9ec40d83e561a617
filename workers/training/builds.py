"""Solid models of the common families of multirotor and aircraft. Axes are right, up and forward, as in `shapes`."""

import math

import numpy as np
from numpy.random import Generator

from workers.simulation import shapes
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


def bird(generator: Generator) -> Model:
    """From a swift to a crow. A real wing is cambered and twisted, so that even from in front it is no thin line."""
    model = shapes.bird(generator, 12)[generator.choice([0, 0, 6, *range(12)])]
    middles = model.points.mean(axis=1, keepdims=True)
    offsets, wing = model.points - middles, np.abs(middles[..., 0]) > 0.05
    offsets[..., 2] *= np.where(wing, generator.uniform(0.8, 1.9), generator.uniform(0.7, 1.1))
    offsets[..., 1] += offsets[..., 2] * wing * generator.uniform(0, 0.6)
    offsets[..., :2] *= np.where(wing, 1, generator.uniform(0.9, 1.8))[..., None]
    points = middles + offsets
    points[..., 1] += points[..., 0] ** 2 * generator.normal(0.1, 0.5)
    return Model(points, model.colours, model.opacities)


def aeroplane(generator: Generator) -> Model:
    """Jets and propeller aircraft, with low or high wings and tails. Some are landing: wheels, flaps and lamps."""
    paint, girth = np.full(3, generator.uniform(60, 240)), generator.uniform(0.04, 0.085)
    shade, sweep = paint * generator.uniform(0.2, 0.9), generator.uniform(0, 0.25)
    root, tip = (0.8 * girth, generator.uniform(-0.03, 0.02)) if generator.random() < 0.45 else (-0.4 * girth, 0.06)
    engines = [(), (0.17,), (0.17,), (0.15, 0.29), (0.15, 0.26)][generator.integers(5)]
    fin, landing = generator.uniform(0.1, 0.22), generator.random() < 0.6
    tail = fin if generator.random() < 0.4 else 0.02
    thick = generator.uniform(0.016, 0.028) if landing else 0.015
    flaps, droop = generator.choice([0, 3, 4]), generator.uniform(0.04, 0.09)
    parts = [
        SolidPart(ellipsoid((0, 0, 0), (girth, girth, 0.5)), paint),
        SolidPart(strut((0, 0, -0.38), (0, fin, -0.48), (0.008, 0.01, 0.08), (0.006, 0.01, 0.03)), shade),
    ]
    for side in -1, 1:
        wing = strut((0, root, 0.05), (side / 2, root + tip, -sweep), (0.01, thick, 0.1), (0.01, 0.005, 0.03))
        plane = strut((0, tail, -0.43), (side / 6, tail + 0.01, -0.48), (0.01, 0.008, 0.05), (0.01, 0.004, 0.02))
        parts += [SolidPart(wing, shade), SolidPart(plane, shade)]
        for out in engines:
            middle = (side * out, root + 2 * out * tip - 0.035, 0.15 - out * sweep * 2)
            parts.append(SolidPart(ellipsoid(middle, (0.032, 0.038, 0.06)), (paint + shade) / 2.5))
        if landing:
            parts.append(SolidPart(strut((side / 14, 0, 0), (side / 14, -girth - 0.05, 0), 0.008, 0.016), shade / 2))
            for out in np.linspace(0.1, generator.uniform(0.3, 0.4), flaps):
                hinge = np.array([side * out, root + 2 * out * tip, -out * sweep * 2])
                parts.append(SolidPart(strut(hinge, np.add(hinge, (0, -droop, -0.1)), 0.012, 0.008), shade))
    return Model.of(parts + (_landing_lamps(generator, root) if landing and generator.random() < 0.5 else []))


def _landing_lamps(generator: Generator, height: float) -> list[SolidPart]:
    out, glare = generator.uniform((0.06, 0.02), (0.25, 0.055))
    places = [[(0, -0.04)], [(-out, height), (out, height)], [(-out, height), (0, -0.05), (out, height)]]
    white = np.array([300.0, 350.0, 370.0])
    return [
        SolidPart(ellipsoid((x, y, 0.3), radius), white, opacity)
        for x, y in places[generator.integers(3)]
        for radius, opacity in ((glare * 0.7, 1.0), (glare * 1.4, 0.5))
    ]


def helicopter(generator: Generator) -> Model:
    paint, blade = generator.uniform(30, 200) * generator.uniform(0.7, 1.2, 3), generator.uniform(0, np.pi)
    hulls = [
        ellipsoid((0, 0, 0.15), generator.uniform((0.08, 0.08, 0.18), (0.11, 0.12, 0.27))),
        strut((0, 0.03, 0), (0, 0.05, -0.5), 0.04, 0.015),
        strut((0, 0.02, -0.48), (0, 0.16, -0.54), (0.008, 0.01, 0.04), (0.006, 0.01, 0.02)),
        strut((0, 0.05, 0.1), (0, 0.16, 0.1), 0.06, 0.015),
        *(strut((side, -0.15, 0), (side, -0.15, 0.3), 0.007, 0.007) for side in (-0.09, 0.09)),
    ]
    parts = [SolidPart(hull, paint) for hull in hulls]
    for angle in blade, blade + np.pi / 2:
        hub, tip = np.array([0, 0.17, 0.1]), np.array([np.cos(angle), 0, np.sin(angle)]) / 2
        parts.append(SolidPart(strut(hub - tip, hub + tip, 0.009, 0.009), paint / 2, generator.uniform(0.2, 0.9)))
    return Model.of(parts)
