"""What one update of `colour` costs beside one of OpenCV's CSRT."""

import time
from pathlib import Path

import cv2

from workers.capture.clip import Clip
from workers.evaluation.figure import Figure
from workers.model.errors import BadInput
from workers.model.geometry import Box
from workers.tracking.colour.adaptive import AdaptiveMeanShift
from workers.tracking.picture import inside

_LEAST_PX = 4  # CSRT fails on less


def time_updates(video: Path, box: Box) -> list[Figure]:
    """They take each frame in turn, so each finds the caches cold. Decoding and conversion to BGR are not timed."""
    with Clip(video) as clip:
        frames = iter(clip)
        first = next(frames)
        if (start := inside(box, first.size)) is None or min(start.w, start.h) < _LEAST_PX:
            raise BadInput(f"The box must have at least {_LEAST_PX} x {_LEAST_PX} pixels inside {video}'s picture.")
        colour, csrt = AdaptiveMeanShift(first, start), cv2.TrackerCSRT.create()
        csrt.init(first.bgr(), [int(value) for value in (start.x, start.y, start.w, start.h)])
        spent_s = []
        for frame in frames:
            picture, began_s = frame.bgr(), time.process_time()
            colour.update(frame)
            between_s = time.process_time()
            csrt.update(picture)
            spent_s.append((between_s - began_s, time.process_time() - between_s))
    if not spent_s:
        raise BadInput(f"{video} has only one frame.")
    colour_ms, csrt_ms = (1000 * sum(column) / len(spent_s) for column in zip(*spent_s, strict=True))
    return [Figure("colour_ms", colour_ms), Figure("csrt_ms", csrt_ms), Figure("ratio", colour_ms / csrt_ms, most=0.1)]
