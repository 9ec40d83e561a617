"""All that control knows of its camera: what it was told, how its mount moves, and the filters that follow both."""

import math

from workers.control.estimation.delay_filter_bank import DelayFilterBank, wrapped
from workers.control.estimation.motion_log import MotionLog
from workers.control.estimation.motors import AXES, PAN, STILL, TILT, ZOOM, Commands
from workers.control.estimation.mount import Mount
from workers.control.estimation.observation import Observation
from workers.control.estimation.pointing_ekf import PointingEkf
from workers.control.estimation.process_model import POSITION, CameraModel, Triple
from workers.control.estimation.readings import JITTER, ReadingCheck
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Carrier, DriverEvent, LinkState, Reading, Sent
from workers.model.geometry import Pose, clamp

STILL_PX = 1.0
PLAIN_TURN = 0.005  # of the view
LATEST_ANSWER_S = 0.6  # the least time that the picture is given to show a command


class Estimator:
    def __init__(self, calibration: CameraCalibration, capabilities: Capabilities) -> None:
        self.commands, self.mount, self.capabilities = Commands(), Mount(), capabilities
        self.readings, self.log = ReadingCheck(), MotionLog(lambda: self.camera)
        self.refit(calibration, (0.0, 0.0, 0.0))

    @property
    def model(self) -> PointingEkf:
        return self.filters.best

    def refit(self, calibration: CameraCalibration, positions: Triple, known_place: bool = False) -> None:
        """Start afresh from this calibration, forgetting all that was learned."""
        self.camera = CameraModel(calibration, self.capabilities, self.commands, self.mount)
        self.filters = DelayFilterBank(self.camera, positions, known_place)
        self.caution_s, self.latest_answer_s = self._caution_s(), self._latest_answer_s()

    def assume_wide(self, now_s: float) -> None:
        """The zoom was not where it was thought to be, so all that was learned there is wrong too."""
        pan_deg, tilt_deg, _ = self.model.motors_at(now_s).positions
        fixed_lens = self.camera.fixed_lens
        self.refit(self.camera.calibration, (pan_deg, tilt_deg, 0.0), known_place=True)
        self.camera.set_fixed_lens(fixed_lens)

    def pose(self, time_s: float) -> Pose:
        return wrapped(self.model.pose_at(time_s))

    def fov_deg(self, time_s: float) -> float:
        return self.model.lens.fov_deg(self.model.motors_at(time_s).positions[ZOOM])

    def on_event(self, event: DriverEvent, now_s: float) -> None:
        match event:
            case Sent(time_s, drive):
                self.commands.add(time_s, drive)
            case Reading():
                self._read(event)
            case Carrier():
                self.mount.add(event)
            case LinkState(up=False):
                self.commands.add(now_s, STILL)

    def see(self, observation: Observation) -> None:
        self.filters.see(observation)
        if observation.box or not self.model.resting:
            self.caution_s = self._caution_s()
            if self.filters.calm:  # a stall looks like a long delay
                self.latest_answer_s = self._latest_answer_s()

    def turned_for(self, frame_time_s: float) -> bool:
        """Whether the camera was told to turn plainly, both before this frame's exposure and since."""
        least_deg = PLAIN_TURN * self.model.lens.fov_deg(self.model.state.mean[POSITION + ZOOM])
        return all(
            max(abs(self.log.told(axis, end_s - 0.3, end_s)) for axis in (PAN, TILT)) > least_deg
            for end_s in (frame_time_s - self.model.delay_s, frame_time_s)
        )

    def readings_deny(self, observation: Observation) -> bool:
        """Whether it shows a standstill at a time when the camera reported a move. It would drag the pose astray."""
        motion, exposed_s = observation.motion, observation.time_s - self.model.delay_s
        if motion is None or not self.mount.steady:
            return False
        edge_px = abs(motion.scale - 1) * observation.size[0] / 2
        return max(abs(motion.dx), abs(motion.dy), edge_px) < STILL_PX and any(
            (self.log.readings[axis].swing(exposed_s - 0.15, exposed_s + 0.05) or 0.0) > 5 * JITTER[axis]
            for axis in AXES
            if self.readings.believed(axis)
        )

    def _read(self, reading: Reading) -> None:
        used: list[float | None] = [None, None, None]
        for axis, value in enumerate((reading.pan_deg, reading.tilt_deg, reading.zoom)):
            if value is not None and math.isfinite(value):
                self.log.readings[axis].add(reading.time_s, value)
                self.readings.hear(axis, value)
                if self.readings.believed(axis) or not (axis in self.filters.reported or self.readings.false(axis)):
                    used[axis] = value
        self.filters.on_reading(reading.time_s, *used)

    def _latest_answer_s(self) -> float:
        return max(LATEST_ANSWER_S, self.model.delay_s + 0.2 + 1.5 * self.filters.delay_doubt_s)

    def _caution_s(self) -> tuple[float, float]:
        """An unsure model is trusted to close an error only as fast as the late picture can put it right."""
        model = self.model
        loop_s, late = model.delay_s + model.lag_s, self.filters.delay_doubt_s / 0.2
        pan_s, tilt_s = (
            loop_s * clamp(2.5 * (math.hypot(model.speed_doubt(axis, self.commands.in_force[axis]), late) - 0.15), 0, 2)
            for axis in (PAN, TILT)
        )
        return pan_s, tilt_s
