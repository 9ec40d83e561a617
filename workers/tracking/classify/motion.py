"""How an object moves against the scenery: whether it does at all, and in what manner."""

import math
from collections import deque
from itertools import islice
from typing import NamedTuple

import numpy as np

from workers.tracking.locate.spots import Spot

LEAST_TRAVEL_PX = 3.0
DRIFT = 0.05  # of the camera's own travel: what errors in its measured motion may add up to
CREEP_PER_S = 0.15  # of a large thing's length: clouds drift and change shape this fast
CREEPS_FROM_PX = 8.0
SAMPLE_S = 0.03
STRIDE_S = 1 / 3  # the samples of this time are averaged into one point of the path
LEAST_STRIDES, FULL_STRIDES, MOST_STRIDES = 5, 12, 33
FLUTTER_SAMPLES, FLUTTER_EVERY, FLUTTER_MEMORY = 15, 5, 40
FLUTTER = 0.065
FLICKER_NOISE = 1.4  # grey levels


class Step(NamedTuple):
    """From one sighting to the next."""

    time_s: float
    gap_s: float
    in_world: complex  # pixels, against the scenery
    in_picture: complex  # and against the picture's edges
    away_px: float  # from where it was first seen, against the scenery
    exact: bool  # it stood clear, so its centre is good to a fraction of a pixel
    sure: bool  # something other than the correlation filter found it
    anchored: bool  # the scenery's motion was measured, not assumed


class Manner(NamedTuple):
    """Aeroplanes hold their course. Birds do not, but their outline changes as they flap and bank."""

    watched: float = 0.0  # from 0 to 1 as the path grows; the rest are multiplied by it
    manoeuvre: float = 0.0  # 0 for a steady course, and 1 for flight that goes nowhere
    hovering: float = 0.0  # how much slower its slowest second was than its fastest
    shape_change: float = 0.0
    flicker: float = 0.0
    aspect: float = 0.0  # the log of its usual width over its height


class MotionFeatures:
    def __init__(self) -> None:
        self.moved = False
        self.manner = Manner()
        self.flutter = 0.0  # up to 1 if its outline or contrast is always unsteady, and down to -1 if never
        self._shapes_seen = 0
        self._in_world = self._in_picture = 0j  # from where it was first seen
        self._strayed_px = self._doubt_px = self._creep_px_s = 0.0
        self._anchored_s, self._anchored_px, self._camera_px = 0.0, 0j, 0j
        self._path: deque[tuple[float, complex, complex]] = deque()  # the last is the camera's own
        self._shapes: deque[tuple[float, float, float]] = deque()
        self._strides = 0

    @property
    def is_overlay(self) -> bool:
        """It stayed put in the picture while the scenery moved, more exactly than a camera can follow anything."""
        return self._strayed_px < LEAST_TRAVEL_PX < abs(self._in_world) / 3

    def add(self, step: Step, length_px: float) -> None:
        self._in_world += step.in_world
        self._in_picture += step.in_picture
        self._strayed_px = max(self._strayed_px, abs(self._in_picture))
        least_px = max(LEAST_TRAVEL_PX, (0.7 if step.exact else 2.0) * length_px)
        self._creep_px_s = CREEP_PER_S * max(length_px - CREEPS_FROM_PX, 0.0)
        self._doubt_px += DRIFT * abs(step.in_picture - step.in_world) + self._creep_px_s * step.gap_s
        # Scenery is fixed to the world and burned-in text to the picture. Only a flier leaves both.
        left = abs(self._in_world) > least_px + self._doubt_px and self._strayed_px > max(
            LEAST_TRAVEL_PX, length_px / 3
        )
        # Where the detector and the filter pull a box to and fro, the steps of one add up and lead nowhere.
        self.moved |= left and step.away_px > least_px and step.sure
        if step.anchored and step.exact:
            self._extend_path(step)

    def add_shape(self, time_s: float, spot: Spot) -> None:
        if self._shapes and time_s - self._shapes[-1][0] < SAMPLE_S:
            return
        self._shapes.append((time_s, math.log(spot.width / spot.height), spot.strength))
        self._shapes_seen += 1
        while len(self._shapes) > FLUTTER_SAMPLES and time_s - self._shapes[0][0] > MOST_STRIDES * STRIDE_S:
            self._shapes.popleft()
        judged, rest = divmod(self._shapes_seen - FLUTTER_SAMPLES, FLUTTER_EVERY)
        if judged >= 0 and not rest:
            _, aspects, strengths = np.array(list(islice(reversed(self._shapes), FLUTTER_SAMPLES))).T
            unsteady = bool(aspects.std() + np.log(strengths).std() > FLUTTER + FLICKER_NOISE / strengths.mean())
            self.flutter += (2 * unsteady - 1 - self.flutter) / min(judged + 2, FLUTTER_MEMORY)

    def _extend_path(self, step: Step) -> None:
        self._anchored_s += step.gap_s
        self._anchored_px += step.in_world
        self._camera_px += step.in_world - step.in_picture
        if self._path and self._anchored_s - self._path[-1][0] < SAMPLE_S:
            return
        self._path.append((self._anchored_s, self._anchored_px, self._camera_px))
        while self._anchored_s - self._path[0][0] > MOST_STRIDES * STRIDE_S:
            self._path.popleft()
        before, self._strides = self._strides, int(self._anchored_s / STRIDE_S)
        enough = self._strides >= LEAST_STRIDES and min(len(self._path), len(self._shapes)) > LEAST_STRIDES
        if self.moved and self._strides > before and enough:
            watched = min(self._strides / FULL_STRIDES, 1.0)
            self.manner = Manner(watched, *(watched * value for value in self._describe()))

    def _describe(self) -> tuple[float, ...]:
        _, aspects, strengths = np.array(self._shapes).T
        flicker = 100 * _jitter(np.log(strengths)) / (1 + 20 / np.median(strengths))  # faint things flicker from noise
        manoeuvre, slowest = self._course()
        return manoeuvre, 1 - slowest, 5 * float(aspects.std()), math.log1p(flicker) / 2, float(np.median(aspects))

    def _course(self) -> tuple[float, float]:
        """How much it manoeuvres, and its slowest second against its fastest."""
        times, places, _ = path = np.array(self._path).T
        starts = np.unique((times.real - times.real[0]) // STRIDE_S, return_index=True)[1]
        steps = np.diff(np.add.reduceat(path, starts, axis=1) / np.diff(starts, append=len(times)))
        velocities, camera = steps[1:] / steps[0].real
        # What seems to be the camera's motion may be that of a passing lorry, and every speck would share it.
        noise_px_s = 0.15 + self._creep_px_s + 3 * _jitter(places.imag) + float(camera.std())
        speeds = np.convolve(np.abs(velocities), np.full(3, 1 / 3), "valid") + noise_px_s
        manoeuvre = velocities.std() / (math.sqrt(np.mean(np.abs(velocities) ** 2)) + noise_px_s)
        return float(manoeuvre), float(speeds.min() / speeds.max())


def _jitter(values: np.ndarray) -> float:
    """The usual distance of a value from the mean of its five neighbours."""
    return float(np.median(np.abs(values[2:-2] - np.convolve(values, np.full(5, 0.2), "valid"))))
