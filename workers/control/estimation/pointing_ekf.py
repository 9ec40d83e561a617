"""Corrects the reckoning by what the picture shows and what the camera reports. Either may be missing."""

import math
from collections.abc import Callable

import numpy as np

from workers.control.estimation.kalman import TRUSTED_SIGMAS, Measurement
from workers.control.estimation.lens import spread_of
from workers.control.estimation.motors import AXES, PAN, TILT, ZOOM
from workers.control.estimation.observation import Exposure, Observation
from workers.control.estimation.process_model import (
    DELAY,
    LENS,
    POSITION,
    READING_DELAY,
    READING_GAIN,
    SCENE,
    TARGET,
    TARGET_RATE,
    TARGET_SIZE,
    TARGET_TURN,
    CameraModel,
    ProcessModel,
    Triple,
)
from workers.control.estimation.target_state import TargetState
from workers.model.geometry import Box, Motion, Pose, Size, clamp

GUESSED_DELAY_S, MEASURED_DELAY_S = 0.04, 0.015  # standard deviations
FRAME_JITTER_S = 0.005
READING_JITTER_S = 0.02
READING_ERRORS = (0.05, 0.05, 0.003)
FLOW_ERROR_PX = 0.2
WILD_SIGMAS = 8.0
WILD_FRAMES = 3  # in a row, before they are believed
FIRST_JERK, LEAST_JERK, MOST_JERK = 20.0, 2.0, 300.0
JERK_ADAPTS = 0.06
LEAST_SIZED_PX = 10  # the box of a smaller dot is not its size
SIZE_ERROR = 0.25
GAIN_FOUND_DEG = 1.5
STRAIN_RATE = 0.05


