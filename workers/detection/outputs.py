"""Turns a network's raw output for one picture into detections, the likeliest drone first."""

import math
from functools import lru_cache

import cv2
import numpy as np

from workers.model.geometry import Box
from workers.model.messages.detection import Detection

CELL_PX = 8
ANCHOR_SIDES_PX = {8: 16.0, 16: 40.0, 32: 96.0}  # for each stride; a square anchor, and one 2.25 times as wide as high
MOST_DETECTIONS = 300
SAME_OBJECT_IOU = 0.2

_NEIGHBOURS = np.ones((3, 3), np.uint8)


def chance_of(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _logit(chance: float) -> float:
    return 2 * math.atanh(2 * min(max(chance, 1e-6), 1 - 1e-6) - 1)


def from_cells(output: np.ndarray, floor: float) -> list[Detection]:
    """`output` is (6, rows, columns): drone and other-flier logits, then dx, dy, log w and log h in cells."""
    either = np.maximum(output[0], output[1])
    peaks = np.flatnonzero(either >= np.maximum(cv2.dilate(either, _NEIGHBOURS), _logit(floor)))
    if len(peaks) > MOST_DETECTIONS:
        peaks = peaks[np.argsort(-either.ravel()[peaks])[:MOST_DETECTIONS]]
    found: list[Detection] = []
    for peak, cell in zip(peaks.tolist(), output.reshape(6, -1)[:, peaks].T.tolist(), strict=True):
        drone, other, dx, dy, log_w, log_h = cell
        row, column = divmod(peak, either.shape[1])
        centre = (column + 0.5 + dx) * CELL_PX, (row + 0.5 + dy) * CELL_PX
        box = Box.around(centre, math.exp(min(log_w, 8)) * CELL_PX, math.exp(min(log_h, 8)) * CELL_PX)
        # Integer networks give neighbouring cells the very same score, and both then count as peaks.
        if box.usable and not any(_tied(seen, box, chance_of(max(drone, other))) for seen in found[-4:]):
            found.append(Detection(box, chance_of(drone), chance_of(other)))
    return sorted(found, key=lambda detection: -detection.drone)


def _tied(seen: Detection, box: Box, score: float) -> bool:
    return max(seen.drone, seen.other) == score and seen.box.contains(box.centre, CELL_PX / 2)


@lru_cache(maxsize=16)
def anchor_corners(height: int, width: int) -> np.ndarray:
    """Left, top, right and bottom of the paper's anchors, in the order of its output: scale, row, column, shape."""
    scales = []
    for stride, side in ANCHOR_SIDES_PX.items():
        rows, columns = (np.indices((height // stride, width // stride)).reshape(2, -1, 1) + 0.5) * stride
        across, down = np.array([side, side * 1.5]) / 2, np.array([side, side / 1.5]) / 2
        scales.append(np.stack([columns - across, rows - down, columns + across, rows + down], -1).reshape(-1, 4))
    return np.concatenate(scales).astype(np.float32)


def from_anchors(output: np.ndarray, height: int, width: int, floor: float) -> list[Detection]:
    """`output` is (anchors, 6): background and drone logits, then offsets of the four corners in pixels."""
    logits = output[:, 1] - output[:, 0]
    likely = np.flatnonzero(logits >= _logit(floor))
    drone = 0.5 + 0.5 * np.tanh(logits[likely] / 2)
    return best_of_overlapping(anchor_corners(height, width)[likely] + output[likely, 2:], drone, np.zeros_like(drone))


def best_of_overlapping(corners: np.ndarray, drone: np.ndarray, other: np.ndarray) -> list[Detection]:
    """Keep the strongest box on each object."""
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
    kept = cv2.dnn.NMSBoxes(boxes, np.maximum(drone, other).tolist(), 0, SAME_OBJECT_IOU, top_k=10 * MOST_DETECTIONS)
    found = [Detection(Box(*boxes[index]), float(drone[index]), float(other[index])) for index in kept]
    return sorted((one for one in found[:MOST_DETECTIONS] if one.box.usable), key=lambda detection: -detection.drone)
