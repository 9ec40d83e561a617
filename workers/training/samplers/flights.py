"""Short flights for the sequence network: grey squares centred on one flier, a frame after another.

A flight is an Example whose picture is rows x columns x frames, and whose one label gives the flier's length.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.simulation import shapes
from workers.tracking.classify.motion import SAMPLE_S
from workers.tracking.locate.spots import CLEAR, SPOT_MARGIN, Spot, find_spots
from workers.tracking.picture import GreyPyramid
from workers.training.examples import DRONE, OTHER, Example, label_rows
from workers.training.synthesis.drawn import DRONES, varied
from workers.training.synthesis.pasting import DRAWN

FRAMES, SIDE_PX, LONGEST_PX = 24, 36, 15.0
LONGEST_GAP_S = 0.11
LABEL_FILLS = (0.3, 0.5, 0.9)  # labels are often loose
GLIDING = 0.35


@dataclass
class _Run:
    kind: int
    step_px: float
    place: complex = 0j
    time_s: float = 0.0
    squares: list[np.ndarray] = field(default_factory=list)
    lengths_px: list[float] = field(default_factory=list)


def _label(kind: int, length_px: float) -> np.ndarray:
    corner = (SIDE_PX - length_px) / 2
    return label_rows([(kind, corner, corner, length_px, length_px)])


def cut_flights(examples: Iterable[Example]) -> Iterator[Example]:
    """From consecutive labelled frames. A flier is centred as the tracker centres it, so it must stand clear."""
    for _, frames in groupby(examples, lambda example: (example.source, example.scene)):
        runs: list[_Run] = []
        time_s = -np.inf
        for frame in frames:
            if frame.time_s is None or 0 < frame.time_s - time_s < SAMPLE_S:
                continue
            time_s = frame.time_s
            runs = [run for run in runs if 0 < time_s - run.time_s < LONGEST_GAP_S and len(run.squares) < FRAMES]
            for run in _extend(runs, frame, time_s):
                if len(run.squares) == FRAMES:
                    length_px = float(np.median(run.lengths_px)) / run.step_px
                    yield replace(frame, picture=np.dstack(run.squares), labels=_label(run.kind, length_px))


def _extend(runs: list[_Run], frame: Example, time_s: float) -> Iterator[_Run]:
    """Add each labelled flier to the run that was nearest, or to a new one."""
    grey = GreyPyramid(Frame.from_bgr(0, time_s, frame.picture).y)
    for kind, x, y, width, height in frame.of_kind(DRONE, OTHER).tolist():
        if (spot := _spot(grey, Box.around((x, y), width, height))) is None:
            continue
        length_px = SPOT_MARGIN * spot.length
        free = (run for run in runs if run.kind == kind and run.time_s < time_s)
        run = min(free, key=lambda run: abs(run.place - spot.centre), default=None)
        if run is None or abs(run.place - spot.centre) > 2 * length_px + 8:
            runs.append(run := _Run(int(kind), max(1.0, length_px / LONGEST_PX)))
        run.place, run.time_s = spot.centre, time_s
        run.squares.append(grey.patch(spot.centre, run.step_px, SIDE_PX).astype(np.uint8))
        run.lengths_px.append(length_px)
        yield run


def _spot(grey: GreyPyramid, label: Box) -> Spot | None:
    centre, reach_px = complex(*label.centre), label.length / 3 + 2
    spots = (next(find_spots(grey, centre, fill * label.length, reach_px), None) for fill in LABEL_FILLS)
    return max((spot for spot in spots if spot and spot.clearance >= CLEAR), key=lambda s: s.clearance, default=None)


def draw_flights(count: int, seed: int) -> list[Example]:
    """Drones that turn and lean, and birds that flap or glide."""
    generator = np.random.default_rng(seed)
    return [_drawn(DRONE if number % 2 else OTHER, generator) for number in range(count)]


def _drawn(kind: int, generator: np.random.Generator) -> Example:
    if kind == DRONE:
        shares = np.array(list(DRONES.values()))
        make = list(DRONES)[generator.choice(len(shares), p=shares / shares.sum())]
        models = [varied(make(generator), generator)]
        leans_deg, turns_dps = np.full(2, generator.choice([6, 6, 20])), (12, 14, 14)
    else:
        models, leans_deg, turns_dps = shapes.bird(generator, 12), np.array([8, 18]), (25, 5, 14)
    beat_hz = 0.0 if generator.random() < GLIDING else generator.uniform(2.5, 8)
    beats = (generator.random() + beat_hz * np.arange(FRAMES) / 30) % 1 * (beat_hz > 0)
    angles_deg = np.array([generator.uniform(0, 360), *generator.normal(0, leans_deg)])
    rates_dps = generator.normal(0, turns_dps) * generator.choice([0.2, 1, 2])
    below = shapes.attitude(0, -generator.triangular(-10, 12, 55))
    sky, flight = generator.uniform(110, 230), np.zeros((SIDE_PX, SIDE_PX, FRAMES), np.uint8)
    for number, beat in enumerate(beats):
        turn = below @ shapes.attitude(*(angles_deg + rates_dps * (number - FRAMES / 2) / 30))
        sprite = shapes.draw(models[int(beat * len(models))], turn, LONGEST_PX, (SIDE_PX / 2, SIDE_PX / 2))
        (rows, columns), colour, opacity = sprite.pixels.shape[:2], sprite.pixels[..., 1], sprite.pixels[..., 3]
        flight[..., number] = sky
        flight[sprite.y : sprite.y + rows, sprite.x : sprite.x + columns, number] = colour + sky * (1 - opacity / 255)
    return Example(flight, _label(kind, LONGEST_PX), DRAWN, "")
