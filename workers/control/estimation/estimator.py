"""All that control knows of its camera: what it was told, how its mount moves, and the filters that follow both."""

import math

from workers.control.estimation.delay_filter_bank import DelayFilterBank, wrapped
from workers.control.estimation.motors import PAN, STILL, TILT, ZOOM, Commands
from workers.control.estimation.mount import Mount
from workers.control.estimation.observation import Observation
from workers.control.estimation.pointing_ekf import PointingEkf
from workers.control.estimation.process_model import CameraModel, Triple
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities, Carrier, DriverEvent, LinkState, Reading, Sent
from workers.model.geometry import Pose, clamp


class Estimator:
    def __init__(self, calibration: CameraCalibration, capabilities: Capabilities) -> None:
        self.commands, self.mount, self.capabilities = Commands(), Mount(), capabilities
        self.refit(calibration, (0.0, 0.0, 0.0))

    @property
    def model(self) -> PointingEkf:
        return self.filters.best

    def refit(self, calibration: CameraCalibration, positions: Triple, known_place: bool = False) -> None:
        """Start afresh from this calibration, forgetting all that was learned."""
        self.camera = CameraModel(calibration, self.capabilities, self.commands, self.mount)
        self.filters = DelayFilterBank(self.camera, positions, known_place)
        self.caution_s = self._caution_s()

    def pose(self, time_s: float) -> Pose:
        return wrapped(self.model.pose_at(time_s))

    def fov_deg(self, time_s: float) -> float:
        return self.model.lens.fov_deg(self.model.motors_at(time_s).positions[ZOOM])

    def on_event(self, event: DriverEvent, now_s: float) -> None:
        match event:
            case Sent(time_s, drive):
                self.commands.add(time_s, drive)
            case Reading():
                self.filters.on_reading(event)
            case Carrier():
                self.mount.add(event)
            case LinkState(up=False):
                self.commands.add(now_s, STILL)

    def see(self, observation: Observation) -> None:
        self.filters.see(observation)
        if observation.box or not self.model.resting:
            self.caution_s = self._caution_s()

    def turned_for(self, frame_time_s: float) -> bool:
        """Whether the camera was told to turn for a good part of the moments before this frame's exposure."""
        exposed_s = frame_time_s - self.model.delay_s
        spans = self.commands.spans(exposed_s - 0.4, exposed_s)
        return sum(length_s for length_s, (pan, tilt, _) in spans if pan or tilt) > 0.12

    def _caution_s(self) -> tuple[float, float]:
        """An unsure model is trusted to close an error only as fast as the late picture can put it right."""
        model = self.model
        loop_s, late = model.delay_s + model.lag_s, self.filters.delay_doubt_s / 0.2
        pan_s, tilt_s = (
            loop_s * clamp(2.5 * (math.hypot(model.speed_doubt(axis, self.commands.in_force[axis]), late) - 0.15), 0, 2)
            for axis in (PAN, TILT)
        )
        return pan_s, tilt_s
