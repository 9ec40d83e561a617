"""Answers tracking's requests to look at parts of a frame."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from workers.detection.network import Network
from workers.model.frame import Frame, Frames
from workers.model.geometry import Box, Size
from workers.model.messages.detection import Detection, Look, LookRequest, LookResult
from workers.model.stage import Message


class DetectionStage:
    def __init__(self, frames: Frames, networks: Mapping[str, Network]) -> None:
        self._frames = frames
        self._networks = networks

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        # Tracking asks again only when it has given up on an answer, so older requests are void.
        request = next((message for message in reversed(inbox) if isinstance(message, LookRequest)), None)
        if request is None:
            return []
        frame = self._frames.get(request.frame)
        return [LookResult(request.frame, request.time_s, self._look(frame, request.looks) if frame else None)]

    def _look(self, frame: Frame, looks: Sequence[Look]) -> tuple[tuple[Detection, ...], ...]:
        batches: dict[tuple[str, Size, float], list[int]] = defaultdict(list)
        for index, look in enumerate(looks):
            batches[look.network, look.size, look.floor].append(index)
        found: list[tuple[Detection, ...]] = [()] * len(looks)
        for (network, size, floor), indices in batches.items():
            regions = [frame.aligned(looks[index].region) for index in indices]
            answers = self._networks[network].detect([frame.bgr(region, size) for region in regions], floor)
            for index, region, detections in zip(indices, regions, answers, strict=True):
                found[index] = tuple(_in_frame(detection, region, size) for detection in detections)
        return tuple(found)

    def close(self) -> None:
        """The networks belong to the caller."""


def _in_frame(detection: Detection, region: Box, size: Size) -> Detection:
    across, down, box = region.w / size[0], region.h / size[1], detection.box
    placed = Box(region.x + box.x * across, region.y + box.y * down, box.w * across, box.h * down)
    return Detection(placed, detection.drone, detection.other)
