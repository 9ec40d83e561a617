"""What tracking asks of detection, and the answer."""

from msgspec import Struct

from workers.model.geometry import Box, Size
from workers.model.stage import Message, Role

SEQUENCE_FRAMES, SEQUENCE_SIDE_PX = 12, 16
VIEW_PX = 112


class Detection(Struct, frozen=True):
    box: Box
    drone: float  # 0 to 1
    other: float = 0.0  # 0 to 1: a bird, aeroplane or helicopter

    @property
    def score(self) -> float:
        """As a flier of either kind."""
        return max(self.drone, self.other)


class DetectionJob(Struct, frozen=True):
    """Run one network on one part of a frame."""

    network: str  # "scan", "verify", "paper", "judge" or "sequence"
    region: Box  # for the last two, the object itself
    size: Size  # what the region is resized to
    floor: float = 0.1  # weaker detections are left out
    patches: bytes = b""  # what "sequence" takes for the frame: recent grey squares round the object in `region`
    mirrored: bool = False  # for "judge": of a thing that stays as it is, a mirror image is a second opinion


class EarlierFrame(Struct, frozen=True):
    number: int
    warp: tuple[float, ...]  # the homography from its pixels to the later frame's, row by row


class DetectionRequest(Message, frozen=True):
    TO = (Role.DETECTION,)

    frame: int
    time_s: float
    jobs: tuple[DetectionJob, ...]
    id: int = 0  # the answer repeats it, since several requests may be about one frame
    earlier: EarlierFrame | None = None  # with none, or if it has gone, nothing seems to have changed


class DetectionResult(Message, frozen=True):
    TO = (Role.TRACKING, Role.RECORDING)

    frame: int
    time_s: float
    found: tuple[tuple[Detection, ...], ...] | None  # for each job, in the frame's pixels; None if it had gone
    request_id: int = 0
