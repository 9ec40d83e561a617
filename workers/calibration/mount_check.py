"""Tells by the picture whether a fixed mount has moved, since north and the limits hold only while it has not.

Whenever the camera stands still, landmarks in its picture are compared with those stored for the same pose. Light
changes how they look, so a view is stored for each hour of the day.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from workers.config.store import IN_OWN_FOLDER
from workers.model.errors import BadInput
from workers.model.files import replacing
from workers.model.frame import Frame, Frames
from workers.model.geometry import Pose
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.health import MountStatus, Notice, Tone
from workers.model.messages.operator import TrustMount, UseSite
from workers.model.site import Site
from workers.model.stage import Message

WIDTH, FEATURES, LEAST_MATCHES, LEAST_FEATURES = 640, 600, 20, 150
MOVED_DEG = 1.5
SAME_POSE_DEG, SAME_ZOOM = 2.0, 0.05
SAME_SHIFT_DEG = 0.15  # between two checks: clouds drift further, and a mount that has moved does not
STILL_S, SETTLED_EVERY_S, DOUBT_EVERY_S = 1.5, 300.0, 20.0
PROVEN_AFTER_S, RENEWED_AFTER_S = 240.0, 3 * 86_400.0
UNRECOGNISED_CHECKS = 6
MOST_VIEWS = 300
CONSEQUENCE = "North, the limits and sun protection may be wrong."
UNRECOGNISED = f"The camera does not see its usual view: the mount may have moved. {CONSEQUENCE}"


class StoredView(Struct, frozen=True):
    pose: Pose
    utc_s: float
    directions: bytes  # of its landmarks, as unit vectors in float32
    descriptors: bytes
    proven: bool = False  # its landmarks were found in place later on, so they are not clouds

    @classmethod
    def of(cls, frame: Frame, pose: Pose, utc_s: float) -> StoredView:
        size = WIDTH, max(2, round(WIDTH * frame.size[1] / frame.size[0]))
        grey = cv2.resize(frame.y, size, interpolation=cv2.INTER_AREA)
        points, descriptors = cv2.ORB.create(FEATURES, nlevels=3, fastThreshold=10).detectAndCompute(grey, None)
        directions = np.array([pose.bearing_of((each.pt[0], each.pt[1]), size).vector for each in points], np.float32)
        return cls(pose, utc_s, directions.tobytes(), descriptors.tobytes() if points else b"")

    @property
    def hour(self) -> int:
        return int(self.utc_s // 3600 % 24)

    @property
    def landmarks(self) -> tuple[np.ndarray, np.ndarray]:
        descriptors = np.frombuffer(self.descriptors, np.uint8).reshape(-1, 32)
        return np.frombuffer(self.directions, np.float32).reshape(len(descriptors), 3), descriptors

    def is_from(self, pose: Pose) -> bool:
        near = self.pose.bearing.apart_deg(pose.bearing) < SAME_POSE_DEG
        return near and abs(self.pose.fov_deg / pose.fov_deg - 1) < SAME_ZOOM


class _StoredViews(Struct, frozen=True):
    north_deg: float | None = None
    watch: Pose | None = None
    views: tuple[StoredView, ...] = ()


def shift_deg(stored: StoredView, now: StoredView) -> float | None:
    """How far the scenery has turned. None if it is not recognised."""
    (before, looked), (after, looks) = stored.landmarks, now.landmarks
    if min(len(before), len(after)) < LEAST_MATCHES:
        return None
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(looked, looks, 2)
    matches = [best for best, second in pairs if best.distance < 0.8 * second.distance]
    before, after = before[[each.queryIdx for each in matches]], after[[each.trainIdx for each in matches]]
    apart_deg = np.degrees(2 * np.arcsin(np.minimum(1, np.linalg.norm(before - after, axis=1) / 2)))
    if len(matches) < LEAST_MATCHES:
        return None
    views = [vectors @ now.pose.axes().T for vectors in (before, after)]
    points = [np.ascontiguousarray(view[:, :2] / view[:, 2:] * now.pose.focal_px(WIDTH)) for view in views]
    # What stands still comes first, as clouds that drift together may outnumber it.
    for chosen in (apart_deg < MOVED_DEG, apart_deg >= MOVED_DEG):
        if chosen.sum() >= LEAST_MATCHES:
            _, agreeing = cv2.findHomography(points[0][chosen], points[1][chosen], cv2.RANSAC, 3.0)
            if agreeing is not None and agreeing.sum() >= LEAST_MATCHES:
                return float(np.median(apart_deg[chosen][agreeing.ravel() > 0]))
    return None


class MountCheckStage:
    """Views are kept in `path`. They are dropped when north or the watch position is set anew, or on TrustMount."""

    def __init__(self, site: Site, frames: Frames, path: Path, utc_offset_s: Callable[[], float]) -> None:
        self._frames, self._path, self._utc_offset_s = frames, path, utc_offset_s
        self._stored = _StoredViews()
        with suppress(OSError, msgspec.DecodeError):
            self._stored = msgspec.msgpack.decode(path.read_bytes(), type=_StoredViews)
        self._still_since_s, self._due_s = math.inf, -math.inf
        self._last_shift_deg: float | None = None
        self._unrecognised, self._verified, self._fault = 0, False, ""
        self._use(site)

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        before = self._fault
        for message in inbox:
            match message:
                case MountStatus():
                    before = self._fault = message.fault
                case UseSite():
                    self._use(message.site)
                case TrustMount():
                    self._start_over(replace(self._stored, views=()))
                case ControlStatus():
                    self._consider(message)
        if self._fault == before:
            return []
        return [MountStatus(self._fault), Notice(now_s, Tone.INFO, self._fault or "The mount is in its place.")]

    def close(self) -> None:
        """It holds nothing."""

    def _use(self, site: Site) -> None:
        if (site.north_deg, site.watch) != (self._stored.north_deg, self._stored.watch):
            self._start_over(_StoredViews(site.north_deg, site.watch))

    def _start_over(self, stored: _StoredViews) -> None:
        self._fault, self._unrecognised, self._last_shift_deg, self._due_s = "", 0, None, -math.inf
        self._save(stored)

    def _consider(self, status: ControlStatus) -> None:
        still = status.mode is Mode.WATCHING and not (status.drive and status.drive.moving)
        self._still_since_s = min(self._still_since_s, status.time_s) if still else math.inf
        due = status.time_s >= max(self._due_s, self._still_since_s + STILL_S + (status.delay_s or 0.0))
        if due and status.pose and status.frame is not None and (frame := self._frames.get(status.frame)):
            settled = self._check(StoredView.of(frame, status.pose, status.time_s + self._utc_offset_s()))
            self._due_s = status.time_s + (SETTLED_EVERY_S if settled else DOUBT_EVERY_S)

    def _check(self, now: StoredView) -> bool:
        """Whether that settles it for a while."""
        views = [view for view in self._stored.views if view.is_from(now.pose)]
        shifts = [(shift, view) for view in views if (shift := shift_deg(view, now)) is not None]
        this_hour = next((view for view in views if view.hour == now.hour), None)
        detailed = len(now.landmarks[0]) >= LEAST_FEATURES
        shift, view = min(shifts, key=lambda each: each[0], default=(None, None))
        last_deg, self._last_shift_deg = self._last_shift_deg, shift
        if view and shift is not None and shift < MOVED_DEG:
            self._fault, self._unrecognised, self._verified = "", 0, True
            if abs(now.utc_s - view.utc_s) > PROVEN_AFTER_S and not view.proven:
                self._put(replace(view, proven=True), view)
            # Only a view that agrees closely is stored, or a slow creep would be followed unnoticed.
            elif (not this_hour or now.utc_s - this_hour.utc_s > RENEWED_AFTER_S) and shift < MOVED_DEG / 5:
                self._put(replace(now, proven=view.proven), this_hour)
            return True
        if shift is not None:
            if last_deg is not None and abs(shift - last_deg) < SAME_SHIFT_DEG:
                self._fault = f"The mount has moved by about {shift:.0f}°. {CONSEQUENCE}"
        elif detailed and this_hour and this_hour.proven:
            self._unrecognised += 1
            if self._unrecognised >= UNRECOGNISED_CHECKS:
                self._fault = self._fault or UNRECOGNISED
        elif detailed and not (self._fault or this_hour) and (self._verified or not self._stored.views):
            self._put(now, None)
            self._verified = True
        return bool(self._fault)

    def _put(self, view: StoredView, instead_of: StoredView | None) -> None:
        others = [each for each in self._stored.views if each is not instead_of]
        self._save(replace(self._stored, views=(*others, view)[-MOST_VIEWS:]))

    def _save(self, stored: _StoredViews) -> None:
        self._stored = stored
        with suppress(OSError, BadInput):  # a full disk is the recorder's to report
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path, IN_OWN_FOLDER) as draft:
                draft.write_bytes(msgspec.msgpack.encode(stored))
