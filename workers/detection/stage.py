"""Answers tracking's requests to look at parts of a frame."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from workers.detection.inputs import FramePair, view_in
from workers.detection.network import SEQUENCE_SHAPE, Network, judge
from workers.detection.outputs import chance_of
from workers.model.frame import Frame, Frames
from workers.model.geometry import Box, Size
from workers.model.messages.detection import Detection, DetectionJob, DetectionRequest, DetectionResult
from workers.model.stage import Message


class DetectionStage:
    def __init__(self, frames: Frames, networks: Mapping[str, Network]) -> None:
        self._frames = frames
        self._networks = networks

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        # Tracking asks again only when it has given up on an answer, so older requests are void.
        request = next((message for message in reversed(inbox) if isinstance(message, DetectionRequest)), None)
        if request is None:
            return []
        frame = self._frames.get(request.frame)
        found = self._answer(frame, request) if frame else None
        return [DetectionResult(request.frame, request.time_s, found, request.id)]

    def _answer(self, frame: Frame, request: DetectionRequest) -> tuple[tuple[Detection, ...], ...]:
        batches: dict[tuple[str, Size, float], list[int]] = defaultdict(list)
        for index, job in enumerate(request.jobs):
            batches[job.network, job.size, job.floor].append(index)
        pair = FramePair.of(frame, request.earlier, self._frames)
        found: list[tuple[Detection, ...]] = [()] * len(request.jobs)
        for (network, _, _), indices in batches.items():
            alike = [request.jobs[index] for index in indices]
            run = {"sequence": self._sequences, "judge": self._views}.get(network, self._detect)
            for index, answer in zip(indices, run(pair, alike), strict=True):
                found[index] = answer
        return tuple(found)

    def _detect(self, pair: FramePair, alike: Sequence[DetectionJob]) -> list[tuple[Detection, ...]]:
        regions, size = [pair.frame.aligned(job.region) for job in alike], alike[0].size
        network = self._networks[alike[0].network]
        cut = pair.with_change if network.channels == 4 else pair.frame.bgr
        answers = network.detect([cut(region, size) for region in regions], alike[0].floor)
        return [
            tuple(_in_frame(detection, region, size) for detection in detections)
            for region, detections in zip(regions, answers, strict=True)
        ]

    def _views(self, pair: FramePair, jobs: Sequence[DetectionJob]) -> list[tuple[Detection, ...]]:
        network = self._networks["judge"]
        views = (view_in(pair.frame, job.region)[:, :: -1 if job.mirrored else 1] for job in jobs)
        return [(Detection(job.region, *judge(network, view)),) for job, view in zip(jobs, views, strict=True)]

    def _sequences(self, _: FramePair, jobs: Sequence[DetectionJob]) -> list[tuple[Detection, ...]]:
        sequences = np.frombuffer(b"".join(job.patches for job in jobs), np.uint8).reshape(-1, *SEQUENCE_SHAPE)
        drones = map(chance_of, self._networks["sequence"].run(sequences).tolist())
        return [(Detection(job.region, drone, 1 - drone),) for job, drone in zip(jobs, drones, strict=True)]

    def close(self) -> None:
        """The networks belong to the caller."""


def _in_frame(detection: Detection, region: Box, size: Size) -> Detection:
    across, down, box = region.w / size[0], region.h / size[1], detection.box
    placed = Box(region.x + box.x * across, region.y + box.y * down, box.w * across, box.h * down)
    return Detection(placed, detection.drone, detection.other)
