"""Picks the report's two pictures, and notes where the object was first and last seen."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.geometry import Box, Point
from workers.model.overlay import Overlay
from workers.recording.export.caption import BLACK, YELLOW
from workers.recording.export.table import Subject, subject_of
from workers.recording.read.timeline import Sighting
from workers.recording.reader import Moment

PICTURE_PX = 960
LEAST_CROP_PX = 240
CROP_LENGTHS = 3.5


@dataclass(frozen=True, slots=True)
class View:
    moment: Moment
    subject: Subject | None  # only if it was seen in this very frame


class Highlights:
    """Takes every frame of the export. With no sighting, it keeps only the widest view."""

    def __init__(self, sighting: Sighting | None) -> None:
        self.sighting = sighting
        self.first: View | None = None
        self.last: View | None = None
        self.best: View | None = None
        self.wide: View | None = None
        self._best_px = 0.0
        self._widest = -math.inf, False

    def add(self, moment: Moment, overlay: Overlay) -> None:
        sighting = self.sighting
        subject = subject_of(moment, overlay, sighting.track) if sighting else None
        view = View(moment, subject if subject and subject.seen else None)
        if sighting and view.subject and moment.frame and sighting.holds(moment.time_s):
            self.first, self.last, box = self.first or view, view, view.subject.outline.box
            whole = min(box.x, box.y, moment.frame.size[0] - box.x - box.w, moment.frame.size[1] - box.y - box.h) > 0
            if (merit_px := box.length * (1 if whole else 0.3)) > self._best_px:
                self.best, self._best_px = view, merit_px
        pose = moment.status and moment.status.pose
        width = round(math.log(max(pose.fov_deg, 0.01), 1.3)) if pose else -99, view.subject is not None
        before = sighting is not None and moment.time_s <= sighting.start_s
        if (sighting is None or moment.time_s <= sighting.end_s) and (
            width > self._widest or (width == self._widest and before)
        ):
            self.wide, self._widest = view, width

    def close_up(self) -> np.ndarray | None:
        if not (self.best and self.best.subject and (frame := self.best.moment.frame)):
            return None
        box, (width, height) = self.best.subject.outline.box, frame.size
        share = min(1.0, max(CROP_LENGTHS * box.w / width, CROP_LENGTHS * box.h / height, LEAST_CROP_PX / width))
        w, h = share * width, share * height
        x, y = (
            min(max(at - side / 2, 0), end - side) for at, side, end in zip(box.centre, (w, h), frame.size, strict=True)
        )
        return _fitted(frame.bgr(Box(x, y, w, h)))

    def overview(self) -> np.ndarray | None:
        if not (self.wide and (frame := self.wide.moment.frame)):
            return None
        picture = _fitted(frame.bgr())
        if point := self.place:
            scale = picture.shape[1] / frame.size[0]
            length_px = self.wide.subject.outline.box.length * scale if self.wide.subject else 0
            centre = round(point[0] * scale), round(point[1] * scale)
            for colour, weight in (BLACK, 8), (YELLOW, 4):
                cv2.circle(picture, centre, round(max(36, length_px)), colour, weight, cv2.LINE_AA)
        return picture

    @property
    def place(self) -> Point | None:
        """In the wide view: of the object, or else of the direction in which it was first seen."""
        if self.wide and self.wide.subject:
            return self.wide.subject.outline.box.centre
        bearing = self.first and self.first.subject and self.first.subject.bearing
        moment = self.wide and self.wide.moment
        if not (bearing and moment and moment.frame and moment.status and moment.status.pose):
            return None
        point = moment.status.pose.pixel_of(bearing, moment.frame.size)
        return point if point and Box(0, 0, *moment.frame.size).contains(point) else None


def _fitted(picture: np.ndarray) -> np.ndarray:
    scale = PICTURE_PX / max(picture.shape[:2])
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
