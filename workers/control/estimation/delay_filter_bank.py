"""All that control believes about its camera and the object that it points at."""

import math
from collections import deque

from workers.control.estimation.motors import PAN, TILT, ZOOM
from workers.control.estimation.mount import near
from workers.control.estimation.observation import Observation
from workers.control.estimation.pointing_ekf import PointingEkf
from workers.control.estimation.process_model import DELAY, NO_STOPS, POSITION, READING_DELAY, CameraModel, Triple
from workers.model.geometry import Pose, clamp, wrap_deg
from workers.model.messages.control import PoseForecast

RIVAL_DELAYS_S = (0.07, 0.16, 0.33, 0.42, 0.52, 0.68)
CALM, STRAINED = 0.1, 0.6
WARM_UP_S, CHALLENGE_PERIOD_S = 0.4, 2.5
BEATEN_BY = 40.0  # log-likelihood
SAME_DELAY_S = 0.02
STEEPEST_GUESS_DEG = 45.0
BLIND_LAG_S = 0.6  # with no frames, the estimate is kept this far behind the exposure of one that might still come
FORECAST_AGES_S = (-0.3, -0.2, -0.13, -0.067, -0.033, 0.0, 0.033, 0.067, 0.13, 0.2, 0.3)


class DelayFilterBank:
    """A filter finds only a delay that is near its first guess. So rivals start from several, and the best steers."""

    def __init__(self, camera: CameraModel, positions: Triple, known_place: bool = False) -> None:
        """With `known_place`, a preset's readings are counted from `positions` instead of being taken at their word."""
        self.camera = camera
        calibration = camera.calibration
        delays_s = (calibration.delay_s,) if calibration.calibrated else (calibration.delay_s, *RIVAL_DELAYS_S)
        self._rivals = [PointingEkf(camera, positions, delay_s, not calibration.calibrated) for delay_s in delays_s]
        self._challenged_s, self._calm_delay_s = -math.inf, calibration.delay_s
        self.best = self._rivals[0]
        self._known_place = known_place and not calibration.calibrated
        self._waiting: deque[tuple[float, tuple[float | None, ...]]] = deque(maxlen=200)
        self._last_pan: float | None = None
        self._stops_deg = [NO_STOPS, NO_STOPS]
        self.reported: set[int] = set()  # the axes whose readings have begun
        self.newest: dict[int, tuple[float, float]] = {}  # the time and value of the last reading of each
        for rival in self._rivals:
            rival.state.add_variance(POSITION + ZOOM, 0.05**2)

    @property
    def delay_doubt_s(self) -> float:
        weights = [math.exp(min(0.0, rival.score - self.best.score) / 4) for rival in self._rivals]
        squares = [(rival.delay_s - self.best.delay_s) ** 2 + rival.state.sigma(DELAY) ** 2 for rival in self._rivals]
        return math.sqrt(sum(weight * square for weight, square in zip(weights, squares, strict=True)) / sum(weights))

    @property
    def calm(self) -> bool:
        return self.best.strain < CALM and not any(self.camera.stuck)

    def drop_target(self) -> None:
        for rival in self._rivals:
            rival.drop_target()

    def unlearn_speeds(self, axis: int) -> None:
        for rival in self._rivals:
            rival.unlearn_speeds(axis)

    def start_afresh(self) -> None:
        """Keep the pose, and the delay from before the trouble: a stall looks like a long one. Forget all else."""
        self.best = self._heir(self._calm_delay_s)
        self._rivals = [self.best]

    def see(self, observation: Observation) -> None:
        for rival in self._rivals:
            rival.see(observation)
        self._read_waiting()
        since_s = observation.time_s - self._challenged_s
        if since_s > CHALLENGE_PERIOD_S and self.calm:
            self._calm_delay_s += 0.02 * (self.best.delay_s - self._calm_delay_s)
        if self.best.strain > STRAINED and since_s > CHALLENGE_PERIOD_S and not any(self.camera.stuck):
            self._challenge(observation.time_s)
        elif since_s < WARM_UP_S:
            for rival in self._rivals:
                rival.draw_level_with(self.best)
        elif len(self._rivals) > 1:
            self._judge_rivals()

    def keep_up(self, now_s: float) -> None:
        """Move on without frames."""
        if now_s - self.best.delay_s - self.best.time_s > BLIND_LAG_S + 0.1:
            for rival in self._rivals:
                rival.advance(now_s - rival.delay_s - BLIND_LAG_S)
            self._read_waiting()

    def forget_readings(self, axis: int) -> None:
        self.reported.discard(axis)
        self.newest.pop(axis, None)
        self._waiting.clear()
        if axis != ZOOM:
            self._stops_deg[axis] = NO_STOPS
            self._place_stops()

    def on_reading(self, time_s: float, pan: float | None, tilt: float | None, zoom: float | None) -> None:
        if pan is not None:
            pan = self._last_pan = self._unwrapped(pan)
        values = pan, tilt, None if zoom is None else clamp(zoom, 0.0, 1.0)
        for axis, value in enumerate(values):
            if value is not None:
                if axis not in self.reported:
                    self._begin_readings(axis, value, time_s)
                self.newest[axis] = time_s, value
        self._waiting.append((time_s, values))

    def forecast(self, frame_time_s: float) -> PoseForecast:
        best = self.best
        steady = self.camera.commands.still_since(best.time_s - 1.0) and not self.camera.mount.moves
        times_s = (frame_time_s,) if steady else tuple(frame_time_s + age_s for age_s in FORECAST_AGES_S)
        return PoseForecast(times_s, tuple(wrapped(best.pose_at(time_s - best.delay_s)) for time_s in times_s))

    def _unwrapped(self, pan: float) -> float:
        """Pan readings jump by a whole turn at the seam: of 360 reported degrees, or of 360 true ones."""
        if self._last_pan is None:
            return pan
        turns = 360.0, 360.0 / abs(self.camera.calibration.pan.reading_scale)
        change = pan - self._last_pan
        return self._last_pan + min((math.remainder(change, turn) for turn in turns), key=abs)

    def _begin_readings(self, axis: int, reading: float, time_s: float) -> None:
        self.reported.add(axis)
        reckoned = float(self.best.positions_at(time_s)[axis])
        position = reading
        if axis != ZOOM:
            spec = (self.camera.calibration.pan, self.camera.calibration.tilt)[axis]
            low, high = spec.limits_deg or NO_STOPS
            position = reckoned if self._known_place else reading * spec.reading_scale
            if axis == PAN:
                position = near(position, (low + high) / 2 if spec.limits_deg else 0.0)
            if low - 2 <= position <= high + 2:
                self._stops_deg[axis] = low, high
            if axis == TILT and (
                (self.camera.calibration.degrees_guessed and not self._known_place) or abs(position) > 90
            ):
                # Its degrees may be several to a true one, and a tilt wrongly thought steep makes pan far too eager.
                position = clamp(position, -STEEPEST_GUESS_DEG, STEEPEST_GUESS_DEG)
        for rival in self._rivals:
            rival.align(axis, time_s, position, reading)
        self._place_stops()

    def _place_stops(self) -> None:
        """A calibration's end stops mean something only while its readings do."""
        for axis, spec in ((PAN, self.camera.calibration.pan), (TILT, self.camera.calibration.tilt)):
            gain = self.best.reading_gain(axis)
            trusted = not gain or abs(gain * spec.reading_scale - 1) < 0.3
            self.camera.set_stops(axis, self._stops_deg[axis] if trusted else NO_STOPS)

    def _read_waiting(self) -> None:
        while self._waiting and self._waiting[0][0] - self.best.state.mean[READING_DELAY] <= self.best.time_s:
            time_s, values = self._waiting.popleft()
            for rival in self._rivals:
                rival.read(time_s, values)
            self._place_stops()

    def _challenge(self, time_s: float) -> None:
        """The best explains too little: it has learned wrongly, or the delay has changed. New rivals start afresh."""
        self._challenged_s, self._rivals = time_s, [self.best]
        self._rivals += [self._heir(delay_s) for delay_s in (self.camera.calibration.delay_s, *RIVAL_DELAYS_S)]

    def _heir(self, delay_s: float) -> PointingEkf:
        heir = PointingEkf(self.camera, (0.0, 0.0, 0.0), delay_s, delay_guessed=True)
        heir.inherit(self.best)
        return heir

    def _judge_rivals(self) -> None:
        leader = max(self._rivals, key=lambda rival: rival.score)
        if leader.score > self.best.score + 3:
            self.best = leader
        self._rivals = [rival for rival in self._rivals if rival is self.best or self._still_a_rival(rival)]

    def _still_a_rival(self, rival: PointingEkf) -> bool:
        best = self.best
        best_is_sure = best.state.sigma(DELAY) < SAME_DELAY_S / 2 and best.strain < CALM
        needless = best_is_sure and abs(rival.delay_s - best.delay_s) < SAME_DELAY_S
        return rival.score > best.score - BEATEN_BY and not needless


def wrapped(pose: Pose) -> Pose:
    return Pose(wrap_deg(pose.pan_deg), pose.tilt_deg, pose.fov_deg, pose.roll_deg)
