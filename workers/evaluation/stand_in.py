"""Stands in for pixels, detection and tracking, so that a controller can be studied for a hundredth of the cost.

It reads the truth, so it says nothing about the real tracker, and a published figure that rests on it must say so.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workers.model.geometry import Box, Motion, Pose, Size, wrap_deg
from workers.model.messages.operator import Pick
from workers.model.messages.tracking import Priorities, Track, TrackStatus, TrackUpdate
from workers.model.messages.video import FrameReady
from workers.model.stage import Message
from workers.simulation.camera import SimulatedCamera
from workers.simulation.scene import Sight

_JUDGED_FROM_PX = 7.0
_SEEN_FROM_PX = 2.0
_FRAMES_TO_CONFIRM = 8
_FORGOTTEN_AFTER_S = 1.0


@dataclass(frozen=True, slots=True)
class SensorFaults:
    centre_px: float = 0.5  # standard deviations
    centre_share: float = 0.02  # of the flier's width, on top of that
    size_share: float = 0.06
    missed: float = 0.03  # the share of frames with no sighting
    motion_px: float = 0.3
    no_motion: float = 0.3  # the share of seconds in which the background gives no hold
    frozen_motion: bool = True  # a frozen picture always gives one, since control has no pixels here to see it by


@dataclass(slots=True)
class _Held:
    number: int
    box: Box
    seen_s: float
    status: TrackStatus = TrackStatus.CANDIDATE
    judged: int = 0


class StandInSensor:
    """A stage in tracking's place. It never confuses two fliers, and never confirms a bird."""

    def __init__(self, camera: SimulatedCamera, faults: SensorFaults) -> None:
        self._camera, self._faults = camera, faults
        self._rng = np.random.default_rng([camera.seed, 6])
        self._held: dict[int, _Held] = {}  # by the flier's place in the scene
        self._numbers = 0
        self._priorities = Priorities()
        self._picked: int | None = None
        self._pose: Pose | None = None
        self._second, self._blank = -1, False

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        updates: list[Message] = []
        for message in inbox:
            match message:
                case FrameReady():
                    updates.append(self._report(message))
                case Priorities():
                    self._prioritise(message)
                case Pick(_, point, box) if self._held and (at := box.centre if box else point):
                    picked = min(self._held.values(), key=lambda held: math.dist(held.box.centre, at))
                    picked.status, self._picked = TrackStatus.CONFIRMED, picked.number
        return updates

    def close(self) -> None:
        self._held.clear()

    def _prioritise(self, priorities: Priorities) -> None:
        self._priorities = priorities
        for held in self._held.values():
            if priorities.vouched and held.number == priorities.followed:
                held.status = TrackStatus.CONFIRMED

    def _report(self, ready: FrameReady) -> TrackUpdate:
        truth, now_s = self._camera.shown(ready.time_s), ready.time_s
        for index, sight in enumerate(truth.sights):
            if (
                sight.in_view
                and sight.box
                and sight.box.w >= _SEEN_FROM_PX
                and self._rng.random() >= self._faults.missed
            ):
                self._observe(index, sight, self._jittered(sight.box), now_s)
        self._held = {
            index: held
            for index, held in self._held.items()
            if held.number == self._priorities.followed or now_s - held.seen_s < _FORGOTTEN_AFTER_S
        }
        numbers = frozenset(held.number for held in self._held.values())
        tracks = tuple(_track(held, numbers - {held.number}, now_s) for held in self._held.values())
        motion, picked, self._picked = self._motion(truth.pose, now_s), self._picked, None
        return TrackUpdate(ready.frame, now_s, self._camera.size, tracks, motion, searched_s=now_s, pick=picked)

    def _observe(self, index: int, sight: Sight, box: Box, now_s: float) -> None:
        if index not in self._held:
            self._numbers += 1
            self._held[index] = _Held(self._numbers, box, now_s)
        held = self._held[index]
        held.box, held.seen_s = box, now_s
        held.judged += box.w >= _JUDGED_FROM_PX and sight.flier.kind == "drone"
        if held.status is TrackStatus.CANDIDATE and held.judged >= _FRAMES_TO_CONFIRM:
            held.status = TrackStatus.CONFIRMED

    def _jittered(self, box: Box) -> Box:
        dx, dy, grown = self._rng.standard_normal(3).tolist()
        sigma_px = self._faults.centre_px + self._faults.centre_share * box.w
        (x, y), scale = box.centre, math.exp(grown * self._faults.size_share)
        return Box.around((x + dx * sigma_px, y + dy * sigma_px), box.w * scale, box.h * scale)

    def _motion(self, pose: Pose, now_s: float) -> Motion | None:
        before, self._pose = self._pose, pose
        if int(now_s) != self._second:
            self._second, self._blank = int(now_s), self._rng.random() < self._faults.no_motion
        blank = self._blank and not (self._faults.frozen_motion and self._camera.frozen_s is not None)
        if before is None or blank or (true := motion_between(before, pose, self._camera.size)) is None:
            return None
        dx, dy, grown, turned = (self._rng.standard_normal(4) * self._faults.motion_px).tolist()
        edge_px = self._camera.size[0] / 2
        scale, turn_deg = true.scale + grown / edge_px, true.turn_deg + math.degrees(turned / edge_px)
        return Motion(true.dx + dx, true.dy + dy, scale, turn_deg)


def _track(held: _Held, others: frozenset[int], now_s: float) -> Track:
    too_small = held.status is TrackStatus.CANDIDATE and held.box.w < _JUDGED_FROM_PX
    confidence = 0.8 if held.status is TrackStatus.CONFIRMED else 0.3 if too_small else 0.15
    observed = held.seen_s == now_s
    return Track(
        held.number, held.box, held.status, observed, "truth", confidence, held.seen_s, too_small, beside=others
    )


def motion_between(before: Pose, after: Pose, size: Size) -> Motion | None:
    """How far scenery moves at the picture's centre."""
    if (centre := after.pixel_of(before.bearing, size)) is None:
        return None
    right, up, _ = after.axes() @ before.axes()[0]
    scale = after.focal_px(size[0]) / before.focal_px(size[0])
    return Motion(
        centre[0] - size[0] / 2, centre[1] - size[1] / 2, scale, wrap_deg(math.degrees(math.atan2(-up, right)))
    )
