"""The state that pointing estimates, and how it moves on from the commands alone.

One Gaussian holds the camera's angles, the target's bearing and the camera's own constants, because an error in any of
them looks like an error in the others. It stands at the exposure of the newest frame. Pan is never wrapped here.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workers.control.estimation.kalman import KalmanState
from workers.control.estimation.lens import KNOTS, Lens
from workers.control.estimation.motors import (
    AXES,
    KEPT_S,
    PAN,
    TILT,
    ZOOM,
    Commands,
    SpeedTable,
    Steps,
    speed_tables_of,
)
from workers.control.estimation.mount import Mount
from workers.model.camera import MAX_DELAY_S, CameraCalibration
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


def resting_place(motors: Motors, axis: int, lag_s: float) -> float:
    return motors.positions[axis] + lag_s * motors.rates[axis]


@dataclass(frozen=True, slots=True)
class PriorSigmas:
    """Standard deviations of a calibration's figures. Those of speeds and of the lens are shares."""

    all_speeds: float
    near_speeds: float  # shared by neighbouring steps
    each_speed: float
    lens: float
    lag_s: float


MEASURED = PriorSigmas(0.02, 0.02, 0.03, 0.03, 0.01)
GUESSED = PriorSigmas(0.45, 0.35, 0.15, 0.5, 0.03)


class CameraModel:
    """What every estimate of one camera shares."""

    def __init__(
        self, calibration: CameraCalibration, capabilities: Capabilities, commands: Commands, mount: Mount
    ) -> None:
        self.calibration, self.capabilities, self.commands, self.mount = calibration, capabilities, commands, mount
        self.speed_tables = speed_tables_of(calibration, capabilities)
        self.priors = MEASURED if calibration.calibrated else GUESSED
        ends = np.cumsum([LENS.stop, *(len(speed_table.rungs) for speed_table in self.speed_tables)]).tolist()
        self.gains = [slice(ends[axis], ends[axis + 1]) for axis in AXES]
        self.stops: list[tuple[float, float]] = [NO_STOPS, NO_STOPS, (0.0, 1.0)]
        self.stuck = [False, False, False]  # pan or tilt is known not to obey
        self.fixed_lens = False  # the picture has shown that it does not zoom
        self.bounds = np.tile([[-np.inf], [np.inf]], ends[-1])
        for index, bounds in (
            (POSITION + ZOOM, (0.0, 1.0)),
            (DELAY, (0.0, MAX_DELAY_S)),
            (LAG, (0.02, max(0.2, 1.5 * calibration.lag_s))),
            (READING_DELAY, (-0.2, TRAIL_S / 2)),
        ):
            self.bounds[:, index] = bounds
        self.bounds[:, LENS.stop :] = [[0.0], [20.0]]
        self.bounds[0, self.gains[ZOOM]] = 0.3

    def set_stops(self, axis: int, stops: tuple[float, float]) -> None:
        self.stops[axis] = stops

    def set_fixed_lens(self, fixed: bool) -> None:
        self.fixed_lens = fixed

    def obeys(self, axis: int) -> bool:
        return not (self.fixed_lens if axis == ZOOM else self.stuck[axis])

    def set_stuck(self, axis: int, stuck: bool) -> None:
        self.stuck[axis] = stuck


