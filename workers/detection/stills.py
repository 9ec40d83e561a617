"""Finds fliers in one picture, with no motion to go by: `verify` sweeps it and looks again, and the judge names."""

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
FEWEST_VERIFIED, FEWEST_JUDGED, MOST_SUSPECTS, STRONG = 20, 8, 200, 0.45
CROP_PX, CROPPED_LENGTH_PX = 96, 24  # a longer suspect is first reduced to this
ZOOMS = (1.0, 1.4, 2.0)  # more would make every speck look like a distant drone
MOST_GAIN = 3.0


def find_fliers(picture: np.ndarray, networks: Mapping[str, Network]) -> list[Detection]:
    """The likeliest drone first."""
    network = networks["verify"]
    if network.foreign:  # trained on whole pictures, not on crops
        return network.detect([picture], 0.01)[0]
    picture = _brightened(picture)
    suspects = _distinct([found for scale in _scales(picture) for found in _sweep(picture, scale, network)])
    verified = [_verified(picture, one, network) for one in _likeliest(suspects, FEWEST_VERIFIED)]
    judged = [_judged(picture, one, networks["judge"]) for one in _likeliest(verified, FEWEST_JUDGED)]
    return sorted(_distinct(judged, wholes=True), key=lambda found: -found.drone)


def _likeliest(suspects: list[Detection], fewest: int) -> list[Detection]:
    ranked = sorted(suspects, key=lambda found: -found.drone)
    return [one for rank, one in enumerate(ranked) if rank < fewest or one.score > STRONG]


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


def _verified(picture: np.ndarray, suspect: Detection, network: Network) -> Detection:
    """A drone is one at every size and in a mirror, and clutter seldom is."""
    box, scores = suspect.box, np.zeros((len(ZOOMS), 2))
    length = min(box.length, max(picture.shape))
    zooms = [zoom * CROPPED_LENGTH_PX / max(length, CROPPED_LENGTH_PX) for zoom in ZOOMS]
    crops = [_crop(picture, box, zoom)[:, :: (-1) ** number] for number, zoom in enumerate(zooms)]
    for row, zoom, found in zip(scores, zooms, network.detect(crops, 0.02), strict=True):
        middle = Box.around((CROP_PX / 2, CROP_PX / 2), box.w * zoom / 2, box.h * zoom / 2)
        same = [one for one in found if middle.contains(one.box.centre, 4) and one.box.length > length * zoom / 2.5]
        if best := max(same, key=lambda one: one.score, default=None):
            row[:] = best.drone, best.other
    drone, other = scores.mean(axis=0).tolist()
    return _blended(suspect, drone * (1 - other), other * (1 - drone), 0.5)  # each counts against the other


def _crop(picture: np.ndarray, box: Box, zoom: float) -> np.ndarray:
    side, (x, y) = round(CROP_PX / zoom), box.centre
    return rescaled(cv2.getRectSubPix(picture, (side, side), (x - 0.5, y - 0.5)), CROP_PX / side)


def _judged(picture: np.ndarray, suspect: Detection, network: Network) -> Detection:
    return _blended(suspect, *judge(network, view_of(picture, suspect.box)), 0.25)


def _blended(suspect: Detection, drone: float, other: float, share: float) -> Detection:
    """A geometric mean: the networks are built differently and are fooled by different things, so both must agree."""
    kept = 1 - share
    return Detection(suspect.box, suspect.drone**kept * drone**share, suspect.other**kept * other**share)
