"""Scores trackers on labelled clips."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, dropwhile, takewhile
from pathlib import Path
from statistics import fmean, median
from typing import Any

import cv2
from msgspec import Struct

from workers.capture.clip import Clip
from workers.evaluation.footage.copies import alter
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.geometry import Box
from workers.model.messages.tracking import TrackingReport
from workers.model.site import Site
from workers.offline.clips import sighting_of, track_frames
from workers.offline.hindsight import with_hindsight
from workers.offline.track_files import networks_for

OPENCV = ("csrt", "kcf", "mosse")
_COMBINED: dict[str, Callable[[list[float]], float]] = {"first_lock_s": median, "false_alarms": sum}


@dataclass(frozen=True, slots=True)
class ClipTrial:
    clip: Path
    labels: dict[int, list[Box]]  # the drones in each frame
    tracker: str  # a profile, or one of OPENCV
    boxed: bool  # given the first label, with the clip cut to start there
    copy: str
    seconds: float
    model: Path | None
    live: bool = False  # with no hindsight


class ClipScore(Struct, frozen=True):
    """Of one clip, or the mean of a camera's. A figure that does not apply is None."""

    name: str
    tracker: str
    boxed: bool
    copy: str
    held: float | None
    wrong: float | None
    false: float | None
    state_accuracy: float | None
    first_lock_s: float | None  # live, with no hindsight; None if it never locked
    cpu_ms: float | None  # a frame, decoding included
    false_alarms: int | None  # in a clip with no drone, even those taken back; a camera's is their sum


def is_on(box: Box, label: Box) -> bool:
    """By the centre and not by overlap, since labels are often twice the object's size."""
    return label.contains(box.centre, 4) and box.length <= 4 * max(label.length, 6)


def run_trial(trial: ClipTrial) -> ClipScore | str | None:
    """A sentence for a clip that cannot be used, and None for one with no box to give."""
    cv2.setNumThreads(1)
    try:
        with Clip(trial.clip) as clip:
            shown = (alter(trial.copy, frame, trial.labels.get(frame.number, [])) for frame in clip)
            shown_in_time = takewhile(lambda pair: pair[0].time_s < trial.seconds, shown)
            return _score(trial, dropwhile(lambda pair: trial.boxed and not pair[1], shown_in_time))
    except BadInput as problem:
        return str(problem)


def _score(trial: ClipTrial, shown: Iterator[tuple[Frame, list[Box]]]) -> ClipScore | None:
    if (first := next(shown, None)) is None:
        return None
    truth: list[tuple[float, list[Box]]] = []
    live: list[Box | None] = []
    alarms: list[object] = []

    def frames() -> Iterator[Frame]:
        for frame, boxes in chain([first], shown):
            truth.append((frame.time_s, boxes))
            yield frame

    def noted(reports: Iterable[TrackingReport]) -> Iterator[TrackingReport]:
        for report in reports:
            live.append(_box_of(report))
            yield report

    box, started_s = first[1][0] if trial.boxed else None, time.process_time()
    if trial.tracker in OPENCV:
        live = boxes = list(_opencv(trial.tracker, frames(), first[1][0]))
    else:
        site, networks = Site(profile=trial.tracker), networks_for(trial.model, 1)
        reports = noted(track_frames(frames(), site, networks, box, lambda _, number: alarms.append(number)))
        boxes = list(map(_box_of, reports if trial.live else with_hindsight(reports, trial.boxed)))
    cpu_ms = 1000 * (time.process_time() - started_s) / len(truth)
    figures = *judge(boxes, live, truth), cpu_ms, None if any(trial.labels.values()) else len(alarms)
    return ClipScore(trial.clip.stem, trial.tracker, trial.boxed, trial.copy, *figures)


def _box_of(report: TrackingReport) -> Box | None:
    return track.box if (track := sighting_of(report)) else None


def judge(
    boxes: Sequence[Box | None], live: Sequence[Box | None], truth: Sequence[tuple[float, list[Box]]]
) -> tuple[float | None, float | None, float | None, float, float | None]:
    """Held, wrong, false, Anti-UAV's state accuracy, and the seconds to the first lock."""
    pairs = [(box, labels) for box, (_, labels) in zip(boxes, truth, strict=True)]
    accuracy = fmean(
        max((box.overlap(label) for label in labels), default=0.0) if box else float(not labels)
        for box, labels in pairs
    )
    shown_s = [time_s for time_s, labels in truth if labels]
    if not shown_s:
        return None, None, fmean(box is not None for box in boxes), accuracy, None
    hits = [any(is_on(box, label) for label in labels) for box, labels in pairs if box and labels]
    locks_s = (
        time_s - shown_s[0]
        for box, (time_s, labels) in zip(live, truth, strict=True)
        if box and any(is_on(box, label) for label in labels)
    )
    return sum(hits) / len(shown_s), (len(hits) - sum(hits)) / len(shown_s), None, accuracy, next(locks_s, None)


def _opencv(name: str, frames: Iterator[Frame], box: Box) -> Iterator[Box | None]:
    makers: dict[str, Any] = {"csrt": cv2.TrackerCSRT, "kcf": cv2.TrackerKCF, "mosse": cv2.legacy.TrackerMOSSE}
    tracker = makers[name].create()
    tracker.init(next(frames).bgr(), (round(box.x), round(box.y), math.ceil(box.w), math.ceil(box.h)))
    yield box
    for frame in frames:
        held, (x, y, w, h) = tracker.update(frame.bgr())
        yield Box(x, y, w, h) if held and w > 0 and h > 0 else None


def by_camera(scores: Iterable[ClipScore]) -> list[ClipScore]:
    """Means, but for _COMBINED, over the clips whose names begin alike, up to the first underscore."""
    groups = defaultdict(list)
    for score in scores:
        groups[score.name.split("_")[0], score.tracker, score.boxed, score.copy].append(score)

    def of(group: list[ClipScore], figure: str) -> Any:
        values = [value for score in group if (value := getattr(score, figure)) is not None]
        return _COMBINED.get(figure, fmean)(values) if values else None

    figures = ClipScore.__struct_fields__[4:]
    return [ClipScore(*key, *(of(group, figure) for figure in figures)) for key, group in groups.items()]
