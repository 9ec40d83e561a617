"""One running station, as the operator sees and commands it."""

import math
import time
from pathlib import Path

from msgspec.structs import replace

from evader_gui.models.graph_history import GraphHistory
from evader_gui.models.station.alarms import Alarms
from evader_gui.models.station.cards import SightingCards
from evader_gui.models.station.pace import LoadMonitor
from evader_gui.models.view_state import ViewState, next_selection, outline_near, prompt_for, selection
from workers.alerts import health
from workers.alerts.status import StationStatus
from workers.capture.source import is_clip
from workers.config.sites import AlertOptions, CameraSetup
from workers.control.camera_link import UNBOUNDED
from workers.control.drivers.registry import check_address
from workers.model.camera import CameraCalibration
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.geometry import Bearing, Box, Point, Pose, Size
from workers.model.messages import operator
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady
from workers.model.overlay import Overlay, span_text, utc_text
from workers.model.secret import redact
from workers.runtime.sources import is_simulated
from workers.runtime.station import Station
from workers.runtime.station_config import config_for

WORTH_A_SEARCH_S = 60.0  # a drone that was lost longer ago could be anywhere


class StationClient:
    """Raises BadInput, with nothing started, for a set-up that can never work."""

    def __init__(
        self,
        setup: CameraSetup,
        session: Path,
        alarms: Alarms,
        resume: bool = False,
        alerts: AlertOptions | None = None,
    ) -> None:
        self.station = Station(config_for(setup, session, resume, daily=True, alerts=alerts))
        self.setup, self.camera = setup, self.station.plan.camera
        self.session: Path | None = session
        self.watch, self.pace = StationStatus(time.monotonic()), LoadMonitor(time.monotonic())
        self.history = GraphHistory()
        self.abilities = check_address(ptz).capabilities if (ptz := self.station.plan.ptz) else None
        self.frame: Frame | None = None  # the one on the screen
        self.overlay = Overlay()
        self.recording_wanted = True
        self.focus_locked = False
        self._new_calibration: CameraCalibration | None = None  # from calibration, until it is saved
        self._alarms = alarms
        self._chosen: int | None = None
        self._given_up: int | None = None  # a lost track that the operator has turned away from
        self._first_frame_s = math.inf
        self.cards = SightingCards(alarms)
        self.is_file = is_clip(setup.source)

    @property
    def simulated(self) -> bool:
        return is_simulated(self.setup.source)

    @property
    def steerable(self) -> bool:
        return self.abilities is not None

    @property
    def pose(self) -> Pose | None:
        return self.watch.control.pose if self.watch.control and self.steerable else None

    @property
    def rough(self) -> bool:
        """Without a calibration, angles may be far out."""
        return not (self.camera and self.camera.calibrated)

    @property
    def mode(self) -> Mode | None:
        return self.watch.control.mode if self.watch.control else None

    @property
    def selected(self) -> int | None:
        return selection(self.overlay, self._chosen)

    @property
    def played_s(self) -> float:
        """From the first frame to the one on the screen."""
        return max(0.0, self.frame.time_s - self._first_frame_s) if self.frame else 0.0

    @property
    def prompt(self) -> str:
        manual_zoom = bool(self.watch.control and self.watch.control.manual_zoom)
        return prompt_for(self.overlay, self.selected, manual_zoom, self._lost is not None)

    @property
    def _lost(self) -> int | None:
        """The track that handing back would search for."""
        status, age_s = self.watch.control, self.overlay.target_age_s
        recent = status and status.followed != self._given_up and age_s is not None and age_s < WORTH_A_SEARCH_S
        return status.followed if status and recent else None

    def start(self, still: bool) -> None:
        self.watch = StationStatus(time.monotonic())
        self.station.start()
        if still and self.steerable:
            self.station.send(operator.Stop())

    def use(self, setup: CameraSetup) -> None:
        """For a change that needs no new station."""
        if setup.site != self.setup.site:
            self.station.send(operator.UseSite(setup.site))
        self.setup = setup

    def take_new_calibration(self) -> CameraCalibration | None:
        calibration, self._new_calibration = self._new_calibration, None
        return calibration

    def poll(self, now_s: float) -> bool:
        """Take in what the workers have said. True if there is a new frame to show."""
        messages = self.station.receive()
        self.watch.take(messages)
        for message in messages:
            match message:
                case FrameReady():
                    self.pace.count(arrived=1)
                    self._first_frame_s = min(self._first_frame_s, message.time_s)
                case TrackingReport():
                    self.cards.see(message, self._clock_text(message.time_s, now_s), self.rough)
                case ControlStatus():
                    self.history.add(message)
                case RecordingStatus(folder=folder):
                    self.session = Path(folder) if folder else None
                case operator.UseSite(site):
                    self.setup = replace(self.setup, site=site)
                case Notice() if not (self.simulated and message.text == UNBOUNDED):  # which has no cable
                    self.cards.announce(message, now_s)
                case CalibrationStatus(calibration=CameraCalibration() as calibration):
                    self.camera = self._new_calibration = calibration
        number = self.watch.frame_due(now_s)
        if number is None or (frame := self.station.frames.get(number)) is None:
            return False
        self.frame = frame
        self.pace.count(shown=1)
        if (report := self.watch.report_for(frame.number, frame.time_s)) is not None:
            for track in report.tracks:
                self.cards.photograph(frame, track)
        return True

    def _clock_text(self, time_s: float, now_s: float) -> str:
        if self.is_file:
            return f"{span_text(time_s - self._first_frame_s)} in the file"
        return utc_text(time.time() + time_s - now_s, "seconds").partition(" ")[2]

    @property
    def sighting_numbers(self) -> dict[int, int]:
        """By track."""
        return dict(self.watch.recording.sightings) if self.watch.recording else {}

    def scene(self, now_s: float) -> ViewState:
        report = self.watch.report_for(self.frame.number, self.frame.time_s) if self.frame else None
        status, site = self.watch.control, self.setup.site
        utc_s = None if self.is_file else time.time()
        self.overlay = Overlay.of(report, status, site, utc_s, self.sighting_numbers, self.rough)
        left_s = self.manual_left_s(now_s)
        badges = {
            "SIMULATED": self.simulated,
            f"Back to the watch in {span_text(math.ceil(left_s or 0))}": left_s is not None,
        }
        return ViewState(
            frame=self.frame,
            overlay=self.overlay,
            pose=self.pose,
            ignored=site.ignored,
            selected=self.selected,
            badges=tuple(text for text, holds in badges.items() if holds),
            prompt=self.prompt,
            notice=self._notice(now_s),
        )

    def _notice(self, now_s: float) -> tuple[str, ...]:
        why, age_s = self.watch.video.text if self.watch.video else "", self.watch.picture_age_s(now_s)
        if self.watch.ended:
            return "End of the video", why
        if age_s is None:
            return "Waiting for video", redact(self.setup.source), why
        return () if self.watch.flowing(now_s) else (f"No video for {math.ceil(age_s)} s", why)

    def readouts(self, now_s: float) -> dict[str, health.Readout]:
        return health.readouts(self.watch, now_s, self.steerable, self.recording_wanted)

    def need_camera(self) -> None:
        if not self.steerable:
            raise BadInput("That needs a camera that Evader can steer. Give its control address in Set up (F3).")

    def known_pose(self) -> Pose:
        self.need_camera()
        if self.pose is None:
            raise BadInput("It is not known yet where the camera points.")
        return self.pose

    def picture_size(self) -> Size:
        if self.frame is None:
            raise BadInput("There is no picture yet.")
        return self.frame.size

    def select_next(self) -> None:
        self._chosen = next_selection(self.overlay, self.selected)

    def follow(self) -> None:
        self.station.send(operator.HandBack(self._lost if self.selected is None else self.selected))
        self._chosen = self._given_up = None

    def click(self, point: Point, reach_px: float) -> None:
        """Follow what is there. In MANUAL, a click on nothing centres that spot instead."""
        if self.frame is None:
            return
        self._chosen = None
        if outline := outline_near(self.overlay, point, reach_px):
            if outline.status is TrackStatus.IGNORED:
                self.station.send(operator.Reject(outline.number, undo=True))
            self.station.send(operator.HandBack(outline.number))
        elif self.overlay.mode is Mode.MANUAL and self.pose:
            self.station.send(operator.GoTo(self.pose.bearing_of(point, self.frame.size)))
        else:
            self.station.send(operator.Pick(self.frame.number, point=point))

    def pick(self, box: Box) -> None:
        if self.frame:
            self._chosen = None
            self.station.send(operator.Pick(self.frame.number, box=box))

    def pick_centre(self) -> None:
        if self.frame:
            self._chosen = None
            self.station.send(operator.Pick(self.frame.number, point=Box(0, 0, *self.frame.size).centre))

    def reject(self, track: int) -> None:
        self.station.send(operator.Reject(track))
        self.cards.drop(track)
        self._say("Not a drone, so it is ignored. U undoes that.")

    def undo_reject(self, track: int) -> None:
        self._chosen = track
        self.station.send(operator.Reject(track, undo=True))
        self._say("It is no longer ignored.")

    def go_to(self, bearing: Bearing) -> None:
        self._given_up = self._lost or self._given_up
        self.station.send(operator.GoTo(bearing))

    def let_go(self) -> None:
        self._chosen = None
        self.station.send(operator.LetGo())
        self._say("Dropped. Enter or H follows it again, if it is still in view.")

    def go_home(self) -> None:
        self._chosen = None
        self.station.send(operator.GoHome())
        if self.overlay.mode is Mode.FOLLOWING:
            self._say("A watch follows the drone that is in view. D drops it.")

    def manual_left_s(self, now_s: float) -> float | None:
        """How long MANUAL lasts if nothing is pressed. None if it has no timer."""
        timeout_s, status = self.setup.site.manual_timeout_s, self.watch.control
        if timeout_s is None or not self.setup.site.unattended or status is None or status.mode is not Mode.MANUAL:
            return None
        return max(0.0, self.station.commanded_s + timeout_s - now_s)

    def end_idle_manual(self, now_s: float) -> None:
        if self.manual_left_s(now_s) == 0:
            self.go_home()
            self._say("Nobody was steering, so the watch goes on.")

    def go_wide(self) -> None:
        self.station.send(operator.GoWide())

    def toggle_focus(self) -> None:
        if not (self.abilities and self.abilities.focus):
            raise BadInput("Evader cannot lock this camera's focus. Set it in the camera's own menu.")
        self.focus_locked = not self.focus_locked
        self.station.send(operator.LockFocus(self.focus_locked))
        self._say("Focus locked." if self.focus_locked else "Autofocus on.")

    def mark(self, note: str = "") -> None:
        if self.session is None:
            raise BadInput("Nothing is being recorded, so there is nowhere to keep a mark.")
        self.station.send(operator.Mark(self.frame.number if self.frame else None, note))
        self._say("Marked.")

    def set_recording(self, on: bool) -> None:
        if on and not self.recording_wanted:
            self.watch.note_recording_asked(time.monotonic())
        self.recording_wanted = on
        self.station.send(operator.SetRecording(on))
        self._say("Recording is on. Hold R for 2 s to stop it." if on else "Recording stopped. R starts it again.")

    def _say(self, text: str) -> None:
        self._alarms.tell(Tone.INFO, text, time.monotonic())
