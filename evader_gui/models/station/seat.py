"""What the window keeps for each of a site's cameras."""

from collections.abc import Collection

from msgspec.structs import replace

from evader_gui.models.graph_history import GraphHistory
from workers.config.sites import CameraSetup
from workers.control.drivers.registry import check_address
from workers.model.camera import CameraCalibration
from workers.model.messages.control import CalibrationStatus, ControlStatus
from workers.model.messages.operator import UseSite
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.model.stage import Message
from workers.runtime.station_config import StationConfig


class CameraSeat:
    def __init__(self, setup: CameraSetup, plan: StationConfig) -> None:
        self.setup, self.calibration = setup, plan.camera
        self.abilities = check_address(plan.ptz).capabilities if plan.ptz else None
        self.history = GraphHistory()
        self.focus_locked = False
        self._unsaved: CameraCalibration | None = None

    @property
    def rough(self) -> bool:
        """Without a calibration, angles may be far out."""
        return not (self.calibration and self.calibration.calibrated)

    def take(self, message: Message) -> None:
        match message:
            case ControlStatus():
                self.history.add(message)
            case UseSite(site):
                self.setup = replace(self.setup, site=site)
            case CalibrationStatus(calibration=CameraCalibration() as calibration):
                self.calibration = self._unsaved = calibration

    def use(self, setup: CameraSetup) -> None:
        self.setup = setup

    def toggle_focus(self) -> bool:
        self.focus_locked = not self.focus_locked
        return self.focus_locked

    def take_new_calibration(self) -> CameraCalibration | None:
        calibration, self._unsaved = self._unsaved, None
        return calibration


def for_cards(
    report: TrackingReport, front: TrackingReport | None, newest: Collection[TrackingReport], turn_deg: float | None
) -> TrackingReport:
    """What one camera may say of the site's drones. `turn_deg` is from its own zero to that of the camera in front."""
    drones = {track.number for each in newest for track in each.tracks if track.status is TrackStatus.CONFIRMED}
    tracks = [track for track in report.tracks if track.status is TrackStatus.CONFIRMED or track.number not in drones]
    if front and front.camera_name == report.camera_name:
        return replace(report, tracks=tuple(tracks))
    seen = front.tracks if front and report.time_s - front.time_s < 1.0 else ()
    held = {track.number for track in seen if track.status is TrackStatus.CONFIRMED and track.observed}
    turned = tuple(_turned(track, turn_deg) for track in tracks if track.number not in held)
    return replace(report, tracks=turned, followed=front.followed if front else None)


def _turned(track: Track, by_deg: float | None) -> Track:
    if track.direction is None or by_deg is None:
        return replace(track, direction=None)
    return replace(track, direction=replace(track.direction, pan_deg=track.direction.pan_deg + by_deg))
