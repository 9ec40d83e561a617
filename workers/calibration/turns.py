"""From points of scenery to the camera's focal length, and to the angles that it turned through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from workers.calibration.fitting import minimise
from workers.calibration.scenery_tracker import Shot

LEAST_REACH = 0.08  # picture widths
NARROWEST_MEASURED_DEG = 18.0  # a narrower view has too little perspective
LEAST_DISTORTION = 0.05  # less than this cannot be told from the drift of the points, and would only add their error


@dataclass(frozen=True, slots=True)
class Optics:
    focal: float  # in picture widths
    distortion: float = 0.0  # radial; real lenses have enough at the wide end to spoil the focal length

    @classmethod
    def of(cls, fov_deg: float) -> Optics:
        return cls(0.5 / math.tan(math.radians(fov_deg) / 2))

    @property
    def fov_deg(self) -> float:
        return math.degrees(2 * math.atan(0.5 / self.focal))

    def rays(self, points: np.ndarray) -> np.ndarray:
        straight = points * (1 + self.distortion * np.square(points).sum(axis=1, keepdims=True))
        rays = np.c_[straight, np.full(len(points), self.focal)]
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def rotation(self, shot: Shot) -> np.ndarray:
        """What takes the key frame's rays to this one's."""
        left, _, right = np.linalg.svd(self.rays(shot.after).T @ self.rays(shot.before))
        return left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right

    def misses(self, shot: Shot) -> np.ndarray:
        carried = self.rays(shot.before) @ self.rotation(shot).T
        rays = self.rays(shot.after)
        stretch = 1 + 2 * self.distortion * np.square(shot.after).sum(axis=1, keepdims=True)
        return ((carried[:, :2] / carried[:, 2:] - rays[:, :2] / rays[:, 2:]) * self.focal / stretch).ravel()


def fit_optics(shots: Sequence[Shot]) -> Optics | None:
    """A turn moves the edge of a wide picture faster than its centre, by an amount that only the focal length sets."""
    farthest = {shot.key: shot for shot in sorted(shots, key=lambda shot: shot.reach) if shot.reach > LEAST_REACH}
    pairs = sorted(farthest.values(), key=lambda shot: shot.reach * len(shot.after))[-10:]
    if not pairs:
        return None

    def misses(guess: np.ndarray) -> np.ndarray:
        return np.concatenate([_optics(guess).misses(shot) for shot in pairs])

    plain = minimise(misses, (0.0,), 0.4)
    bent = minimise(misses, (plain[0], 0.0), 0.2)
    shows = LEAST_DISTORTION < abs(bent[1]) < 1 and misses(bent).std() < 0.9 * misses(plain).std()
    optics = _optics(bent if shows else plain)
    return optics if optics.fov_deg >= NARROWEST_MEASURED_DEG else None


def _optics(guess: np.ndarray) -> Optics:
    return Optics(math.exp(guess[0]), *guess[1:].tolist())


def turns_deg(shots: Sequence[Shot], optics: Optics) -> np.ndarray:
    """For each shot, how the view turned since the one before: right, up, and about the line of sight. NaN if lost."""
    turns = np.full((len(shots), 3), np.nan)
    last = np.eye(3)
    for index, shot in enumerate(shots):
        if shot.held:
            rotation = optics.rotation(shot)
            if index:
                step = rotation @ last.T if shots[index - 1].key == shot.key else rotation
                about_right, about_up, about_sight = np.degrees(cv2.Rodrigues(step)[0].ravel())
                turns[index] = -about_up, about_right, -about_sight
            last = rotation
    return turns


def tilt_of(pan_turns_deg: np.ndarray) -> float:
    """Panning a camera that looks up also spins its picture, and the ratio of the two is the tangent of the tilt."""
    right, _, spin = pan_turns_deg[np.isfinite(pan_turns_deg[:, 0])].T
    return math.degrees(math.atan2(right @ spin, right @ right))
