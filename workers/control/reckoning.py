"""The state that pointing estimates, and how it moves on from the commands alone.

One Gaussian holds the camera's angles, the target's bearing and the camera's own constants, because an error in any of
them looks like an error in the others. It stands at the exposure of the newest frame. Pan is never wrapped here.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workers.control.kalman import Gaussian
from workers.control.lens import KNOTS, Lens
from workers.control.motors import AXES, KEPT_S, PAN, TILT, ZOOM, Commands, Ladder, Steps, ladders_of
from workers.control.mount import Mount
from workers.model.camera import MAX_DELAY_S, CameraProfile
from workers.model.driver import Capabilities
from workers.model.geometry import Pose, clamp

# Where each quantity starts in the state. Add PAN, TILT or ZOOM for one axis.
POSITION, RATE = 0, 3  # of the motors
TARGET, TARGET_RATE, TARGET_TURN = 6, 8, 10  # bearing, and its first and second derivatives
SCENE, SCENE_DRIFT = 12, 15  # the bearing of the last frame's centre, and that frame's spread
MOVING_STATES = 17
TARGET_SIZE = 17  # the logarithm of its angle
DELAY, LAG, READING_DELAY = 18, 19, 20
READING_GAIN = 21  # reported degrees for each true one
LENS = slice(23, 23 + len(KNOTS))

COMMAND_JITTER_S = 0.006
START_DOUBT, ZOOM_START_DOUBT = 0.05, 1.5
TURN_LIFE_S = 3.0  # how long a target keeps up an acceleration
SETTLED_LAGS = 8
TRAIL_S = 2.0
NO_STOPS = (-math.inf, math.inf)

Triple = tuple[float, float, float]


class Motors(NamedTuple):
    """Pan and tilt in degrees from the mount, and zoom travel from 0 to 1."""

    positions: Triple
    rates: Triple


@dataclass(frozen=True, slots=True)
class Doubts:
    """Standard deviations of a profile's figures. Those of speeds and of the lens are shares."""

    all_speeds: float
    near_speeds: float  # shared by neighbouring steps
    each_speed: float
    lens: float
    lag_s: float


MEASURED = Doubts(0.02, 0.02, 0.03, 0.03, 0.01)
GUESSED = Doubts(0.45, 0.35, 0.15, 0.5, 0.03)


class Rig:
    """What every estimate of one camera shares."""

    def __init__(self, profile: CameraProfile, capabilities: Capabilities, commands: Commands, mount: Mount) -> None:
        self.profile, self.capabilities, self.commands, self.mount = profile, capabilities, commands, mount
        self.ladders = ladders_of(profile, capabilities)
        self.doubts = MEASURED if profile.calibrated else GUESSED
        ends = np.cumsum([LENS.stop, *(len(ladder.rungs) for ladder in self.ladders)]).tolist()
        self.gains = [slice(ends[axis], ends[axis + 1]) for axis in AXES]
        self.stops: list[tuple[float, float]] = [NO_STOPS, NO_STOPS, (0.0, 1.0)]
        self.stuck = [False, False, False]  # axes that are known not to obey
        self.bounds = np.tile([[-np.inf], [np.inf]], ends[-1])
        for index, bounds in (
            (POSITION + ZOOM, (0.0, 1.0)),
            (DELAY, (0.0, MAX_DELAY_S)),
            (LAG, (0.02, max(0.2, 1.5 * profile.lag_s))),
            (READING_DELAY, (-0.2, TRAIL_S / 2)),
        ):
            self.bounds[:, index] = bounds
        self.bounds[:, LENS.stop :] = [[0.0], [20.0]]
        self.bounds[0, self.gains[ZOOM]] = 0.3


