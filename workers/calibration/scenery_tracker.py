"""Follows points of scenery from frame to frame.

Tracking's background motion is a similarity between neighbouring frames. The field of view shows only in perspective,
over a long turn, so here the points themselves are kept, each paired with its place in a key frame.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.tracking.picture import GreyPyramid

WORKING_PIXELS = 240_000
MOST_POINTS, LEAST_POINTS = 120, 12
LEAST_CORNER = 3e-5  # above what sensor noise reaches on a blank sky
WINDOW = (17, 17)
AGREE_PX = 1.5  # loose enough for a lens's distortion
MOST_GROWTH = 0.2  # of scale from a key frame, as a logarithm


@dataclass(frozen=True, slots=True)
class Shot:
    """One frame. Points are in picture widths, right of and above the centre; there are none if the hold was lost."""

    time_s: float
    key: int  # shots with the same key share the frame that `before` is from: the one just ahead of the first of them
    before: np.ndarray
    after: np.ndarray
    shift: np.ndarray  # of the scenery at the centre, since the frame before
    growth: float  # of the scale since the frame before, as a logarithm

    @property
    def held(self) -> bool:
        return len(self.after) > 0

    @property
    def reach(self) -> float:
        """How far the scenery has come since the key frame."""
        return float(np.linalg.norm((self.after - self.before).mean(axis=0))) if self.held else 0.0


class SceneryTracker:
    def __init__(self) -> None:
        self.shots: list[Shot] = []
        self._picture = np.zeros((0, 0), np.uint8)
        self._key_points: np.ndarray = np.empty((0, 2), np.float32)
        self._points = self._key_points
        self._key = self._seeded = 0
        self._grown = 0.0
        self._last_step = np.eye(3)

    def since(self, time_s: float) -> list[Shot]:
        first = len(self.shots)
        while first and self.shots[first - 1].time_s >= time_s:
            first -= 1
        return self.shots[first:]

    def add(self, frame: Frame, time_s: float) -> None:
        grey = GreyPyramid(frame.y)
        before, self._picture = self._picture, grey.level(grey.step_for(WORKING_PIXELS))
        old = self._follow(before) if before.shape == self._picture.shape else None
        if old is None:
            self._points = self._points[:0]
            self.shots.append(Shot(time_s, self._key, self._points, self._points, np.zeros(2), 0.0))
        else:
            shift, growth = _similarity(self._centred(old), self._centred(self._points))
            pair = self._centred(self._key_points), self._centred(self._points)
            self.shots.append(Shot(time_s, self._key, *pair, shift, growth))
            self._grown += growth
        if len(self._points) < max(LEAST_POINTS, 0.5 * self._seeded) or abs(self._grown) > MOST_GROWTH:
            self.rekey()

    def rekey(self) -> None:
        """Make the newest frame the key frame."""
        strength = cv2.cornerMinEigenVal(self._picture, 7)
        distinct = (strength > LEAST_CORNER).astype(np.uint8)
        spacing_px = self._picture.shape[1] / 40
        corners = cv2.goodFeaturesToTrack(self._picture, MOST_POINTS, 1e-3, spacing_px, mask=distinct, blockSize=7)
        self._key_points = self._points = np.empty((0, 2), np.float32) if corners is None else corners[:, 0]
        self._key, self._seeded, self._grown = self._key + 1, len(self._points), 0.0

    def richest(self) -> np.ndarray:
        """The place with the most detail round it, favouring the centre. Only scenery that has moved counts."""
        height, width = self._picture.shape
        detail = np.sqrt(np.maximum(cv2.cornerMinEigenVal(self._picture, 5), 0))
        detail = cv2.GaussianBlur(np.minimum(detail, 0.03), (0, 0), width / 50)
        points = self._points if len(self._points) else np.array([[width / 2, height / 2]])
        columns, rows = np.clip(points, 0, (width - 1, height - 1)).astype(int).T
        places = self._centred(points)
        return places[(detail[rows, columns] * (1 - np.linalg.norm(places, axis=1))).argmax()]

    def _centred(self, points: np.ndarray) -> np.ndarray:
        height, width = self._picture.shape
        return (points - ((width - 1) / 2, (height - 1) / 2)) * (1 / width, -1 / width)

    def _follow(self, before: np.ndarray) -> np.ndarray | None:
        """Move the points on to the new picture. Returns where those that were kept had been."""
        for step in (self._last_step, np.eye(3)):
            if len(self._points) >= LEAST_POINTS and (found := self._find(before, step)):
                moved, kept = found
                old, self._key_points, self._points = self._points[kept], self._key_points[kept], moved[kept]
                similarity, _ = cv2.estimateAffinePartial2D(old, self._points, method=cv2.LMEDS)
                self._last_step = np.eye(3) if similarity is None else np.vstack([similarity, (0, 0, 1)])
                return old
        return None

    def _find(self, before: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        guess = cv2.perspectiveTransform(self._points[None], step)[0]
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            before, self._picture, self._points, guess, winSize=WINDOW, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        margin = WINDOW[0] / 2
        inside = ((moved > margin) & (moved < np.array(before.shape[::-1]) - margin)).all(axis=1)
        kept = (found.ravel() == 1) & inside
        travelled_px = np.linalg.norm(moved - self._key_points, axis=1)
        # Burned-in text stays where it is while the scenery moves, and may have more corners than the scenery.
        for choice in (kept & (travelled_px > 2 * AGREE_PX), kept):
            if choice.sum() >= max(LEAST_POINTS, 0.3 * kept.sum()):
                tried = choice if choice is kept or (travelled_px[kept] < 0.3).any() else kept
                _, agreed = cv2.findHomography(self._key_points[tried], moved[tried], cv2.RANSAC, AGREE_PX)
                if agreed is not None and agreed.sum() >= max(LEAST_POINTS, 0.5 * tried.sum()):
                    tried[tried] = agreed.ravel() == 1
                    return moved, tried
        return None


def _similarity(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    old, new = before @ (1, 1j), after @ (1, 1j)
    factor = np.vdot(old - old.mean(), new - new.mean()) / np.vdot(old - old.mean(), old - old.mean())
    shift = new.mean() - old.mean()
    return np.array([shift.real, shift.imag]), float(np.log(abs(factor)))
