"""Control with nothing to steer, as for a file or a fixed camera. It keeps the mode, and says where the target is."""

from collections.abc import Sequence

from msgspec.structs import replace

from workers.control import modes
from workers.control.reporting import Reporter, loss_of, status_of
from workers.control.safety.limits import LimitReason
from workers.control.safety.video_monitor import VideoMonitor
from workers.model.geometry import Bearing
from workers.model.messages.control import CalibrationStatus, ControlStatus
from workers.model.messages.operator import Calibrate, Resume, Stop, UseSite
from workers.model.messages.tracking import TrackingReport
from workers.model.site import Site
from workers.model.stage import Message

NO_CAMERA = "There is no camera to calibrate: give its control address first."


class FixedCameraStage:
    """The camera looks where the site's watch position says. With none, no angle is known."""

    def __init__(self, site: Site, delay_s: float | None = None) -> None:
        self._state: modes.State = modes.Watching()
        self._pose, self._delay_s = site.watch, delay_s
        self._video, self._reporter = VideoMonitor(None), Reporter()
        self._direction: Bearing | None = None  # in which the target was last seen

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        outbox: list[Message] = []
        reports = []
        for message in inbox:
            match message:
                case TrackingReport() if self._video.accepts(message):
                    reports.append(message)
                    self._see(message, now_s)
                case Stop() | Resume() | ControlStatus():
                    self._apply(message, now_s)
                case UseSite(site):
                    self._pose = site.watch
                case Calibrate():
                    outbox.append(CalibrationStatus(now_s, 0.0, NO_CAMERA, finished=True))
        before = self._state
        self._apply(modes.Tick(self._video.stale(now_s)), now_s)
        outbox += loss_of(before, self._state, LimitReason.NONE, now_s)
        target = self._direction if modes.target_of(self._state) else None
        for report in self._reporter.statuses_due(self._state, reports, now_s):
            status = status_of(self._state, report, now_s)
            outbox.append(replace(status, pose=self._pose, target=target, delay_s=self._delay_s))
        return outbox

    def close(self) -> None:
        """It holds nothing."""

    def _apply(self, event: modes.Event, now_s: float) -> None:
        self._state = modes.transition(self._state, event, now_s)

    def _see(self, report: TrackingReport, now_s: float) -> None:
        self._video.see(report)
        if not self._video.stale(now_s):
            self._apply(report, now_s)
            if (target := report.target) and target.observed:
                self._direction = target.direction
