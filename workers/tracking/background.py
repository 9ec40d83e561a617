"""The one optical flow: how the scenery moved between two frames."""

import cmath
import math
from collections.abc import Sequence

import cv2
import numpy as np

from workers.model.geometry import Box, Motion, Pose, Size
from workers.tracking.picture import STILL, GreyPyramid, carry, enlarged, shrunk, stretch

FLOW_PIXELS = 140_000
MOST_POINTS = 70
LEAST_POINTS = 8
WINDOW = (11, 11)
LEAST_CORNER = 6e-5  # above what sensor noise and the blocks of a compressed sky reach
AGREE_PX = 0.5  # in the flow's own small picture
LEAST_SPREAD = 0.06  # of the width: points closer together than this may all lie on one moving thing
SURPRISE, TRUSTED_SPREAD = 0.008, 0.16  # of the width too
RESEED_FRAMES = 15
RESTED_FRAMES = 4
SLIGHT_PX = 0.06
GRAPHIC_WHITE = 180  # shrinking the picture dims thin strokes
GRAPHIC_CONTRAST = 35
STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02)
_AROUND = np.mgrid[-2:3:2, -2:3:2].reshape(2, -1)


def warp_between(before: Pose, after: Pose, size: Size) -> np.ndarray:
    """How distant scenery moves in the picture when the camera goes from one pose to the other."""

    def projection(pose: Pose) -> np.ndarray:
        focal_px = pose.focal_px(size[0])
        return np.array([[focal_px, 0, size[0] / 2], [0, -focal_px, size[1] / 2], [0, 0, 1]]) @ pose.axes()

    return STILL if before == after else projection(after) @ np.linalg.inv(projection(before))


def motion_of(warp: np.ndarray, size: Size) -> Motion:
    middle = complex(*size) / 2
    shift, change = carry(warp, middle) - middle, stretch(warp, middle)
    return Motion(shift.real, shift.imag, float(abs(change)), math.degrees(cmath.phase(change)))


