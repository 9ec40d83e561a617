"""Altered copies of a clip, made as it plays. They show whether a result is general or an accident of the original."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Size

Placing = Callable[[Frame], tuple[np.ndarray, Size]]  # the 2 x 3 map from the original's pixels, and the copy's size


def _kept(frame: Frame) -> tuple[np.ndarray, Size]:
    return np.eye(2, 3), frame.size


def _mirrored(frame: Frame) -> tuple[np.ndarray, Size]:
    return np.array([[-1.0, 0, frame.size[0]], [0, 1, 0]]), frame.size


def _scaled(factor: float) -> Placing:
    def placing(frame: Frame) -> tuple[np.ndarray, Size]:
        width, height = (2 * round(factor * side / 2) for side in frame.size)
        return np.eye(2, 3) * factor, (width, height)

    return placing


def _shaken(frame: Frame) -> tuple[np.ndarray, Size]:
    """A mast in the wind: up to 2% of the width and a third of a degree, at a few cycles a second."""
    x, y, turn = (
        0.7 * math.sin(math.tau * slow_hz * frame.time_s) + 0.3 * math.sin(math.tau * fast_hz * frame.time_s)
        for slow_hz, fast_hz in ((0.9, 4.3), (1.3, 3.7), (0.6, 2.9))
    )
    width, height = frame.size
    placed = cv2.getRotationMatrix2D((width / 2, height / 2), turn / 3, 1.06)  # enlarged, so that no edge shows
    placed[:, 2] += np.array((0.02 * width * x, 0.02 * height * y))
    return placed, frame.size


COPIES: dict[str, Placing] = {
    "original": _kept,
    "mirrored": _mirrored,
    "smaller": _scaled(0.75),
    "larger": _scaled(1.5),
    "darkened": _kept,
    "shaken": _shaken,
}


def alter(copy: str, frame: Frame, boxes: list[Box]) -> tuple[Frame, list[Box]]:
    """The frame as that copy shows it, and those of the boxes that are still in it."""
    if copy == "original":
        return frame, boxes
    if copy == "darkened":
        y, u, v = (cv2.convertScaleAbs(plane, alpha=0.5, beta=zero / 2) for plane, zero in _planes(frame))
        return Frame(frame.number, frame.time_s, y, u, v), boxes
    placed, size = COPIES[copy](frame)
    y, u, v = (_warp(plane, placed, size, frame.size[0] // plane.shape[1]) for plane, _ in _planes(frame))
    scale = math.hypot(*placed[0, :2])
    moved = [Box.around(tuple(placed @ (*box.centre, 1)), box.w * scale, box.h * scale) for box in boxes]
    return Frame(frame.number, frame.time_s, y, u, v), [box for box in moved if Box(0, 0, *size).contains(box.centre)]


def _planes(frame: Frame) -> tuple[tuple[np.ndarray, int], ...]:
    """Each with its value in a black picture."""
    return (frame.y, 16), (frame.u, 128), (frame.v, 128)


def _warp(plane: np.ndarray, placed: np.ndarray, size: Size, step: int) -> np.ndarray:
    between_indices = np.c_[placed[:, :2], placed[:, 2] / step + placed[:, :2].sum(axis=1) / 2 - 0.5]
    return cv2.warpAffine(plane, between_indices, (size[0] // step, size[1] // step), borderMode=cv2.BORDER_REPLICATE)
