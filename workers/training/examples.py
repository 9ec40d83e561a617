"""Labelled pictures, whatever they were read from."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

DRONE, OTHER = 1, 2  # OTHER is any other flier: a bird, an aircraft, a balloon
UNSURE = 3  # something that nobody judged, so it is learned neither as a flier nor as background
REJECTED = 4  # a false alarm: background that deserves special attention

ENOUGH_SCENES = 10


@dataclass(frozen=True, eq=False)
class Example:
    picture: np.ndarray  # BGR
    labels: np.ndarray  # rows of kind, centre x, centre y, width, height, in pixels
    source: str  # the data set or session
    scene: str  # pictures of one scene look alike
    model_labelled: bool = False
    aside: bool = False  # its data set keeps it for measuring
    time_s: float | None = None  # in its clip
    clip: Path | None = None

    def of_kind(self, *kinds: int) -> np.ndarray:
        return self.labels[np.isin(self.labels[:, 0], kinds)]


def label_rows(rows: Iterable[Sequence[float]]) -> np.ndarray:
    """Turn rows of kind, left, top, width and height into an example's labels."""
    labels = np.array(list(rows), np.float32).reshape(-1, 5)
    labels[:, 1:3] += labels[:, 3:] / 2
    return labels


def spill(examples: Iterable[Example], file: IO[bytes]) -> list[Example]:
    """Move the pixels into `file` and map them back, so that a data set may be larger than the memory."""
    placed = []
    for example in examples:
        placed.append((file.tell(), example.picture.shape, replace(example, picture=np.empty(0))))
        file.write(example.picture.tobytes())
    file.flush()
    pixels = np.asarray(np.memmap(file, np.uint8, "r")) if placed else np.empty(0)
    return [
        replace(example, picture=pixels[start : start + np.prod(shape)].reshape(shape))
        for start, shape, example in placed
    ]


def set_aside(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Split into examples to learn from and examples to judge by, keeping look-alikes on one side.

    A source's own split is kept. Otherwise one with many scenes gives up every twelfth, or every fourth clip,
    since the verdict is fitted on those. One with few gives up the last fifth of each, or of them all where they are
    single pictures.
    """
    sources: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    learn, judge = [], [example for example in examples if example.aside]
    divided = {example.source for example in judge}
    for example in examples:
        if example.source not in divided:
            sources[example.source][example.scene].append(example)
        elif not example.aside:
            learn.append(example)
    for scenes in sources.values():
        runs = list(scenes.values())
        if len(runs) < ENOUGH_SCENES and all(len(scene) == 1 for scene in runs):
            runs = [[scene[0] for scene in runs]]
        for number, scene in enumerate(runs):
            if len(runs) >= ENOUGH_SCENES:
                every = 12 if scene[0].time_s is None else 4
                kept = 0 if number % every == 5 % every else len(scene)
            else:
                kept = len(scene) - len(scene) // 5
            learn += scene[:kept]
            judge += scene[kept:]
    return learn, judge
