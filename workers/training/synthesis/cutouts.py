"""Lifts labelled fliers off plain backgrounds. That gives their true outline, and sprites to put in harder places."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE, Example

SPRITE_PX = 96
FAINTEST_LEVELS = 14  # of contrast; anything fainter cannot be told from a wisp of cloud


@dataclass(frozen=True, eq=False)
class Cutout:
    pixels: np.ndarray  # BGRA, the colours multiplied by the opacity
    kind: int
    family: str  # families are drawn about equally often, however many sprites each has
    thermal: bool = False
    least_px: float = 3.5  # it is never shown shorter than this


def _rim(patch: np.ndarray) -> np.ndarray:
    return np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]])


def _backdrop(patch: np.ndarray) -> np.ndarray:
    """The smooth ramp of colour that best fits the patch's rim."""
    rows, columns = np.indices(patch.shape[:2], np.float32)
    terms = np.dstack([np.ones_like(rows), rows, columns])
    return terms @ np.linalg.lstsq(_rim(terms), _rim(patch), rcond=None)[0]


def _patch(picture: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The labelled pixels with a narrow rim, and their top-left corner."""
    reach = label[3:] * 0.54 + 2
    left, top = np.maximum(label[1:3] - reach, 0).astype(int)
    right, bottom = np.maximum(np.ceil(label[1:3] + reach), 0).astype(int)
    return picture[top:bottom, left:right], left, top


def lift(picture: np.ndarray, label: np.ndarray) -> tuple[np.ndarray, np.ndarray | None] | None:
    """Return the flier's tight centre and size, and its BGRA pixels if they are clean. None unless it stands clear."""
    patch, left, top = _patch(picture, label)
    scale = min(1.0, SPRITE_PX / max(*patch.shape[:2], 1))
    if min(patch.shape[:2]) * scale < 5:
        return None
    patch = cv2.resize(patch, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32)
    backdrop = _backdrop(patch)
    contrast = np.abs(patch - backdrop) @ np.array([0.25, 0.5, 0.25])
    noise, peak = np.percentile(_rim(contrast), 93) + 1.5, contrast.max()
    if peak < 3.5 * noise:
        return None
    solid = (contrast > max(0.25 * peak, 1.8 * noise)).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(solid)
    box = np.array([x + width / 2, y + height / 2, width + 1, height + 1]) / scale + (left, top, 0, 0)
    if (
        peak < max(7 * noise, 30 if width < 12 else 60)
        or solid.sum() < 4
        or (width > 30 and not 0.08 < solid.sum() / (width * height) < 0.6)
    ):
        return box, None
    floor = max(1.3 * noise, 0.07 * peak)
    opacity = np.clip((contrast - floor) / (peak * (0.6 if width < 30 else 0.3)), 0, 1)[..., None]
    colour = np.clip(patch - (1 - opacity) * backdrop, 0, 255 * opacity)
    pixels = np.dstack([colour, 255 * opacity])[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
    return box, pixels.round().astype(np.uint8)


def is_grey(picture: np.ndarray) -> bool:
    return bool(np.ptp(picture[::16, ::16], axis=2).mean() < 4)


def too_faint(picture: np.ndarray, label: np.ndarray) -> bool:
    patch = _patch(picture, label)[0]
    return not patch.size or int(np.ptp(patch[..., 1])) < FAINTEST_LEVELS


def contrast_of(picture: np.ndarray, label: np.ndarray) -> float:
    """How far the middle of the label differs from its rim, in the rim's standard deviations."""
    patch = _patch(picture, label)[0][..., 1]
    if min(patch.shape) < 3:
        return 0.0
    rim, (rows, columns) = _rim(patch), patch.shape
    middle = patch[rows // 3 : rows - rows // 3, columns // 3 : columns - columns // 3]
    return float(np.abs(middle - rim.mean()).mean() / (rim.std() + 2))


def _glows(pixels: np.ndarray) -> bool:
    return bool(pixels[..., 1].sum() > 0.45 * pixels[..., 3].sum())


def tighten_and_lift(examples: Sequence[Example]) -> list[Cutout]:
    """Shrink loose labels in place to the flier's outline, and return the fliers that came away cleanly.

    Where the outline cannot be seen, the label shrinks as much as the others of its source did. A rejected
    object that stands clear of everything is in the air, and becomes an other flier.
    """
    sprites, shrinkage, unseen = [], defaultdict(list), []
    for example in examples:
        for label in example.labels:
            if label[0] == REJECTED and (clear := lift(example.picture, label)) and clear[1] is not None:
                label[0] = OTHER
            if label[0] not in (DRONE, OTHER):
                continue
            if too_faint(example.picture, label):
                label[0] = UNSURE
                continue
            if (lifted := lift(example.picture, label)) is None:
                unseen.append((example.source, label))
                continue
            box, pixels = lifted
            shrinkage[example.source].append(np.minimum(box[2:] / label[3:], 1))
            # In a close photograph, contrast often finds only the dark parts.
            if label[3:].max() > SPRITE_PX and box[2:].max() < 0.7 * label[3:].max():
                continue
            label[1:] = box
            if pixels is not None:
                thermal = is_grey(example.picture) and _glows(pixels)
                sprites.append(Cutout(pixels, int(label[0]), f"{example.source} {thermal}", thermal))
    typical = {source: np.median(ratios, axis=0) for source, ratios in shrinkage.items()}
    for source, label in unseen:
        label[3:] *= typical.get(source, 1)
    return sprites


def drone_cutouts(examples: Iterable[Example]) -> list[np.ndarray]:
    """Those in daylight that have detail enough to be flown in the simulator."""
    sprites = (sprite for example in examples for sprite in tighten_and_lift([example]))
    return [one.pixels for one in sprites if one.kind == DRONE and not one.thermal and one.pixels.shape[1] >= 40]