class Reckoning:
    def __init__(self, rig: Rig, positions: Triple, delay_s: float) -> None:
        """The camera is taken to have stood at `positions` since the last command that it was sent."""
        self.rig, self.time_s, self.delay_s = rig, rig.commands.changed_s, delay_s
        self.lens = Lens(rig.profile.fov)
        self.state = _prior(rig, positions, delay_s)
        self.jerk = 0.0  # the target's, as a spectral density in deg²/s⁵; 0 with no target
        self._steps: Steps = (0, 0, 0)
        self._trail_s, self._trail = [self.time_s], [np.zeros(3)]  # distance run by the model, free of corrections
        self.settle()

    def settle(self) -> None:
        """Keep the constants within reason after they have changed, and work out what follows from them."""
        self.state.confine(*self.rig.bounds)
        mean, profile = self.state.mean, self.rig.profile
        # The target's own motion says nothing about the delay: its states belong to the frame, whenever that was
        # exposed. So when the frame is found to be older, they move on to stay level with the motors' time.
        mean[TARGET:TARGET_TURN] += mean[TARGET_RATE:SCENE] * (mean[DELAY] - self.delay_s)
        self.delay_s, self.lag_s = float(mean[DELAY]), float(mean[LAG])
        zoom_lag_s = profile.lag_s if profile.zoom_lag_s is None else profile.zoom_lag_s
        self.lags_s = self.lag_s, self.lag_s, max(0.01, zoom_lag_s)
        self.lens.correct(mean[LENS])
        self.speeds = [
            ladder.speeds(mean[gains]) for ladder, gains in zip(self.rig.ladders, self.rig.gains, strict=True)
        ]

    def take_over(self, other: "Reckoning") -> None:
        """Start from the picture that `other` has reached, taking it to have been exposed at this one's own delay."""
        exposed_s = other.time_s + other.delay_s - self.delay_s
        self.time_s = self._trail_s[0] = exposed_s - 1.0
        self.advance(exposed_s)  # for the motors' rates
        for axis in AXES:
            self.state.define(POSITION + axis, other.state.mean[POSITION + axis], 0.0)
        self.state.loosen(POSITION + ZOOM, (0.5 * self.rig.doubts.lens * self.state.mean[POSITION + ZOOM]) ** 2)

    def unlearn_speeds(self, axis: int) -> None:
        """What was learned from a motor that had stalled is worthless."""
        gains, fresh = self.rig.gains[axis], _prior(self.rig, (0.0, 0.0, 0.0), self.delay_s)
        self.state.mean[gains] = 1.0
        self.state.covariance[gains] = self.state.covariance[:, gains] = 0.0
        self.state.covariance[gains, gains] = fresh.covariance[gains, gains]
        self.settle()

    @property
    def resting(self) -> bool:
        return self.rig.commands.still_since(self.time_s - SETTLED_LAGS * self.lag_s)

    def speed_doubt(self, axis: int, step: int) -> float:
        """The standard deviation of how fast this step moves the picture, as a share of that."""
        ladder, gains, slopes = self.rig.ladders[axis], self.rig.gains[axis], self.state.slopes()
        shares = ladder.shares[min(max(1, abs(step)), ladder.top_step)]
        slopes[gains] = shares / max(0.3, float(shares @ self.state.mean[gains]))
        slopes[LENS] = -self.lens.shares(self.state.mean[POSITION + ZOOM])
        return math.sqrt(max(0.0, slopes @ self.state.covariance @ slopes))

    def motors_at(self, time_s: float) -> Motors:
        """At the estimate's own time or any later one."""
        mean = self.state.mean[: RATE + 3].tolist()
        positions, rates = mean[:RATE], mean[RATE:]
        for length_s, steps in self.rig.commands.spans(self.time_s, time_s):
            for axis in AXES:
                positions[axis], rates[axis], _ = self._run(axis, positions[axis], rates[axis], steps, length_s)
        return Motors((positions[0], positions[1], positions[2]), (rates[0], rates[1], rates[2]))

    def positions_at(self, time_s: float) -> np.ndarray:
        """At any time from a moment ago on."""
        if time_s >= self.time_s:
            return np.array(self.motors_at(time_s).positions)
        index = bisect_right(self._trail_s, time_s)
        run = self._trail[0]
        if index:
            start_s, end_s = self._trail_s[index - 1 : index + 1]
            start, end = self._trail[index - 1 : index + 1]
            run = start + (end - start) * ((time_s - start_s) / (end_s - start_s))
        return self.state.mean[:RATE] + run - self._trail[-1]

    def pose_at(self, time_s: float) -> Pose:
        pan_deg, tilt_deg, zoom = self.positions_at(time_s).tolist()
        return self.rig.mount.to_world(Pose(pan_deg, tilt_deg, self.lens.fov_deg(zoom)), time_s)

    def advance(self, time_s: float) -> None:
        if time_s <= self.time_s:
            return
        if self.resting and not self.jerk:
            self.state.mean[RATE : RATE + 3] = 0.0
            self._mark(time_s, np.zeros(3))
            return
        if self.time_s < time_s - KEPT_S:  # it has only just been made, and nothing moved before
            self._mark(time_s - KEPT_S, np.zeros(3))
        for length_s, steps in self.rig.commands.spans(self.time_s, time_s):
            before = self.state.mean[:RATE].copy()
            slopes = np.eye(MOVING_STATES, len(self.state.mean))
            self._move_motors(slopes, length_s, steps)
            self._move_world(slopes, length_s)
            self.state.carry(slopes)
            self._add_noise(length_s, steps)
            self._mark(self.time_s + length_s, self.state.mean[:RATE] - before)

    def _mark(self, time_s: float, moved: np.ndarray) -> None:
        self.time_s = time_s
        self._trail_s.append(time_s)
        self._trail.append(self._trail[-1] + moved)
        if self._trail_s[1] < time_s - TRAIL_S:
            del self._trail_s[0], self._trail[0]

    def _wanted(self, axis: int, step: int) -> float:
        return self.rig.ladders[axis].signed(self.speeds[axis], step) if step and not self.rig.stuck[axis] else 0.0

    def _run(self, axis: int, position: float, rate: float, steps: Steps, length_s: float) -> tuple[float, float, bool]:
        """Position and rate after one stretch, and whether the axis is still clear of its end stops."""
        wanted, left = self._wanted(axis, steps[axis]), math.exp(-length_s / self.lags_s[axis])
        after = position + wanted * length_s + (rate - wanted) * self.lags_s[axis] * (1 - left)
        low, high = self.rig.stops[axis]
        low, high = min(low, position), max(high, position)
        if low <= after <= high:
            return after, wanted + (rate - wanted) * left, True
        return clamp(after, low, high), 0.0, False

    def _move_motors(self, slopes: np.ndarray, length_s: float, steps: Steps) -> None:
        mean = self.state.mean
        for axis, lag_s in enumerate(self.lags_s):
            at, rate, left = POSITION + axis, RATE + axis, math.exp(-length_s / lag_s)
            excess = mean[rate] - self._wanted(axis, steps[axis])
            mean[at], mean[rate], free = self._run(axis, float(mean[at]), float(mean[rate]), steps, length_s)
            if not free:  # the longer it is pushed against a stop, the surer its place
                slopes[at, at], slopes[rate, rate] = math.exp(-length_s), 0.0
                continue
            slopes[at, rate], slopes[rate, rate] = lag_s * (1 - left), left
            if axis != ZOOM:
                slopes[at, LAG] = excess * (1 - left - left * length_s / lag_s)
                slopes[rate, LAG] = excess * left * length_s / lag_s**2
            if steps[axis] and not self.rig.stuck[axis]:
                per_gain = self.rig.ladders[axis].per_gain(steps[axis])
                slopes[at, self.rig.gains[axis]] = per_gain * (length_s - lag_s * (1 - left))
                slopes[rate, self.rig.gains[axis]] = per_gain * (1 - left)

    def _move_world(self, slopes: np.ndarray, length_s: float) -> None:
        for axis in (PAN, TILT):
            slopes[TARGET + axis, TARGET_RATE + axis] = slopes[TARGET_RATE + axis, TARGET_TURN + axis] = length_s
            slopes[TARGET + axis, TARGET_TURN + axis] = length_s**2 / 2
            slopes[TARGET_TURN + axis, TARGET_TURN + axis] = math.exp(-length_s / TURN_LIFE_S)
            slopes[SCENE + axis, SCENE_DRIFT + axis] = length_s
            slopes[SCENE_DRIFT + axis, SCENE_DRIFT + axis] = math.exp(-length_s / 10)
        self.state.mean[TARGET:MOVING_STATES] = slopes[TARGET:] @ self.state.mean

    def _add_noise(self, length_s: float, steps: Steps) -> None:
        noise, mean = self.state.slopes(), self.state.mean
        for axis in AXES:
            wanted = self._wanted(axis, steps[axis])
            change = wanted - self._wanted(axis, self._steps[axis])
            # A command takes hold a little early or late, and no real motor is exactly of the first order.
            noise[POSITION + axis] = (change * COMMAND_JITTER_S) ** 2 + length_s * (
                (0.01 * wanted) ** 2 + (0.015 * (wanted - mean[RATE + axis])) ** 2
            )
            noise[RATE + axis] = (
                (ZOOM_START_DOUBT * self.rig.doubts.all_speeds if axis == ZOOM else START_DOUBT) * change
            ) ** 2
        self._steps = steps
        noise[TARGET_TURN : TARGET_TURN + 2] = self.jerk * length_s
        noise[TARGET_SIZE] = 0.15**2 * length_s
        # Clouds drift a little. From a carrier, near scenery slides past at degrees a second.
        noise[SCENE_DRIFT : SCENE_DRIFT + 2] = (2.0 if self.rig.mount.moves else 0.04) ** 2 * length_s
        if any(steps):
            noise[DELAY], noise[READING_DELAY], noise[LAG] = 4e-5 * length_s, 4e-5 * length_s, 2e-6 * length_s
            noise[LENS.start + 1 :] = (0.03 * self.rig.doubts.all_speeds) ** 2 * length_s
        self.state.covariance[np.diag_indices(len(noise))] += noise