class ProcessModel:
    def __init__(self, camera: CameraModel, positions: Triple, delay_s: float) -> None:
        """The camera is taken to have stood at `positions` since the last command that it was sent."""
        self.camera, self.time_s, self.delay_s = camera, camera.commands.changed_s, delay_s
        self.lens = Lens(camera.calibration.fov)
        self.state = _prior(camera, positions, delay_s)
        self.jerk = 0.0  # the target's, as a spectral density in deg²/s⁵; 0 with no target
        self._steps: Steps = (0, 0, 0)
        self._trail_s, self._trail = [self.time_s], [np.zeros(3)]  # distance run by the model, free of corrections
        self.settle()

    def settle(self) -> None:
        """Keep the constants within reason after they have changed, and work out what follows from them."""
        self.state.confine(*self.camera.bounds)
        mean, calibration = self.state.mean, self.camera.calibration
        # The target's own motion says nothing about the delay: its states belong to the frame, whenever that was
        # exposed. So when the frame is found to be older, they move on to stay level with the motors' time.
        mean[TARGET:TARGET_TURN] += mean[TARGET_RATE:SCENE] * (mean[DELAY] - self.delay_s)
        self.delay_s, self.lag_s = float(mean[DELAY]), float(mean[LAG])
        zoom_lag_s = calibration.lag_s if calibration.zoom_lag_s is None else calibration.zoom_lag_s
        self.lags_s = self.lag_s, self.lag_s, max(0.01, zoom_lag_s)
        self.lens.correct(mean[LENS])
        self.speeds = [
            speed_table.speeds(mean[gains])
            for speed_table, gains in zip(self.camera.speed_tables, self.camera.gains, strict=True)
        ]

    def take_over(self, other: ProcessModel) -> None:
        """Start from the picture that `other` has reached, taking it to have been exposed at this one's own delay."""
        exposed_s = other.time_s + other.delay_s - self.delay_s
        self.time_s = self._trail_s[0] = exposed_s - 1.0
        self.advance(exposed_s)  # for the motors' rates
        for axis in AXES:
            self.state.define(POSITION + axis, other.state.mean[POSITION + axis], 0.0)
        self.state.add_variance(
            POSITION + ZOOM, (0.5 * self.camera.priors.lens * self.state.mean[POSITION + ZOOM]) ** 2
        )

    def unlearn_speeds(self, axis: int) -> None:
        """What was learned from a motor that had stalled is worthless."""
        gains, fresh = self.camera.gains[axis], _prior(self.camera, (0.0, 0.0, 0.0), self.delay_s)
        self.state.mean[gains] = 1.0
        self.state.covariance[gains] = self.state.covariance[:, gains] = 0.0
        self.state.covariance[gains, gains] = fresh.covariance[gains, gains]
        self.settle()

    @property
    def resting(self) -> bool:
        return self.camera.commands.still_since(self.time_s - SETTLED_LAGS * self.lag_s)

    def speed_doubt(self, axis: int, step: int) -> float:
        """The standard deviation of how fast this step moves the picture, as a share of that."""
        speed_table, gains, jacobian = self.camera.speed_tables[axis], self.camera.gains[axis], self.state.jacobian()
        shares = speed_table.shares[min(max(1, abs(step)), speed_table.top_step)]
        jacobian[gains] = shares / max(0.3, float(shares @ self.state.mean[gains]))
        jacobian[LENS] = -self.lens.shares(self.state.mean[POSITION + ZOOM])
        return math.sqrt(max(0.0, jacobian @ self.state.covariance @ jacobian))

    def motors_at(self, time_s: float) -> Motors:
        """At the estimate's own time or any later one."""
        mean = self.state.mean[: RATE + 3].tolist()
        positions, rates = mean[:RATE], mean[RATE:]
        for length_s, steps in self.camera.commands.spans(self.time_s, time_s):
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
        return self.camera.mount.to_world(Pose(pan_deg, tilt_deg, self.lens.fov_deg(zoom)), time_s)

    def advance(self, time_s: float) -> None:
        if time_s <= self.time_s:
            return
        if self.resting and not self.jerk:
            self.state.mean[RATE : RATE + 3] = 0.0
            self._mark(time_s, np.zeros(3))
            return
        if self.time_s < time_s - KEPT_S:  # it has only just been made, and nothing moved before
            self._mark(time_s - KEPT_S, np.zeros(3))
        for length_s, steps in self.camera.commands.spans(self.time_s, time_s):
            before = self.state.mean[:RATE].copy()
            jacobian = np.eye(MOVING_STATES, len(self.state.mean))
            self._move_motors(jacobian, length_s, steps)
            self._move_world(jacobian, length_s)
            self.state.predict(jacobian)
            self._add_noise(length_s, steps)
            self._mark(self.time_s + length_s, self.state.mean[:RATE] - before)

    def _mark(self, time_s: float, moved: np.ndarray) -> None:
        self.time_s = time_s
        self._trail_s.append(time_s)
        self._trail.append(self._trail[-1] + moved)
        if self._trail_s[1] < time_s - TRAIL_S:
            del self._trail_s[0], self._trail[0]

    def _wanted(self, axis: int, step: int) -> float:
        return (
            self.camera.speed_tables[axis].signed(self.speeds[axis], step) if step and self.camera.obeys(axis) else 0.0
        )

    def _run(self, axis: int, position: float, rate: float, steps: Steps, length_s: float) -> tuple[float, float, bool]:
        """Position and rate after one stretch, and whether the axis is still clear of its end stops."""
        wanted, left = self._wanted(axis, steps[axis]), math.exp(-length_s / self.lags_s[axis])
        after = position + wanted * length_s + (rate - wanted) * self.lags_s[axis] * (1 - left)
        low, high = self.camera.stops[axis]
        low, high = min(low, position), max(high, position)
        if low <= after <= high:
            return after, wanted + (rate - wanted) * left, True
        return clamp(after, low, high), 0.0, False

    def _move_motors(self, jacobian: np.ndarray, length_s: float, steps: Steps) -> None:
        mean = self.state.mean
        for axis, lag_s in enumerate(self.lags_s):
            at, rate, left = POSITION + axis, RATE + axis, math.exp(-length_s / lag_s)
            excess = mean[rate] - self._wanted(axis, steps[axis])
            mean[at], mean[rate], free = self._run(axis, float(mean[at]), float(mean[rate]), steps, length_s)
            if not free:  # the longer it is pushed against a stop, the surer its place
                jacobian[at, at], jacobian[rate, rate] = math.exp(-length_s), 0.0
                continue
            jacobian[at, rate], jacobian[rate, rate] = lag_s * (1 - left), left
            if axis != ZOOM:
                jacobian[at, LAG] = excess * (1 - left - left * length_s / lag_s)
                jacobian[rate, LAG] = excess * left * length_s / lag_s**2
            if steps[axis] and self.camera.obeys(axis):
                per_gain = self.camera.speed_tables[axis].per_gain(steps[axis])
                jacobian[at, self.camera.gains[axis]] = per_gain * (length_s - lag_s * (1 - left))
                jacobian[rate, self.camera.gains[axis]] = per_gain * (1 - left)

    def _move_world(self, jacobian: np.ndarray, length_s: float) -> None:
        for axis in (PAN, TILT):
            jacobian[TARGET + axis, TARGET_RATE + axis] = jacobian[TARGET_RATE + axis, TARGET_TURN + axis] = length_s
            jacobian[TARGET + axis, TARGET_TURN + axis] = length_s**2 / 2
            jacobian[TARGET_TURN + axis, TARGET_TURN + axis] = math.exp(-length_s / TURN_LIFE_S)
            jacobian[SCENE + axis, SCENE_DRIFT + axis] = length_s
            jacobian[SCENE_DRIFT + axis, SCENE_DRIFT + axis] = math.exp(-length_s / 10)
        self.state.mean[TARGET:MOVING_STATES] = jacobian[TARGET:] @ self.state.mean

    def _add_noise(self, length_s: float, steps: Steps) -> None:
        noise, mean = self.state.jacobian(), self.state.mean
        for axis in AXES:
            wanted = self._wanted(axis, steps[axis])
            change = wanted - self._wanted(axis, self._steps[axis])
            # A command takes hold a little early or late, and no real motor is exactly of the first order.
            noise[POSITION + axis] = (change * COMMAND_JITTER_S) ** 2 + length_s * (
                (0.01 * wanted) ** 2 + (0.015 * (wanted - mean[RATE + axis])) ** 2
            )
            noise[RATE + axis] = (
                (ZOOM_START_DOUBT * self.camera.priors.all_speeds if axis == ZOOM else START_DOUBT) * change
            ) ** 2
        self._steps = steps
        noise[TARGET_TURN : TARGET_TURN + 2] = self.jerk * length_s
        noise[TARGET_SIZE] = 0.15**2 * length_s
        # Clouds drift a little. From a carrier, near scenery slides past at degrees a second.
        noise[SCENE_DRIFT : SCENE_DRIFT + 2] = (2.0 if self.camera.mount.moves else 0.04) ** 2 * length_s
        if any(steps):
            noise[DELAY], noise[READING_DELAY], noise[LAG] = 4e-5 * length_s, 4e-5 * length_s, 2e-6 * length_s
            noise[LENS.start + 1 :] = (0.03 * self.camera.priors.all_speeds) ** 2 * length_s
        self.state.covariance[np.diag_indices(len(noise))] += noise