class PointingEkf(ProcessModel):
    def __init__(self, camera: CameraModel, positions: Triple, delay_s: float, delay_guessed: bool) -> None:
        super().__init__(camera, positions, delay_s)
        self.state.define(DELAY, delay_s, (GUESSED_DELAY_S if delay_guessed else MEASURED_DELAY_S) ** 2)
        self.score = 0.0  # log-likelihood of all that it has been shown
        self.strain = 0.0  # the share of recent frames that it could hardly explain
        self.target: TargetState | None = None
        self._anchored = False  # SCENE stands for the last frame
        self._wild_scenes = self._wild_boxes = 0
        self._wild_readings = [0, 0, 0]
        self._box_noise = 1.0
        self._last_misses, self._mean_misses = np.zeros(2), np.zeros(2)
        self._origins: dict[int, tuple[float, float]] = {}  # for pan and tilt: one true angle and its reading

    def drop_target(self) -> None:
        self.target, self.jerk = None, 0.0

    def see(self, observation: Observation) -> None:
        exposed_s = observation.time_s - self.delay_s
        self.advance(exposed_s)
        if observation.box is None and self.resting and not any(self.camera.stuck):
            self._anchored = False
            return
        exposure = self._exposure(exposed_s, observation.size)
        shifts = self._shifts(exposure, observation.motion) if observation.motion and self._anchored else None
        scene_measurements = self._scene_measurements(exposure, shifts) if shifts else []
        target_measurements = self._target_measurements(exposure, observation.box) if observation.box else []
        before = self.state.mean.copy()
        if scene_measurements or target_measurements:
            self.score += self.state.update(scene_measurements + target_measurements)
            strained = self.jerk > MOST_JERK / 2 or self._box_noise > 3 or self._wild_scenes > 0
            self.strain += STRAIN_RATE * (strained - self.strain)
        self._anchor(exposure, shifts if scene_measurements else None, self.state.mean - before)
        self.settle()
        if observation.box and not self._wild_boxes:
            self.target = self._target_state(observation.box.length * exposure.pixel_deg(TILT))

    def read(self, time_s: float, readings: tuple[float | None, ...]) -> None:
        """Take pan (not wrapped), tilt and zoom as reported, once the estimate has reached their time."""
        true_s = time_s - float(self.state.mean[READING_DELAY])
        positions, rates, bends = self._around(true_s, self.state.sigma(READING_DELAY), self.positions_at)
        measurements = []
        for axis, reading in enumerate(readings):
            if reading is None or not self._knows_gain(axis, positions[axis], reading):
                continue
            origin, origin_reading = self._origins.get(axis, (0.0, 0.0))
            gain = 1.0 if axis == ZOOM else float(self.state.mean[READING_GAIN + axis])
            jacobian = self.state.jacobian()
            jacobian[POSITION + axis], jacobian[READING_DELAY] = gain, -gain * rates[axis]
            if axis != ZOOM:
                jacobian[READING_GAIN + axis] = positions[axis] - origin
            variance = READING_ERRORS[axis] ** 2 + (rates[axis] * READING_JITTER_S) ** 2 + bends[axis] ** 2
            measurement = Measurement(
                reading - origin_reading - gain * (positions[axis] - origin), jacobian, variance * gain**2
            )
            self._allow_for_slip(axis, measurement, gain)
            measurements.append(measurement)
        if measurements:
            self.state.update(measurements)
            self.settle()

    def align(self, axis: int, time_s: float, position: float, reading: float) -> None:
        """Start believing readings: this one means that position."""
        shift = position - float(self.positions_at(time_s)[axis])
        self.state.define(POSITION + axis, self.state.mean[POSITION + axis] + shift, READING_ERRORS[axis] ** 2)
        self._anchored = False
        if axis != ZOOM:
            self.drop_target()
            self._origins[axis] = position, reading
            scale = (self.camera.calibration.pan, self.camera.calibration.tilt)[axis].reading_scale
            self.state.define(READING_GAIN + axis, 1 / scale if self.camera.calibration.calibrated else 0.0, 0.0)

    def inherit(self, other: PointingEkf) -> None:
        """Take over from `other`, keeping what it knows of the readings."""
        self.take_over(other)
        self.draw_level_with(other)
        self._origins = dict(other._origins)
        for axis in self._origins:
            gain = other.reading_gain(axis)
            self.state.define(READING_GAIN + axis, gain, (gain * self.camera.priors.all_speeds) ** 2)
            self.state.add_variance(POSITION + axis, 1.0)

    def draw_level_with(self, other: PointingEkf) -> None:
        self.score = other.score

    def reading_gain(self, axis: int) -> float:
        """0 until it has been found."""
        return float(self.state.mean[READING_GAIN + axis])

    def position_of(self, axis: int, reading: float) -> float | None:
        """What a reading of pan or tilt means, once that is known."""
        if axis not in self._origins or not (gain := self.reading_gain(axis)):
            return None
        origin, origin_reading = self._origins[axis]
        return origin + (reading - origin_reading) / gain

    def _knows_gain(self, axis: int, position: float, reading: float) -> bool:
        """A preset's counts per degree may be out by any factor, so they are taken from the first real turn."""
        if axis == ZOOM or self.reading_gain(axis):
            return True
        origin, origin_reading = self._origins[axis]
        turned_deg, reported_deg = position - origin, reading - origin_reading
        if abs(turned_deg) > GAIN_FOUND_DEG and reported_deg * turned_deg * self.camera.speed_tables[axis].sign > 0:
            gain = reported_deg / turned_deg
            self.state.define(READING_GAIN + axis, gain, (0.5 * gain) ** 2)
        return bool(self.reading_gain(axis))

    def _allow_for_slip(self, axis: int, measurement: Measurement, gain: float) -> None:
        """Readings that go on disagreeing are right: the camera was moved by someone else, or has stalled."""
        wild = abs(self.state.sigmas_off(measurement)) > TRUSTED_SIGMAS
        self._wild_readings[axis] = self._wild_readings[axis] + 1 if wild else 0
        if self._wild_readings[axis] >= (2 if self.resting or self.camera.stuck[axis] else 8):
            self.state.add_variance(POSITION + axis, (measurement.innovation / gain) ** 2 * 10)

    def _around(
        self, time_s: float, sigma_s: float, path: Callable[[float], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Positions at an uncertain time, their rates across that uncertainty, and how far they bend from a line."""
        reach_s = max(0.01, 1.5 * sigma_s)
        before, at, after = path(time_s - reach_s), path(time_s), path(time_s + reach_s)
        return at, (after - before) / (2 * reach_s), np.abs(before + after - 2 * at) / 2

    def _world_positions(self, time_s: float) -> np.ndarray:
        positions = self.positions_at(time_s)
        if self.camera.mount.moves:
            pose = self.camera.mount.to_world(Pose(positions[PAN], positions[TILT]), time_s)
            positions[:ZOOM] = pose.pan_deg, pose.tilt_deg
        return positions

    def _exposure(self, exposed_s: float, size: Size) -> Exposure:
        positions, rates, bends = self._around(exposed_s, self.state.sigma(DELAY), self._world_positions)
        slope = self.lens.slope(positions[ZOOM])
        jacobian = self.state.jacobian()
        jacobian[POSITION + ZOOM], jacobian[DELAY] = slope, -slope * rates[ZOOM]
        jacobian[LENS] = self.lens.shares(positions[ZOOM])
        bends += np.abs(rates) * self.state.sigma(DELAY) * self.camera.priors.all_speeds
        rates[ZOOM] *= slope
        bends[ZOOM] *= -slope
        return Exposure(self.pose_at(exposed_s), size, rates, bends, jacobian)

    def _bearing_measurement(
        self, exposure: Exposure, axis: int, index: int, seen_deg: float, rate: float, variance: float
    ) -> Measurement:
        """Something whose bearing is the state at `index`, and which moves at `rate`, was seen at `seen_deg`."""
        expected_deg = float(self.state.mean[index])
        jacobian = exposure.spread_slopes * (exposure.angle(axis) - expected_deg)
        jacobian[index], jacobian[POSITION + axis] = 1.0, -1.0
        jacobian[DELAY] += exposure.rates[axis]
        variance += ((exposure.rates[axis] - rate) * FRAME_JITTER_S) ** 2 + exposure.bends[axis] ** 2
        return Measurement(seen_deg - expected_deg, jacobian, variance)

    @staticmethod
    def _shifts(exposure: Exposure, motion: Motion) -> Triple:
        """Where the last frame's centre now lies, in degrees from this one's, and how much wider that frame was."""
        width, height = exposure.size
        pan_deg, tilt_deg = exposure.angles_of((width / 2 + motion.dx, height / 2 + motion.dy))
        return pan_deg - exposure.pose.pan_deg, tilt_deg - exposure.pose.tilt_deg, math.log(motion.scale)

    def _scene_measurements(self, exposure: Exposure, shifts: Triple) -> list[Measurement]:
        measurements = []
        share = 0.02 + 0.1 * math.tan(math.radians(exposure.pose.fov_deg) / 2)
        for axis in (PAN, TILT):
            pixel_deg = exposure.pixel_deg(axis)
            self.state.add_variance(SCENE + axis, (FLOW_ERROR_PX * pixel_deg) ** 2 + (share * shifts[axis]) ** 2)
            seen_deg = exposure.angle(axis) + shifts[axis]
            measurements.append(
                self._bearing_measurement(exposure, axis, SCENE + axis, seen_deg, 0.0, (0.1 * pixel_deg) ** 2)
            )
        self.state.add_variance(SCENE + ZOOM, 0.002**2 + (0.08 * shifts[ZOOM]) ** 2)
        jacobian = -exposure.spread_slopes
        jacobian[SCENE + ZOOM] = 1.0
        innovation = spread_of(exposure.pose.fov_deg) + shifts[ZOOM] - self.state.mean[SCENE + ZOOM]
        variance = 0.001**2 + (exposure.rates[ZOOM] * FRAME_JITTER_S) ** 2 + exposure.bends[ZOOM] ** 2
        measurements.append(Measurement(innovation, jacobian, variance))
        return self._credible(measurements, shifts)

    def _credible(self, measurements: list[Measurement], shifts: Triple) -> list[Measurement]:
        """One wild motion is a failure of the flow. Several in a row, or a standstill, are the camera's doing."""
        offs = [abs(self.state.sigmas_off(measurement)) for measurement in measurements]
        self._wild_scenes = self._wild_scenes + 1 if max(offs) > WILD_SIGMAS else 0
        if 0 < self._wild_scenes < WILD_FRAMES:
            self.score -= WILD_SIGMAS
            return []
        for axis in (PAN, TILT):
            stalled = offs[axis] > TRUSTED_SIGMAS and abs(shifts[axis]) < 0.1 * abs(measurements[axis].innovation)
            if stalled or offs[axis] > WILD_SIGMAS or self.camera.stuck[axis]:
                self.state.add_variance(POSITION + axis, measurements[axis].innovation ** 2 * 4)
        return measurements

    def _anchor(self, exposure: Exposure, shifts: Triple | None, correction: np.ndarray) -> None:
        """Make SCENE stand for this frame: by its measured motion if it had any, or else by the pose."""
        widening = float(exposure.spread_slopes @ correction)
        for axis in AXES:
            index = SCENE + axis
            if shifts:
                reach = 0.0 if axis == ZOOM else shifts[axis]
                jacobian = exposure.spread_slopes * -reach
                jacobian[index] = 1.0
                self.state.define(index, self.state.mean[index] - shifts[axis] - reach * widening, 0.0, jacobian)
                continue
            jacobian, value = exposure.spread_slopes, spread_of(exposure.pose.fov_deg)
            if axis != ZOOM:
                jacobian, value = self.state.jacobian(), exposure.angle(axis)
                jacobian[POSITION + axis], jacobian[DELAY] = 1.0, -exposure.rates[axis]
            variance = (exposure.rates[axis] * FRAME_JITTER_S) ** 2 + exposure.bends[axis] ** 2
            self.state.define(index, value + float(jacobian @ correction), variance, jacobian)
        self._anchored = True

    def _target_measurements(self, exposure: Exposure, box: Box) -> list[Measurement]:
        seen = exposure.angles_of(box.centre)
        error_px = math.hypot(0.5, 0.02 * box.length) * self._box_noise
        variances = [(error_px * exposure.pixel_deg(axis)) ** 2 for axis in (PAN, TILT)]
        if self.target and self.time_s - self.target.time_s < 1.0:
            mean = self.state.mean
            measurements = [
                self._bearing_measurement(
                    exposure, axis, TARGET + axis, seen[axis], mean[TARGET_RATE + axis], variances[axis]
                )
                for axis in (PAN, TILT)
            ]
            misses = np.array([self.state.sigmas_off(measurement) for measurement in measurements])
            self._wild_boxes = self._wild_boxes + 1 if np.abs(misses).max() > WILD_SIGMAS else 0
            if self._wild_boxes < WILD_FRAMES:
                self._adapt(misses)
                return measurements + self._size_measurements(exposure, box)
        self._start_target(exposure, seen, variances)
        return []

    def _size_measurements(self, exposure: Exposure, box: Box) -> list[Measurement]:
        """On blank sky, only the target's growth shows how far the lens has zoomed."""
        size = spread_of(exposure.pose.fov_deg) + math.log(box.length / exposure.size[0])
        if box.length < LEAST_SIZED_PX or self.camera.calibration.calibrated:
            self.state.define(TARGET_SIZE, size, 1.0)
            return []
        jacobian = -exposure.spread_slopes
        jacobian[TARGET_SIZE] = 1.0
        return [Measurement(size - self.state.mean[TARGET_SIZE], jacobian, SIZE_ERROR**2)]

    def _start_target(self, exposure: Exposure, seen: tuple[float, float], variances: list[float]) -> None:
        self.jerk, self._wild_boxes = max(self.jerk, FIRST_JERK), 0
        self.state.define(TARGET_SIZE, -5.0, 5.0**2)
        for axis in (PAN, TILT):
            jacobian = exposure.spread_slopes * (seen[axis] - exposure.angle(axis))
            jacobian[POSITION + axis] = 1.0
            jacobian[DELAY] -= exposure.rates[axis]
            self.state.define(TARGET + axis, seen[axis], variances[axis], jacobian)
            self.state.define(TARGET_RATE + axis, 0.0, 10.0**2)
            self.state.define(TARGET_TURN + axis, 0.0, 3.0**2)

    def _adapt(self, misses: np.ndarray) -> None:
        """Misses that keep to one side mean a manoeuvre. Misses that jump about mean a noisy box."""
        misses = np.clip(misses, -4.0, 4.0)
        self._mean_misses += 0.3 * (misses - self._mean_misses)
        lean = float((self._mean_misses**2).mean()) / 0.176  # 1 for white noise
        jump = float(((misses - self._last_misses) ** 2).mean()) / 2
        self._last_misses = misses
        self.jerk = clamp(self.jerk * math.exp(JERK_ADAPTS * (min(lean, 8.0) - 1)), LEAST_JERK, MOST_JERK)
        self._box_noise = clamp(self._box_noise * math.exp(0.03 * (min(jump, 5.0) - 1)), 0.4, 6.0)

    def _target_state(self, size_deg: float) -> TargetState:
        mean = self.state.mean

        def believed(first: int) -> tuple[float, float]:
            """Shrunk towards zero by its doubt, so that the noise in a hovering target's box moves nothing."""
            values = mean[first : first + 2]
            strength = float(values @ values)
            doubt = self.state.sigma(first) ** 2 + self.state.sigma(first + 1) ** 2
            pan, tilt = (values * strength / (strength + doubt + 1e-12)).tolist()
            return pan, tilt

        if self.target:
            size_deg = self.target.size_deg + 0.2 * (size_deg - self.target.size_deg)
        angles = float(mean[TARGET + PAN]), float(mean[TARGET + TILT])
        return TargetState(self.time_s, angles, believed(TARGET_RATE), believed(TARGET_TURN), size_deg)
