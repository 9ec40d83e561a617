"""The `paper` profile: the cascade of Tsoukalas and others, "Deep learning assisted visual tracking of evader-UAV".

The crop's size, the thresholds of motion and the gate are not given there, and are ours.
"""

import math
from collections.abc import Generator, Sequence

import cv2
import numpy as np
from msgspec.structs import replace

from workers.model.frame import Frame, Frames
from workers.model.geometry import Box, Motion, Point
from workers.model.messages.detection import Detection, DetectionJob
from workers.model.messages.tracking import TrackUpdate
from workers.model.site import Site
from workers.tracking.background import Background, flow, motion_of
from workers.tracking.jobs import job_for
from workers.tracking.locate.mosse import Mosse
from workers.tracking.picture import GreyPyramid, centre_of, pair
from workers.tracking.single import SingleTracker
from workers.tracking.stage import Found

CONFIDENT = 0.5
CROP_PX = 224
WHOLE_FRAME_PX = (800, 416)
FEATURES = 500
FLOW_PIXELS = 1_000_000
MOVING_PX = 1.5
LAYER_POINTS = (8, 30)  # the fewest that make a first and a second layer of background
DILATION_PX = 10
GATE_S = 1.0  # for how long after the detector's last box the other stages may stand in for it
GATE_PX = 30.0
LEAST_LIKENESS = 0.3

Cascade = Generator[DetectionJob, Sequence[Detection]]


class PaperTracker(SingleTracker):
    def __init__(self, site: Site, frames: Frames) -> None:
        super().__init__(site, frames)
        self._background = Background()
        self._motion: Motion | None = None
        self._before: GreyPyramid | None = None
        self._grey: GreyPyramid | None = None
        self._mosse: Mosse | None = None
        self._detected_s = self._begun_s = -math.inf
        self._cascade: Cascade | None = None
        self._look: DetectionJob | None = None
        self._moving: list[Point] = []

    def start(self, frame: Frame, box: Box) -> None:
        self._mosse, self._detected_s = Mosse(GreyPyramid(frame.y), centre_of(box), box.w, box.h), frame.time_s

    def see(self, frame: Frame) -> None:
        self._before, self._grey, self._moving = self._grey, GreyPyramid(frame.y), []
        warp = self._background.measure(self._grey, avoid=[self.track.box] if self.track else [])
        self._motion = None if warp is None else motion_of(warp, frame.size)
        if self.track and self._mosse and frame.time_s - self._detected_s <= GATE_S:
            box = self.track.box
            match = self._mosse.find(self._grey, centre_of(box), box.length)
            if match.likeness >= LEAST_LIKENESS and self._grey.holds(match.centre):
                self._mosse.learn(self._grey, match.centre, box.length)
                self.observe(frame, Box.around(pair(match.centre), box.w, box.h), "mosse", match.likeness)

    def ask(self, frame: Frame) -> Sequence[DetectionJob]:
        if self._look is None and frame.time_s != self._begun_s:
            self._begun_s, self._cascade = frame.time_s, self._search()
            self._look = next(self._cascade)
        return [self._look] if self._look else []

    def learn(self, found: Found) -> None:
        try:
            self._look = self._cascade.send(found[0]) if self._cascade else None
        except StopIteration:
            self._look = None

    def _search(self) -> Cascade:
        """Each stage runs only if those before it fail. Live, each gets the frame that is newest by then."""
        frame = self.newest
        last = self.track.box if self.track and frame.time_s - self.track.seen_s <= GATE_S else None
        if last and self._take((yield _crop(frame, last)), "crop"):
            return
        for side in WHOLE_FRAME_PX:
            whole = Box(0, 0, *self.newest.size)
            if self._take((yield job_for("paper", whole, side / whole.length, CONFIDENT)), f"frame {side}"):
                return
        frame = self.newest
        if self._before is None or self._grey is None or self._before.size != frame.size:
            return
        self._moving = moving_points(self._before, self._grey)
        blobs = blobs_of(self._moving, self._grey)
        near = next((blob for blob in blobs if self._within_gate(blob, frame)), None)
        if blobs and not self._take((yield _crop(frame, near or blobs[0])), "motion crop") and near:
            self._accept(frame, near, "motion", 0.0)

    def _within_gate(self, box: Box, frame: Frame) -> bool:
        if self.track is None or frame.time_s - self._detected_s > GATE_S:
            return False
        known = self.track.box
        return (
            math.dist(box.centre, known.centre) < max(GATE_PX, known.length) and box.length < 3 * known.length + GATE_PX
        )

    def _take(self, found: Sequence[Detection], source: str) -> bool:
        best = max(found, key=lambda detection: detection.drone, default=None)
        if best is None or best.drone <= CONFIDENT:
            return False
        self._detected_s = self.examined.time_s
        self._accept(self.examined, best.box, source, best.drone)
        return True

    def _accept(self, frame: Frame, box: Box, source: str, confidence: float) -> None:
        self._mosse = Mosse(GreyPyramid(frame.y), centre_of(box), box.w, box.h)
        self.observe(frame, box, source, confidence)

    def report(self, frame: Frame) -> TrackUpdate:
        return replace(super().report(frame), motion=self._motion, moving_points=tuple(self._moving))


def _crop(frame: Frame, box: Box) -> DetectionJob:
    side = min(max(CROP_PX, 3 * box.length), *frame.size)
    return job_for("paper", Box.around(box.centre, side, side), CROP_PX / side, CONFIDENT)


def moving_points(before: GreyPyramid, after: GreyPyramid) -> list[Point]:
    """Feature points whose flow fits neither of two homographies: one for far scenery, and one for near."""
    step = after.step_for(FLOW_PIXELS)
    corners = cv2.goodFeaturesToTrack(before.level(step), FEATURES, 0.01, 5)
    if corners is None:
        return []
    old = corners.reshape(-1, 2)
    new, found = flow(before.level(step), after.level(step), old, old)
    old, new = old[found], new[found]
    for least in LAYER_POINTS:
        if len(old) >= least:
            apart = cv2.findHomography(old, new, cv2.RANSAC, MOVING_PX)[1].ravel() == 0
            old, new = old[apart], new[apart]
    return [(x, y) for x, y in ((new + 0.5) * step).tolist()]


def blobs_of(points: Sequence[Point], grey: GreyPyramid) -> list[Box]:
    """The boxes round the points once they are dilated, largest first."""
    mask = np.zeros(grey.size[::-1], np.uint8)
    for x, y in points:
        cv2.circle(mask, (round(x), round(y)), DILATION_PX, 255, cv2.FILLED)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return [Box(*map(float, cv2.boundingRect(outline))) for outline in sorted(outlines, key=cv2.contourArea)[::-1]]