def _prior(rig: Rig, positions: Triple, delay_s: float) -> Gaussian:
    state, doubts = Gaussian(rig.gains[-1].stop), rig.doubts
    state.mean[:RATE] = positions
    state.mean[DELAY] = delay_s
    state.define(LAG, rig.profile.lag_s, doubts.lag_s**2)
    state.define(READING_DELAY, 0.02, 0.15**2)
    for axis in (PAN, TILT):
        state.loosen(SCENE_DRIFT + axis, 0.05**2)
    # The widest view is taken as right: from the picture, only its ratio to the speeds can be told.
    alike = np.exp(-(np.subtract.outer(KNOTS, KNOTS) ** 2) / 0.5) + 0.02 * np.eye(len(KNOTS))
    state.covariance[LENS, LENS] = doubts.lens**2 * (alike - np.outer(alike[0], alike[0]) / alike[0, 0])
    turning = slice(rig.gains[PAN].start, rig.gains[TILT].stop)
    for shared in (turning, *rig.gains):
        state.covariance[shared, shared] += doubts.all_speeds**2 * (1.0 if shared == rig.gains[ZOOM] else 0.5)
    # Without readings the tilt may be far from what is thought, and with it how fast a pan moves the picture.
    state.covariance[rig.gains[PAN], rig.gains[PAN]] += 0.05**2
    for ladder, gains in zip(rig.ladders, rig.gains, strict=True):
        state.mean[gains] = 1.0
        state.covariance[gains, gains] += _speed_covariance(ladder, doubts)
    return state


def _speed_covariance(ladder: Ladder, doubts: Doubts) -> np.ndarray:
    apart = np.subtract.outer(np.log(ladder.rungs), np.log(ladder.rungs))
    # Fast steps are the hardest to measure, and the likeliest to meet a limit on acceleration.
    fast = 0.2 * np.clip(ladder.nominal.take(ladder.rungs.astype(int), mode="clip") / 20 - 1, 0, 1)
    near = np.hypot(doubts.near_speeds, fast)
    return np.outer(near, near) * np.exp(-np.abs(apart)) + doubts.each_speed**2 * np.eye(len(apart))
