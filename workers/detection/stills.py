"""Finds fliers in one picture, with no motion to go by: the detectors propose, and the judge names."""

import math
from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from workers.detection.inputs import view_of
from workers.detection.network import Network, judge
from workers.detection.pictures import rescaled
from workers.model.geometry import Box, clamp
from workers.model.messages.detection import Detection

TILE_PX, OVERLAP_PX = 1664, 128
MOST_ENLARGED_PX = 500_000  # larger pictures have detail enough without being doubled
SMALLEST_PX = 128
SUSPECT_FLOOR = 0.12
FEWEST_SUSPECTS, MOST_SUSPECTS, STRONG = 12, 200, 0.4
MOST_GAIN = 3.0


def find_fliers(picture: np.ndarray, networks: Mapping[str, Network]) -> list[Detection]:
    """The likeliest drone first."""
    network = networks["verify"]
    if network.foreign:  # trained on whole pictures, not on crops
        return network.detect([picture], 0.01)[0]
    picture = _brightened(picture)
    suspects = _distinct([found for scale in _scales(picture) for found in _sweep(picture, scale, network)])
    suspects.sort(key=lambda found: -found.drone)
    chosen = [one for rank, one in enumerate(suspects) if rank < FEWEST_SUSPECTS or one.score > STRONG]
    judged = [_judged(picture, suspect, networks["judge"]) for suspect in chosen]
    return sorted(_distinct(judged, wholes=True), key=lambda found: -found.drone)


def _brightened(picture: np.ndarray) -> np.ndarray:
    brightest = float(np.percentile(picture[::4, ::4], 99.5))
    return cv2.convertScaleAbs(picture, alpha=clamp(220 / max(brightest, 1), 1, MOST_GAIN))


def _scales(picture: np.ndarray) -> Iterator[float]:
    """Halve until even a flier that fills the picture is of a size that the network knows."""
    scale = 2.0 if picture.size / 3 <= MOST_ENLARGED_PX else 1.0
    yield scale
    while max(picture.shape[:2]) * scale > SMALLEST_PX:
        scale /= 2
        yield scale


def _sweep(picture: np.ndarray, scale: float, network: Network) -> Iterator[Detection]:
    scaled = rescaled(picture, scale)
    tops, lefts = (range(0, max(1, side - OVERLAP_PX), TILE_PX - OVERLAP_PX) for side in scaled.shape[:2])
    for top in tops:
        for left in lefts:
            for found in network.detect([scaled[top : top + TILE_PX, left : left + TILE_PX]], SUSPECT_FLOOR)[0]:
                box = found.box
                placed = Box((box.x + left) / scale, (box.y + top) / scale, box.w / scale, box.h / scale)
                yield Detection(placed, found.drone, found.other)


def _distinct(detections: list[Detection], wholes: bool = False) -> list[Detection]:
    """The strongest on each object, in order. With `wholes`, a weaker find inside a flier is one of its parts."""
    kept: list[Detection] = []
    for found in sorted(detections, key=lambda one: one.score, reverse=True):
        if len(kept) == MOST_SUSPECTS:
            break
        around = (one for one in kept if wholes or one.box.length < 3 * found.box.length)
        if not any(one.box.contains(found.box.centre, 2) or one.box.overlap(found.box) > 0.2 for one in around):
            kept.append(found)
    return kept


def _judged(picture: np.ndarray, suspect: Detection, network: Network) -> Detection:
    """The two networks are built differently and are fooled by different things, so both must agree."""
    drone, other = judge(network, view_of(picture, suspect.box))
    return Detection(suspect.box, math.sqrt(drone * suspect.drone), math.sqrt(other * suspect.other))
