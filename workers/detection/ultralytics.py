"""Runs detectors exported by Ultralytics: YOLOv5 and later, with or without suppression built in."""

import ast
from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np

from workers.detection.classes import drone_classes, means_other_flier
from workers.detection.outputs import best_of_overlapping
from workers.model.messages.detection import Detection

PADDING_GREY = (114, 114, 114)  # what those models were trained with


class Ultralytics:
    """Takes RGB from 0 to 1, usually at one fixed size. Raises ValueError, with the reason, for what it cannot run."""

    def __init__(self, run: Callable[[np.ndarray], np.ndarray], shape: Sequence, metadata: Mapping[str, str]) -> None:
        if metadata.get("task", "detect") != "detect":
            raise ValueError(f"it was made for the task {metadata['task']!r}, not for detection")
        listed = ast.literal_eval(metadata["names"])
        names = [str(name) for name in (listed.values() if isinstance(listed, dict) else listed)]
        self._drone = np.array(drone_classes(names))
        if not self._drone.any():
            raise ValueError(f"none of its classes is a drone (it knows {', '.join(names[:6])})")
        self._other = np.array([means_other_flier(name) for name in names])
        self._run = run
        self._batch, _, self._height, self._width = (side if isinstance(side, int) else 0 for side in shape)

    def detect(self, pictures: Sequence[np.ndarray], floor: float) -> list[list[Detection]]:
        return [self._detect_one(picture, floor) for picture in pictures]

    def _detect_one(self, picture: np.ndarray, floor: float) -> list[Detection]:
        rows, columns = picture.shape[:2]
        height, width = self._height or rows + -rows % 32, self._width or columns + -columns % 32
        scale = min(1.0, height / rows, width / columns)  # the caller has already enlarged what needs it
        if scale < 1:
            size = max(1, round(columns * scale)), max(1, round(rows * scale))
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        below, right = height - picture.shape[0], width - picture.shape[1]
        padded = cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_CONSTANT, value=PADDING_GREY)
        batch = cv2.dnn.blobFromImages([padded] * max(1, self._batch), 1 / 255, swapRB=True)
        corners, scores = self._corners_and_scores(self._run(batch)[0].astype(np.float32))
        drone, other = (scores * self._drone).max(axis=1), (scores * self._other).max(axis=1)
        likely = np.maximum(drone, other) >= floor
        return best_of_overlapping(corners[likely] / scale, drone[likely], other[likely])

    def _corners_and_scores(self, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes = len(self._drone)
        if output.ndim == 2 and output.shape[0] == 4 + classes:  # version 8 and later: a column for each box
            boxes, scores = output[:4].T, output[4:].T
        elif output.ndim == 2 and output.shape[1] == 6 and not (output[:, 5] % 1).any():  # corners, score and class
            return output[:, :4], output[:, 4:5] * (output[:, 5:] == np.arange(classes))
        elif output.ndim == 2 and output.shape[1] == 5 + classes:  # version 5: objectness, then the classes
            boxes, scores = output[:, :4], output[:, 4:5] * output[:, 5:]
        else:
            raise ValueError(f"its output has the shape {output.shape}, which does not fit its {classes} classes")
        return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]), scores
