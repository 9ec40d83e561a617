"""Solid models of what else flies. Axes are right, up and forward, as in `shapes`."""

import math

import numpy as np
from numpy.random import Generator

from workers.simulation import shapes
from workers.simulation.shapes import Model, SolidPart, ellipsoid, strut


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
    """From a two-seater to a transport, in two colours, on skids or wheels, with its blades sharp or blurred."""
    paint, trim = (generator.choice([40, 70, 130, 220]) * generator.uniform(0.55, 1.1, 3) for _ in range(2))
    cabin, glass = generator.uniform((0.06, 0.065, 0.14), (0.1, 0.11, 0.25)), np.full(3, generator.uniform(20, 70))
    tail, mast = np.array([0, generator.uniform(0.02, 0.07), -0.5]), cabin[1] + generator.uniform(0.05, 0.11)
    parts = [
        SolidPart(ellipsoid((0, 0, 0.1), cabin), paint),
        SolidPart(ellipsoid((0, -0.45 * cabin[1], 0.11), cabin * (0.95, 0.55, 0.95)), trim),
        SolidPart(ellipsoid((0, 0.2 * cabin[1], 0.1 + 0.55 * cabin[2]), cabin * (0.75, 0.55, 0.4)), glass),
        SolidPart(ellipsoid((0, 0.85 * cabin[1], 0.04), cabin * (0.6, 0.45, 0.65)), paint * 0.85),
        SolidPart(strut((0, 0.02, 0), tail, generator.uniform(0.025, 0.05), 0.013), paint),
        SolidPart(strut(tail, np.add(tail, (0, 0.12, -0.06)), (0.007, 0.01, 0.035), (0.005, 0.01, 0.018)), trim),
        SolidPart(ellipsoid(np.add(tail, (0, 0, 0.08)), (0.09, 0.005, 0.02)), trim),
        SolidPart(ellipsoid(np.add(tail, (0.02, 0.07, -0.04)), (0.003, 0.08, 0.08)), glass, 0.2),
        SolidPart(strut((0, cabin[1], 0.08), (0, mast, 0.08), 0.012, 0.016), glass),
        *(
            SolidPart(ellipsoid((x, 0.015, 0.1), (0.012, 0.028, 0.05)), glass)
            for x in (-cabin[0] * 0.9, cabin[0] * 0.9)
        ),
    ]
    floor, skids = -cabin[1] - generator.uniform(0.02, 0.05), generator.random() < 0.65
    for x in -cabin[0] * 1.1, cabin[0] * 1.1:
        foot = 0.005 if skids else 0.015
        parts += [SolidPart(strut((x / 2, -cabin[1] / 2, z), (x, floor, z), 0.005, foot), glass) for z in (0.03, 0.18)]
        parts += [SolidPart(strut((x, floor, -0.03), (x, floor, 0.26), 0.006, 0.006), glass)] * skids
    hub, blades, opacity = np.array([0, mast, 0.08]), generator.integers(2, 6), generator.uniform(0.15, 0.95)
    for angle in generator.uniform(0, np.pi) + np.arange(blades) * math.tau / blades:
        reach, across = np.array([np.cos(angle), 0.06, np.sin(angle)]) / 2, (0.014, 0.004, 0.014)
        parts.append(SolidPart(strut(hub, hub + reach, across, across), glass, opacity))
    return Model.of(parts)
