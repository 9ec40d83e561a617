"""Finds fliers in one picture. With no motion to go by and no deadline, it looks at each suspect several ways."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from workers.detection.network import Network
from workers.detection.pictures import rescaled
from workers.model.geometry import Box, clamp
from workers.model.messages.detection import Detection

TILE_PX, OVERLAP_PX = 1664, 128
MOST_ENLARGED_PX = 2_200_000  # larger pictures have detail enough without being doubled
SUSPECT_FLOOR = 0.15
FEWEST_SUSPECTS, MOST_SUSPECTS, STRONG = 24, 200, 0.4
CROP_PX = 128
BEST_LENGTH_PX = 24  # a longer suspect is first reduced to this
ZOOMS = (1.0, 1.4, 2.0)  # more would make every speck look like a distant drone
MOST_GAIN = 3.0


def find_fliers(picture: np.ndarray, networks: Mapping[str, Network]) -> list[Detection]:
    """The likeliest drone first."""
    network = networks["verify"]
    if network.foreign:  # trained on whole pictures, not on crops
        return network.detect([picture], 0.01)[0]
    picture = _brightened(picture)
    suspects = _distinct([found for scale in _scales(picture) for found in _sweep(picture, scale, network)])
    suspects.sort(key=lambda found: -found.drone)
    chosen = [one for rank, one in enumerate(suspects) if rank < FEWEST_SUSPECTS or _strength(one) > STRONG]
    # The two networks are built differently, and are fooled by different things.
    judges = [judge for judge in dict.fromkeys((network, networks["scan"])) if not judge.foreign]
    judged = _distinct([_second_look(picture, suspect, judges) for suspect in chosen])
    return sorted(judged, key=lambda found: -found.drone)


def _brightened(picture: np.ndarray) -> np.ndarray:
    brightest = float(np.percentile(picture[::4, ::4], 99.5))
    return cv2.convertScaleAbs(picture, alpha=clamp(220 / max(brightest, 1), 1, MOST_GAIN))


def _scales(picture: np.ndarray) -> Iterator[float]:
    """Halve until even a flier that fills the picture is of a size that the network knows."""
    scale = 2.0 if picture.size / 3 <= MOST_ENLARGED_PX else 1.0
    yield scale
    while max(picture.shape[:2]) * scale > CROP_PX:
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


def _strength(found: Detection) -> float:
    return max(found.drone, found.other)


def _distinct(detections: list[Detection]) -> list[Detection]:
    """The strongest on each object, strongest first. A weaker find inside a flier is one of its parts."""
    kept: list[Detection] = []
    for found in sorted(detections, key=_strength, reverse=True):
        if len(kept) == MOST_SUSPECTS:
            break
        if not any(one.box.contains(found.box.centre, 2) or one.box.overlap(found.box) > 0.2 for one in kept):
            kept.append(found)
    return kept


def _crop(picture: np.ndarray, box: Box, zoom: float) -> np.ndarray:
    side = max(8, round(CROP_PX / zoom))
    x, y = box.centre
    return rescaled(cv2.getRectSubPix(picture, (side, side), (x - 0.5, y - 0.5)), CROP_PX / side)


def _second_look(picture: np.ndarray, suspect: Detection, judges: list[Network]) -> Detection:
    """Average the scores over networks, sizes and mirror images. A drone is one in all, and clutter seldom is."""
    length = min(suspect.box.length, max(picture.shape))
    zooms = [zoom * BEST_LENGTH_PX / max(length, BEST_LENGTH_PX) for zoom in ZOOMS]
    crops = [_crop(picture, suspect.box, zoom) for zoom in zooms]
    crops += [cv2.flip(crop, 1) for crop in crops]
    answers = [found for judge in judges for found in judge.detect(crops, 0.02)]
    scores = np.zeros((len(answers), 2))
    for row, zoom, found in zip(scores, zooms * 2 * len(judges), answers, strict=True):
        expected = Box.around((CROP_PX / 2, CROP_PX / 2), suspect.box.w * zoom / 2, suspect.box.h * zoom / 2)
        same = [one for one in found if expected.contains(one.box.centre, 4) and one.box.length > length * zoom / 2.5]
        if same:
            best = max(same, key=_strength)
            row[:] = best.drone, best.other
    drone, other = scores.mean(axis=0).tolist()
    return Detection(suspect.box, drone * (1 - other), other * (1 - drone))  # each counts against the other