def flow(before: np.ndarray, after: np.ndarray, points: np.ndarray, guess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pyramidal Lucas-Kanade: where the points went, and which were found."""
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points,
        guess.copy(),
        winSize=WINDOW,
        maxLevel=3,
        criteria=STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return moved, found.ravel() == 1


class Background:
    """Give it each frame's luma in turn. It says nothing rather than follow a target, burned-in text or noise.

    With `rests`, a view that stands still is measured only every few frames, or as soon as its corners change. A creep
    too slow for that to show is then given late, but whole.
    """

    def __init__(self, rests: bool = False) -> None:
        self._before: np.ndarray | None = None
        self._points = np.empty((0, 2), np.float32)
        self._overlay: np.ndarray = np.zeros((0, 0), np.uint8)  # where points stayed put while the scenery moved
        self._size: Size = (0, 0)
        self._seeded = self._age = 0
        self._rests, self._rested = rests, 0
        self._calm: float | None = None  # how much the corners flickered when the scenery was last found still

    def step(self, plane: np.ndarray) -> Motion | None:
        """The motion since the last picture, or None if there is no hold."""
        grey = GreyPyramid(plane)
        warp = self.measure(grey)
        return None if warp is None else motion_of(warp, grey.size)

    def measure(
        self, grey: GreyPyramid, foreseen: np.ndarray | None = None, avoid: Sequence[Box] = ()
    ) -> np.ndarray | None:
        """The warp since the last picture. `foreseen` is control's forecast; `avoid` is what flew in that picture."""
        expected = STILL if foreseen is None else foreseen
        step = grey.step_for(FLOW_PIXELS)
        before, after = self._before, grey.level(step)
        if before is not None and grey.size == self._size and self._may_rest(before, after, expected):
            self._rested += 1
            return STILL
        self._before, resized, self._size = after, grey.size != self._size, grey.size
        self._calm, self._rested = None, 0
        if before is None or resized:
            self._overlay, self._age = np.zeros_like(after), RESEED_FRAMES
            return None
        self._age += 1
        if self._age > RESEED_FRAMES or len(self._points) < 0.6 * self._seeded:
            self._seed(before)
        points = self._points
        for box in avoid:
            reach = np.array([box.w, box.h]) * 0.7 / step + WINDOW[0] / 2
            points = points[(np.abs(points - np.array(box.centre) / step) > reach).any(axis=1)]
        if len(points) < LEAST_POINTS:
            return None
        small = self._fit(before, after, points, shrunk(expected, step))
        if small is None and expected is not STILL:  # the camera may not be doing as it was told
            small = self._fit(before, after, points, STILL)
        if small is None or (
            foreseen is not None and self._may_be_a_flier(small, shrunk(foreseen, step), after.shape[1])
        ):
            self._age += RESEED_FRAMES // 3
            return None
        if self._rests and _is_slight(small, after.shape):
            self._calm = _flicker(before, after, self._points)
        return enlarged(small, step)

    def _may_be_a_flier(self, warp: np.ndarray, foreseen: np.ndarray, width: int) -> bool:
        """At high zoom a passing drone can be all that the sky has to hold on to. One patch cannot gainsay control."""
        middle = complex(*self._points.mean(axis=0).tolist())
        surprising = abs(carry(warp, middle) - carry(foreseen, middle)) > SURPRISE * width
        return surprising and bool(self._points.std(axis=0).max() < TRUSTED_SPREAD * width)

    def _may_rest(self, before: np.ndarray, after: np.ndarray, expected: np.ndarray) -> bool:
        if self._calm is None or self._rested >= RESTED_FRAMES or expected is not STILL:
            return False
        return _flicker(before, after, self._points) < 1.3 * self._calm + 0.15

    def _seed(self, picture: np.ndarray) -> None:
        # Text and reticles are thin, pure white strokes. With only those in view the camera would seem never to move.
        strokes = cv2.morphologyEx(picture, cv2.MORPH_TOPHAT, np.ones((3, 3), np.uint8))
        graphic = ((picture >= GRAPHIC_WHITE) & (strokes > GRAPHIC_CONTRAST)).view(np.uint8)
        barred = cv2.dilate(graphic | self._overlay, np.ones(WINDOW, np.uint8))
        self._overlay = cv2.subtract(self._overlay, np.ones_like(picture))
        strength = cv2.cornerMinEigenVal(picture, 5)
        strength[barred > 0] = 0
        self._points = _best_in_each_cell(strength)
        self._seeded, self._age = len(self._points), 0

    def _fit(self, before: np.ndarray, after: np.ndarray, old: np.ndarray, expected: np.ndarray) -> np.ndarray | None:
        guess = cv2.perspectiveTransform(old[None], expected)[0]
        new, found = flow(before, after, old, guess)
        old, guess, new = old[found], guess[found], new[found]
        width = after.shape[1]
        fit = _agree(guess, new, width)
        shift = np.abs(new - old).max(axis=1, initial=0)
        stayed, went = shift < AGREE_PX / 2, shift > 2 * AGREE_PX
        # Scenery cannot stand still in one part of the picture and move as one in another: the still part is print.
        still = fit is None or stayed[fit[1]].mean() > 0.5
        if still and (moving := _agree(guess[went], new[went], 2 * width)):
            went[went] = moving[1]
            fit = moving[0], went
        if fit is None:
            return None
        correction, agreed = fit
        if shift[agreed].min() > 2 * AGREE_PX:
            columns, rows = old[stayed].astype(int).T
            self._overlay[rows.clip(0, after.shape[0] - 1), columns.clip(0, width - 1)] = 40
        self._points = new[agreed]
        return correction @ expected


def _is_slight(warp: np.ndarray, shape: tuple[int, ...]) -> bool:
    return all(abs(carry(warp, corner) - corner) < SLIGHT_PX for corner in (0j, complex(shape[1], shape[0])))


def _flicker(before: np.ndarray, after: np.ndarray, points: np.ndarray) -> float:
    """The mean change in grey levels on and round the points."""
    columns, rows = points.astype(np.intp).T
    around = (rows[:, None] + _AROUND[0]) * after.shape[1] + columns[:, None] + _AROUND[1]
    return cv2.norm(before.take(around, mode="clip"), after.take(around, mode="clip"), cv2.NORM_L1) / around.size


def _best_in_each_cell(strength: np.ndarray) -> np.ndarray:
    """Corners from all over the picture, so that one busy patch cannot outvote the rest."""
    side = max(4, round(math.sqrt(strength.size / (4 * MOST_POINTS))))
    edge = WINDOW[0] // 2
    rows, columns = (max(0, length - 2 * edge) // side for length in strength.shape)
    cells = strength[edge : edge + rows * side, edge : edge + columns * side]
    cells = cells.reshape(rows, side, columns, side).swapaxes(1, 2).reshape(rows * columns, side * side)
    best = cells.max(axis=1)
    chosen = np.flatnonzero(best > LEAST_CORNER)
    chosen = chosen[np.argsort(-best[chosen])[:MOST_POINTS]]
    within = cells[chosen].argmax(axis=1)
    points = np.c_[chosen % max(1, columns) * side + within % side, chosen // max(1, columns) * side + within // side]
    return (points + edge).astype(np.float32)


def _agree(old: np.ndarray, new: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The similarity that most points share and which they are, if they are many and far enough apart."""
    if len(old) < LEAST_POINTS:
        return None
    similarity, inliers = cv2.estimateAffinePartial2D(old, new, ransacReprojThreshold=AGREE_PX, maxIters=100)
    if similarity is None or not 0.5 < np.linalg.det(similarity[:, :2]) < 2:
        return None
    agreed = inliers.ravel() == 1
    if agreed.sum() < max(LEAST_POINTS, 0.4 * len(old)) or new[agreed].std(axis=0).max() < LEAST_SPREAD * width:
        return None
    return np.vstack([similarity, (0, 0, 1)]), agreed