def _prior(camera: CameraModel, positions: Triple, delay_s: float) -> KalmanState:
    state, priors = KalmanState(camera.gains[-1].stop), camera.priors
    state.mean[:RATE] = positions
    state.mean[DELAY] = delay_s
    state.define(LAG, camera.calibration.lag_s, priors.lag_s**2)
    state.define(READING_DELAY, 0.02, 0.15**2)
    for axis in (PAN, TILT):
        state.add_variance(SCENE_DRIFT + axis, 0.05**2)
    # The widest view is taken as right: from the picture, only its ratio to the speeds can be told.
    alike = np.exp(-(np.subtract.outer(KNOTS, KNOTS) ** 2) / 0.5) + 0.02 * np.eye(len(KNOTS))
    state.covariance[LENS, LENS] = priors.lens**2 * (alike - np.outer(alike[0], alike[0]) / alike[0, 0])
    turning = slice(camera.gains[PAN].start, camera.gains[TILT].stop)
    for shared in (turning, *camera.gains):
        state.covariance[shared, shared] += priors.all_speeds**2 * (1.0 if shared == camera.gains[ZOOM] else 0.5)
    # Without readings the tilt may be far from what is thought, and with it how fast a pan moves the picture.
    state.covariance[camera.gains[PAN], camera.gains[PAN]] += 0.05**2
    for speed_table, gains in zip(camera.speed_tables, camera.gains, strict=True):
        state.mean[gains] = 1.0
        state.covariance[gains, gains] += _speed_covariance(speed_table, priors)
    return state


def _speed_covariance(speed_table: SpeedTable, priors: PriorSigmas) -> np.ndarray:
    apart = np.subtract.outer(np.log(speed_table.rungs), np.log(speed_table.rungs))
    # Fast steps are the hardest to measure, and the likeliest to meet a limit on acceleration.
    fast = 0.2 * np.clip(speed_table.nominal.take(speed_table.rungs.astype(int), mode="clip") / 20 - 1, 0, 1)
    near = np.hypot(priors.near_speeds, fast)
    return np.outer(near, near) * np.exp(-np.abs(apart)) + priors.each_speed**2 * np.eye(len(apart))
