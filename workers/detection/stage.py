"""Answers tracking's requests to look at parts of a frame."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from workers.detection.network import SEQUENCE_SHAPE, Network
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
        found = self._look(frame, request.jobs) if frame else None
        return [DetectionResult(request.frame, request.time_s, found, request.id)]

    def _look(self, frame: Frame, looks: Sequence[DetectionJob]) -> tuple[tuple[Detection, ...], ...]:
        batches: dict[tuple[str, Size, float], list[int]] = defaultdict(list)
        for index, look in enumerate(looks):
            batches[look.network, look.size, look.floor].append(index)
        found: list[tuple[Detection, ...]] = [()] * len(looks)
        for (network, _, _), indices in batches.items():
            alike = [looks[index] for index in indices]
            answers = self._judge(alike) if network == "sequence" else self._detect(frame, alike)
            for index, answer in zip(indices, answers, strict=True):
                found[index] = answer
        return tuple(found)

    def _detect(self, frame: Frame, alike: Sequence[DetectionJob]) -> list[tuple[Detection, ...]]:
        regions, size = [frame.aligned(look.region) for look in alike], alike[0].size
        answers = self._networks[alike[0].network].detect([frame.bgr(one, size) for one in regions], alike[0].floor)
        return [
            tuple(_in_frame(detection, region, size) for detection in detections)
            for region, detections in zip(regions, answers, strict=True)
        ]

    def _judge(self, looks: Sequence[DetectionJob]) -> list[tuple[Detection, ...]]:
        sequences = np.frombuffer(b"".join(look.patches for look in looks), np.uint8).reshape(-1, *SEQUENCE_SHAPE)
        drones = map(chance_of, self._networks["sequence"].run(sequences).tolist())
        return [(Detection(look.region, drone, 1 - drone),) for look, drone in zip(looks, drones, strict=True)]

    def close(self) -> None:
        """The networks belong to the caller."""


def _in_frame(detection: Detection, region: Box, size: Size) -> Detection:
    across, down, box = region.w / size[0], region.h / size[1], detection.box
    placed = Box(region.x + box.x * across, region.y + box.y * down, box.w * across, box.h * down)
    return Detection(placed, detection.drone, detection.other)
