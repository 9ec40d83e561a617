"""Scores `evader detect` on labelled pictures."""

import csv
import tempfile
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path

from workers.evaluation.footage.trials import is_on
from workers.evaluation.station.launching import EVADER, measure
from workers.model.geometry import Box


def detected(pictures: Sequence[Path], model: Path | None) -> list[tuple[str, Box]]:
    """The drones, surest first, each with its picture's file name."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "found.csv")
        measure([*EVADER, "detect", *pictures, "--out", out, *(("--model", model) if model else ())])
        with out.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: -float(row["confidence"]))
    return [(row["file"], Box(*(float(row[key]) for key in "xywh"))) for row in rows if row["label"] == "drone"]


def average_precision(found: Sequence[tuple[str, Box]], labels: Mapping[Path, Sequence[Box]]) -> float:
    """Each label can be hit once. `detect` calls a picture by its name, or by its path where names clash."""
    unfound, precisions = {path: list(boxes) for path, boxes in labels.items()}, list[float]()
    by_name = {Path(path.name): boxes for path, boxes in unfound.items()} | unfound
    for rank, (name, box) in enumerate(found, 1):
        if hit := next((label for label in by_name[Path(name)] if is_on(box, label)), None):
            by_name[Path(name)].remove(hit)
            precisions.append((len(precisions) + 1) / rank)
    return sum(accumulate(reversed(precisions), max)) / sum(map(len, labels.values()))
