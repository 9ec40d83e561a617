"""One running station, as the operator sees and commands it."""

import math
import time
from pathlib import Path

from msgspec.structs import replace

from evader_gui.models.graph_history import GraphHistory
from evader_gui.models.station.alarms import Alarms
from evader_gui.models.station.cards import SightingCards
from evader_gui.models.station.condition import Headline, headline
from evader_gui.models.station.pace import LoadMonitor
from evader_gui.models.station.seat import CameraSeat, for_cards
from evader_gui.models.view_state import ViewState, next_selection, outline_near, prompt_for, selection
from workers.alerts import health
from workers.alerts.status import SiteStatus, StationStatus
from workers.capture.source import is_clip
from workers.config.sites import CameraSetup, SavedSite, sharing
from workers.control.camera_link import UNBOUNDED
from workers.model.camera import CameraCalibration
from workers.model.driver import Capabilities
from workers.model.errors import BadInput
from workers.model.frame import Frame
from workers.model.geometry import Bearing, Box, Point, Pose, Size
from workers.model.messages import operator
from workers.model.messages.control import Mode
from workers.model.messages.health import Notice, Tone
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import TrackingReport, TrackStatus
from workers.model.messages.video import FrameReady
from workers.model.overlay import Overlay, span_text, utc_text
from workers.model.secret import redact
from workers.model.stage import Message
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
        saved: SavedSite | None = None,
    ) -> None:
        self.station = Station(config_for(setup, session, resume, daily=True, alerts=saved, saved=saved))
        setups, plans = saved.beside(setup) if saved else [setup], self.station.plan.cameras
        self._seats = {each.name: CameraSeat(each, plans[each.name]) for each in setups}
        self._seat = self._seats[setup.name]  # the camera in front, which the keys act on
        self.session: Path | None = session
        self.status, self.pace = (
            SiteStatus(self.station.plan.steerable, time.monotonic()),
            LoadMonitor(time.monotonic()),
        )
        self.frame: Frame | None = None  # the one on the screen
        self.overlay = Overlay()
        self.recording_wanted = True
        self._alarms = alarms
        self._chosen: int | None = None
        self._given_up: int | None = None  # a lost track that the operator has turned away from
        self._first_frame_s = math.inf
        self.cards = SightingCards(alarms)
        self.is_file = is_clip(setup.source)

    @property
    def setup(self) -> CameraSetup:
        return self._seat.setup

    @property
    def camera(self) -> CameraCalibration | None:
        return self._seat.calibration

    @property
    def abilities(self) -> Capabilities | None:
        return self._seat.abilities

    @property
    def history(self) -> GraphHistory:
        return self._seat.history

    @property
    def focus_locked(self) -> bool:
        return self._seat.focus_locked

    @property
    def watch(self) -> StationStatus:
        return self.status.of(self.setup.name)

    @property
    def others(self) -> list[str]:
        """The site's other cameras, in turn from the one in front."""
        index = (names := list(self._seats)).index(self.setup.name)
        return names[index + 1 :] + names[:index]

    def bring_forward(self, camera: str) -> None:
        if self.mode is Mode.CALIBRATING:
            raise BadInput("Finish or stop the calibration first.")
        self._seat, self.frame, self._chosen, self._given_up = self._seats[camera], None, None, None

    def glance(self, camera: str, now_s: float) -> tuple[Frame | None, Headline]:
        status = self.status.of(camera)
        readouts = health.readouts(status, now_s, self.status.steerable[camera], self.recording_wanted)
        frame = self.station.rings[camera].get(status.newest.frame) if status.newest else None
        return frame, headline(readouts, status.control.mode if status.control else None)

    def send(self, message: Message, camera: str = "") -> None:
        """To that camera, or else to the one in front."""
        self.station.send(replace(message, camera_name=camera or self.setup.name) if self.others else message)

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
        return self._seat.rough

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
        self.status = SiteStatus(self.station.plan.steerable, time.monotonic())
        self.station.start()
        if still and any(self.status.steerable.values()):
            self.station.send(operator.Stop())

    def use(self, setup: CameraSetup) -> None:
        """For a change that needs no new station."""
        for each in sharing(setup, [seat.setup for seat in self._seats.values()]):
            if each.site != (seat := self._seats[each.name]).setup.site:
                self.send(operator.UseSite(each.site), each.name)
            seat.use(each)

    def take_new_calibration(self) -> CameraCalibration | None:
        return self._seat.take_new_calibration()

    def poll(self, now_s: float) -> bool:
        """Take in what the workers have said. True if there is a new frame to show."""
        messages = self.station.receive()
        self.status.take(messages)
        for message in messages:
            (seat := self._seats.get(message.camera_name, self._seat)).take(message)
            match message:
                case FrameReady() if seat is self._seat:
                    self.pace.count(arrived=1)
                    self._first_frame_s = min(self._first_frame_s, message.time_s)
                case TrackingReport():
                    self._see(message, seat, now_s)
                case RecordingStatus(folder=folder):
                    self.session = Path(folder) if folder else None
                case Notice() if not (self.simulated and message.text == UNBOUNDED):  # which has no cable
                    text = self.status.named(message.text, message.camera_name)
                    self.cards.announce(replace(message, text=text), now_s)
        number = self.watch.frame_due(now_s)
        if number is None or (frame := self.station.rings[self.setup.name].get(number)) is None:
            return False
        self.frame = frame
        self.pace.count(shown=1)
        if (report := self.watch.report_for(frame.number, frame.time_s)) is not None:
            for track in report.tracks:
                self.cards.photograph(frame, track)
        return True

    def _see(self, report: TrackingReport, seat: CameraSeat, now_s: float) -> None:
        north_deg, front_deg = seat.setup.site.north_deg, self.setup.site.north_deg
        turn_deg = None if north_deg is None or front_deg is None else north_deg - front_deg
        report = for_cards(report, self.watch.report, self.status.reports, turn_deg)
        self.cards.see(report, self._clock_text(report.time_s, now_s), seat.rough)
        for track in report.tracks if seat is not self._seat else ():
            unpictured = (card := self.cards.by_track.get(track.number)) and card.picture is None
            if unpictured and (frame := self.station.rings[seat.setup.name].get(report.frame)):
                self.cards.photograph(frame, track)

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
            self.setup.name: bool(self.others),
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
        return health.site_readouts(self.status, self.setup.name, now_s, self.recording_wanted)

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
        self.send(operator.HandBack(self._lost if self.selected is None else self.selected))
        self._chosen = self._given_up = None

    def click(self, point: Point, reach_px: float) -> None:
        """Follow what is there. In MANUAL, a click on nothing centres that spot instead."""
        if self.frame is None:
            return
        self._chosen = None
        if outline := outline_near(self.overlay, point, reach_px):
            if outline.status is TrackStatus.IGNORED:
                self.send(operator.Reject(outline.number, undo=True))
            self.send(operator.HandBack(outline.number))
        elif self.overlay.mode is Mode.MANUAL and self.pose:
            self.send(operator.GoTo(self.pose.bearing_of(point, self.frame.size)))
        else:
            self.send(operator.Pick(self.frame.number, point=point))

    def pick(self, box: Box) -> None:
        if self.frame:
            self._chosen = None
            self.send(operator.Pick(self.frame.number, box=box))

    def pick_centre(self) -> None:
        if self.frame:
            self._chosen = None
            self.send(operator.Pick(self.frame.number, point=Box(0, 0, *self.frame.size).centre))

    def reject(self, track: int) -> None:
        self.send(operator.Reject(track))
        self.cards.drop(track)
        self._say("Not a drone, so it is ignored. U undoes that.")

    def undo_reject(self, track: int) -> None:
        self._chosen = track
        self.send(operator.Reject(track, undo=True))
        self._say("It is no longer ignored.")

    def go_to(self, bearing: Bearing) -> None:
        self._given_up = self._lost or self._given_up
        self.send(operator.GoTo(bearing))

    def let_go(self) -> None:
        self._chosen = None
        self.send(operator.LetGo())
        self._say("Dropped. Enter or H follows it again, if it is still in view.")

    def go_home(self) -> None:
        self._chosen = None
        self.station.send(operator.GoHome())
        if self.overlay.mode is Mode.FOLLOWING:
            self._say("A watch follows the drone that is in view. D drops it.")

    def manual_left_s(self, now_s: float) -> float | None:
        """How long MANUAL lasts if nothing is pressed. None if it has no timer."""
        timeout_s = self.setup.site.manual_timeout_s
        manual = any(each.control and each.control.mode is Mode.MANUAL for each in self.status.cameras.values())
        if timeout_s is None or not self.setup.site.unattended or not manual:
            return None
        return max(0.0, self.station.commanded_s + timeout_s - now_s)

    def end_idle_manual(self, now_s: float) -> None:
        if self.manual_left_s(now_s) == 0:
            self.go_home()
            self._say("Nobody was steering, so the watch goes on.")

    def go_wide(self) -> None:
        self.send(operator.GoWide())

    def toggle_focus(self) -> None:
        if not (self.abilities and self.abilities.focus):
            raise BadInput("Evader cannot lock this camera's focus. Set it in the camera's own menu.")
        self.send(operator.LockFocus(self._seat.toggle_focus()))
        self._say("Focus locked." if self.focus_locked else "Autofocus on.")

    def mark(self, note: str = "") -> None:
        if self.session is None:
            raise BadInput("Nothing is being recorded, so there is nowhere to keep a mark.")
        self.send(operator.Mark(self.frame.number if self.frame else None, note))
        self._say("Marked.")

    def set_recording(self, on: bool) -> None:
        if on and not self.recording_wanted:
            for status in self.status.cameras.values():
                status.note_recording_asked(time.monotonic())
        self.recording_wanted = on
        self.station.send(operator.SetRecording(on))
        self._say("Recording is on. Hold R for 2 s to stop it." if on else "Recording stopped. R starts it again.")

    def _say(self, text: str) -> None:
        self._alarms.tell(Tone.INFO, text, time.monotonic())
