"""Which station and which replay are open, and what is remembered of them."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from evader_gui.models.input.actions import Screen
from evader_gui.models.playback.file_player import FilePlayer
from evader_gui.models.playback.replay import Replay
from evader_gui.models.question import Question
from evader_gui.models.station import unfinished
from evader_gui.models.station.alarms import Alarms
from evader_gui.models.station.cards import SightingCard
from evader_gui.models.station.client import StationClient
from evader_gui.models.station.condition import lasting_faults
from evader_gui.models.undo import OFFERED_S, UndoStack
from evader_gui.models.view_state import ViewState
from workers.alerts import health
from workers.capture.source import check_source, is_file
from workers.config.calibrations import save_calibration
from workers.config.folders import new_name
from workers.config.launch_options import PRACTICE, LaunchOptions
from workers.config.settings import Settings, load_settings, save_settings
from workers.config.sites import CameraSetup
from workers.model.camera import CameraCalibration
from workers.model.errors import BadInput
from workers.model.messages import operator
from workers.model.messages.control import Mode
from workers.model.messages.health import Tone
from workers.model.messages.situation import Situation
from workers.model.secret import mask
from workers.model.site import Site
from workers.recording.read.timeline import Span
from workers.recording.reader import Session, is_session

LEAD_IN_S = 1.0  # a replay begins this long before what was chosen
NO_SOURCE = ViewState(notice=("No camera", "Press F3 to set one up, or drop a video or a session here."))


class AppState:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.alarms = Alarms()
        self.live: StationClient | None = None
        self.replay: Replay | None = None
        self.file: FilePlayer | None = None  # also `replay`, except while it keeps pace with the search
        self.question: Question | None = None
        self.undo = UndoStack()
        self.first_start = False  # the simulator runs only because there is nothing else to show
        self.readouts: dict[str, health.Readout] = {}
        self.unfinished: unfinished.UnfinishedRun | None = None
        self.tripod_in_doubt = False
        self._noted: Path | None = None  # the session that a crash would leave to be carried on
        self._battery: health.Battery | None = None

    @property
    def screen(self) -> Screen:
        return Screen.REPLAY if self.replay else Screen.FILE if self.live and self.live.is_file else Screen.LIVE

    @property
    def camera(self) -> StationClient | None:
        """The station, unless it is playing a file."""
        return self.live if self.live and not self.live.is_file else None

    @property
    def card(self) -> SightingCard | None:
        return self.live.cards.shown if self.live else None

    @property
    def is_watching(self) -> bool:
        """Not while a camera that was only just typed in has yet to answer."""
        live = self.camera
        return bool(live and not self.first_start and (live.watch.newest or live.setup.site.name))

    def confirm(self, deed: str, button: str, act: Callable[[], object]) -> None:
        """Do something that would end the watch: at once if there is none, else only after a question."""
        if self.is_watching:
            text = f"{deed} ends the watch and its recording."
            self.ask(Question(text, {"Keep watching": None, button: act}))
        else:
            act()

    def ask(self, question: Question) -> None:
        self.question = question

    def dismiss_question(self) -> None:
        self.question = None

    def answer(self, button: str) -> None:
        question, self.question = self.question, None
        if question and (act := question.answers[button]):
            act()

    def player(self) -> Replay:
        """Hold a file at the frame on the screen, if it was keeping pace with the search."""
        if self.replay is None:
            if self.file is None or self.live is None:
                raise BadInput("The player starts once the first frames are on disk.")
            self.file.player.play_from(self.file.whole.start_s + self.live.played_s)
            self.replay = self.file
        return self.replay

    def scene(self, now_s: float) -> ViewState:
        return self.replay.scene() if self.replay else self.live.scene(now_s) if self.live else NO_SOURCE

    def running(self) -> StationClient:
        if self.live is None:
            raise BadInput("No camera is open. Press F3 to choose one.")
        return self.live

    def say(self, text: str) -> None:
        self.alarms.tell(Tone.INFO, text, time.monotonic())

    def warn(self, text: str) -> None:
        self.alarms.tell(Tone.FAULT, text, time.monotonic())

    def begin(self, options: LaunchOptions) -> None:
        """A saved site moves nothing until it is asked to, unless it is unattended."""
        self.settings, self.unfinished = load_settings(), unfinished.take_unfinished()
        setup = options.for_window(self.settings)
        self.open(setup, still=bool(setup.site.name) and not setup.site.unattended)
        self.first_start = setup == PRACTICE and options == LaunchOptions() and not self.unfinished
        if setup.site.unattended:
            self.decline_carry_on()
            self.running().go_home()

    def open(self, setup: CameraSetup, still: bool = False, carry_on: Path | None = None) -> None:
        """With `still`, the camera moves only once it is asked to. A bad set-up leaves the open station running."""
        setup = replace(setup, site=replace(setup.site, clock_checked=bool(carry_on) and setup.site.clock_checked))
        if is_file(setup.source):  # a saved site may be opened from any folder
            setup = replace(setup, source=str(Path(setup.source).expanduser().absolute()))
        session = carry_on or new_name(self.settings.sessions_folder)
        live = StationClient(
            setup, session, self.alarms, carry_on is not None, self.settings.site(setup.site.name or None)
        )
        self.close()
        self.live, self.replay, self.first_start = live, None, False
        self.tripod_in_doubt = carry_on is None and setup.site.depends_on_mount and not setup.site.unattended
        live.start(still)
        self._note_run()

    def open_path(self, path: Path) -> None:
        """A session, by its folder or any file at its top, or else a video file."""
        if path.is_dir() or is_session(path.parent):
            self.review(path if path.is_dir() else path.parent)
        else:
            site = self.live.setup.site if self.live else Site()
            setup = CameraSetup(str(path.absolute()), site=Site(profile=site.profile, model=site.model))
            check_source(setup.source)
            self.confirm(f"Opening {path.name}", "Open the file", partial(self.open, setup))

    def carry_on(self) -> None:
        """Go back to the session that was cut short. Its passwords come from whichever site has its addresses."""
        if run := self.unfinished:
            wanted = mask(run.setup.source), run.setup.ptz and mask(run.setup.ptz)
            known = [*([self.live.setup] if self.live else []), *self.settings.setups]
            whole = next(
                (each for each in known if (mask(each.source), each.ptz and mask(each.ptz)) == wanted), run.setup
            )
            self.open(replace(run.setup, source=whole.source, ptz=whole.ptz), carry_on=Path(run.session))
            self.unfinished = None

    def decline_carry_on(self) -> None:
        self.unfinished = None

    def settle_tripod(self, moved: bool = False) -> None:
        self.tripod_in_doubt = False
        if moved:
            self.use_site(self.running().setup.site.after_moving())
            self.say("North, the watch position, limits and ignored areas are cleared. U undoes that.")
        if self.live and self.live.watch.mount_fault:
            self.live.send(operator.TrustMount())

    @property
    def other_cameras(self) -> list[str]:
        return self.replay.others if self.replay else self.live.others if self.live else []

    @property
    def situation(self) -> Situation | None:
        return self.replay.situation if self.replay else self.live.watch.situation if self.live else None

    @property
    def sighting_numbers(self) -> dict[int, int]:
        if self.replay:
            return self.replay.session.timeline.sighting_numbers(self.replay.player.position_s)
        return self.live.sighting_numbers if self.live else {}

    def bring_forward(self, camera: str | None) -> None:
        if not self.other_cameras:
            raise BadInput("There is only one camera.")
        if self.replay:
            self.replay = self.replay.seen_by(camera or self.other_cameras[0])
        else:
            self.running().bring_forward(camera or self.other_cameras[0])
            self.undo = UndoStack()  # or one camera's angles could be given to another

    def end_review(self) -> None:
        self.replay = self.file if self.live and self.live.watch.ended else None

    def review(self, folder: Path, from_s: float | None = None, span: Span | None = None) -> None:
        replay = Replay(Session(folder), span)
        replay.player.play()
        if from_s is not None:
            replay.player.seek(from_s)
        self.replay = replay
        if damage := replay.session.damage:
            self.say(f"This session is damaged. {' '.join(damage)}")

    def close(self) -> None:
        if self.file:
            self.file.close()
        self.file, self.question = None, None
        self.alarms.clear()
        if self.live:
            self.live.station.close()
            self.live, self.readouts, self.undo = None, {}, UndoStack()
            unfinished.forget_run()

    def change_settings(self, change: Callable[[Settings], Settings]) -> None:
        """The file is read again first, so that edits made to it meanwhile are kept, and a broken one is left alone."""
        self.settings = change(self.settings)
        save_settings(stored := change(load_settings()))
        self.settings = stored

    def toggle_plan(self) -> None:
        if self.situation is None:
            raise BadInput("The plan needs the camera's north, position and height. Give them in Set up (F3), North.")
        plan = not (self.settings.plan and self.settings.graphs)
        self.change_settings(partial(replace, plan=plan, graphs=True))

    def record_into(self, folder: Path) -> None:
        self.change_settings(lambda settings: replace(settings, sessions=str(folder.absolute())))
        self.say(f"The next session goes into {folder}. Connect, in Set up (F3), starts one.")

    def use_site(self, site: Site) -> None:
        if site != (before := self.running().setup.site):
            self.undo.add(partial(self._restore_site, before), time.monotonic(), OFFERED_S)
        self._keep(replace(self.running().setup, site=site))

    def change_unattended(self, **changes: Any) -> None:
        """Most of these choose the station's processes, so it starts again, and watches if it was doing so."""
        live, name = self.running(), self.running().setup.site.name
        if not name:
            raise BadInput("Name and save the site first, under Site.")
        before = {key: getattr(self.settings.named_site(name), key) for key in changes}
        self.change_settings(lambda settings: settings.with_site(replace(settings.named_site(name), **changes)))
        site = replace(live.setup.site, **{key: changes[key] for key in changes if key in Site.__struct_fields__})
        if changes.keys() <= {"keep_days", "manual_timeout_s"}:
            self.use_site(site)
            return
        manual, doubt = live.mode in (None, Mode.MANUAL), self.tripod_in_doubt
        self.open(replace(live.setup, site=site), still=manual)
        self.tripod_in_doubt = doubt
        self.undo.add(partial(self.change_unattended, **before), time.monotonic(), OFFERED_S)
        if not manual:
            self.running().go_home()

    def _restore_site(self, site: Site) -> None:
        self.use_site(replace(site, name=self.running().setup.site.name))
        self.say("The last change to the site is undone. U makes it again.")

    def reject(self, track: int | None) -> None:
        if track is None:
            raise BadInput("Nothing is selected. Tab selects an object.")
        self.running().reject(track)
        self.undo.add(partial(self.running().undo_reject, track), time.monotonic())

    def save_site(self, name: str) -> None:
        site, name = self.running().setup.site, name.strip()
        if not name:
            raise BadInput("Give the site a name first.")
        if name != site.name and self.settings.site(name):
            raise BadInput(f"Another site is called {name}. Choose a different name.")
        self._keep(replace(self.running().setup, site=replace(site, name=name)))

    def _keep(self, setup: CameraSetup) -> None:
        self.running().use(setup)
        self._note_run()
        self.remember_site()

    def remember_site(self) -> None:
        """A site that has a name is saved with every change."""
        if (setup := self.running().setup).site.name:
            self.change_settings(lambda settings: settings.with_setup(setup))

    def _note_run(self) -> None:
        self._noted = self.live.session if self.live else None
        if self.live and self.live.session and not self.live.is_file:
            unfinished.note_run(self.live.session, self.live.setup)

    def check(self, battery: health.Battery | None, now_s: float) -> None:
        """Bring the readouts and the alarms up to date."""
        self.readouts = (self.live.readouts(now_s) if self.live else {}) | {"power": health.power(battery)}
        if self.live and self.live.session != self._noted:
            self._note_run()
        faults, before = lasting_faults(self.readouts), self.alarms.faults.get("power")
        if self.readouts["power"].stage == "last" and faults["power"] != before and self.live:
            self.live.station.send(operator.Mark(None, "The battery is nearly empty."))  # a mark flushes the session
        self.alarms.set_faults(faults, now_s)
        if battery and self._battery and self._battery.plugged and not battery.plugged:
            self.warn("Mains power lost: running on the battery.")
        self._battery = battery
        if self.live:
            self.live.pace.judge(now_s)
            self.live.end_idle_manual(now_s)
            self.live.cards.keep_up(
                self.live.sighting_numbers, self.live.watch.situation, self.live.setup.site.north_deg, now_s
            )
            if self.live.is_file:
                self._tend_file(self.live, now_s)
            if calibration := self.live.take_new_calibration():
                self._keep_calibration(self.live, calibration)

    def _tend_file(self, live: StationClient, now_s: float) -> None:
        status = live.watch.recording
        # A short file can be over before any status has told of a write.
        stored = status and (status.last_write_s or (live.watch.ended and live.watch.newest and not status.text))
        if self.file is None and live.session and stored:
            with suppress(BadInput):  # the recorder says what is wrong with its disk
                self.file = FilePlayer(live.session, Path(live.setup.source))
        if self.file is None:
            return
        self.file.catch_up(live.watch.ended, now_s)
        if live.watch.ended:
            live.cards.clear()
        if self.replay is None and live.watch.ended:
            self.replay = self.file
            self.file.player.pause()
            self.file.player.scrub(self.file.whole.end_s)
        elif self.replay is None:
            self.file.player.keep_pace(self.file.whole.start_s + live.played_s)

    def _keep_calibration(self, live: StationClient, calibration: CameraCalibration) -> None:
        try:
            self._keep(replace(live.setup, calibration=str(save_calibration(calibration))))
        except BadInput as problem:
            self.warn(f"The calibration is in use, but was not saved. {problem}")
