"""The window: it passes input to the models, and runs the clock that brings their state to the screen."""

import dataclasses
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow

from evader_gui.console import Console
from evader_gui.keyboard import Keyboard
from evader_gui.menus import menu_bar
from evader_gui.models.app_state import AppState
from evader_gui.models.input.dispatcher import InputDispatcher
from evader_gui.models.playback.exporting import find_sighting
from evader_gui.models.question import Question
from evader_gui.models.station.cards import SightingCard
from evader_gui.models.station.checklist import Laptop
from evader_gui.panels.about import AboutPage
from evader_gui.panels.browser import BrowserPage, Request
from evader_gui.panels.drawer import SET_UP, Drawer
from evader_gui.panels.export import ExportPage
from evader_gui.panels.go_to import GoToPage
from evader_gui.panels.keys import KeysPage
from evader_gui.panels.log import LogPage
from evader_gui.panels.page import Page
from evader_gui.panels.questions import CarryOnPage, TripodPage
from evader_gui.panels.setup.camera import CameraPage
from evader_gui.panels.setup.checklist import ChecklistPage
from evader_gui.panels.setup.directions import DirectionsPage
from evader_gui.panels.setup.site import SitePage
from evader_gui.panels.setup.unattended import UnattendedPage
from evader_gui.panels.sightings import SightingsPage
from evader_gui.theme import app_icon, theme
from workers.config.launch_options import PRACTICE
from workers.model.errors import BadInput
from workers.model.geometry import Box, Point
from workers.recording.read.timeline import Span

if TYPE_CHECKING:
    from evader_gui.devices.devices import Devices

TICK_MS = 8
REFRESH_S = 0.1
PAD_S = 0.02
WELCOME = "This is a simulated camera. What would you like to do?"


class MainWindow(QMainWindow):
    def __init__(self, app: QApplication, state: AppState) -> None:
        super().__init__()
        theme.apply(app, state.settings.theme)
        self._app, self.state, self.hands = app, state, InputDispatcher(state, self._distrust_gamepads)
        self.kit: Devices | None = None
        self.drawer = Drawer(self._pages())
        self.console = Console(state, menu_bar(state, self._tap), self.drawer)
        self.video = self.console.video
        self._keyboard = Keyboard(state, self.video)
        self._commands = self._own_commands()
        self._refreshed_s = self._pad_s = -math.inf
        self._in_front, self._mount_doubted = True, False
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=TICK_MS)
        self.setCentralWidget(self.console)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self._connect()
        self.video.setFocus()
        if state.first_start:
            self._welcome()
        self.drawer.open("carry_on" if state.unfinished else "tripod" if state.tripod_in_doubt else "")
        self._refresh(time.monotonic())
        self._timer.start()

    def _welcome(self) -> None:
        answers = {"Set up a camera": "camera", "Open a video file": "open", "Practise": "practise"}
        self.state.ask(Question(WELCOME, {text: self._commands[name] for text, name in answers.items()}, False))

    def _pages(self) -> dict[str, Callable[[], Page]]:
        simple = {
            "camera": CameraPage,
            "directions": DirectionsPage,
            "site": SitePage,
            "unattended": UnattendedPage,
            "keys": KeysPage,
            "go_to": GoToPage,
            "browser": BrowserPage,
            "export": ExportPage,
            "about": AboutPage,
            "tripod": TripodPage,
            "carry_on": CarryOnPage,
        }
        return {name: partial(kind, self.state) for name, kind in simple.items()} | {
            "checklist": lambda: ChecklistPage(self.state, self._laptop, lambda: self._load_devices().test_sound()),
            "sightings": lambda: SightingsPage(self.state, self._offer_export),
            "log": lambda: LogPage(self.state, self._offer_export),
        }

    def _own_commands(self) -> dict[str, Callable[[], object]]:
        state = self.state
        return {name: partial(self._toggle_page, name) for name in ("keys", "sightings", "log", "go_to", "about")} | {
            "set_up": self._toggle_set_up,
            "camera": lambda: self.drawer.open("camera"),
            "open": lambda: self.drawer.browse(Request("A video, or a session's folder", Path.home(), state.open_path)),
            "sessions": lambda: self.drawer.browse(
                Request("A session", state.settings.sessions_folder, state.open_path)
            ),
            "folder": lambda: self.drawer.browse(Request("Record into", Path.home(), state.record_into, files=False)),
            "export": self._export_replay,
            "live": state.end_review,
            "graphs": lambda: state.change_settings(partial(replace, graphs=not state.settings.graphs)),
            "plan": state.toggle_plan,
            "plan_in": lambda: self.console.side.plan.model.zoom(1),
            "plan_out": lambda: self.console.side.plan.model.zoom(-1),
            "night": self._toggle_theme,
            "full_screen": lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen),
            "move_focus": self._move_focus,
            "practise": self._practise,
            "stop_recording": self._ask_to_stop_recording,
            "quit": lambda: state.confirm("Quitting", "Quit", self.close),
        }

    def _connect(self) -> None:
        for button_panel in (self.console.bar, self.console.side.pad):
            button_panel.pressed.connect(self.press)
            button_panel.released.connect(self.release)
        self._keyboard.pressed.connect(self.press)
        self._keyboard.released.connect(self.release)
        self._keyboard.escaped.connect(self._escape)
        self.console.question.answered.connect(lambda button: self._attempt(partial(self.state.answer, button)))
        self.console.question.keys_freed.connect(self.video.setFocus)
        self.console.side.card.chosen.connect(lambda name, card: self._attempt(partial(self._on_card, name, card)))
        self.console.side.cameras.chosen.connect(
            lambda name: self._attempt(partial(self.hands.bring_forward, name, time.monotonic()))
        )
        self.console.side.monitor.pressed.connect(self.state.end_review)
        self.console.banner.pressed.connect(self.state.alarms.acknowledge)
        self.console.timeline.sought.connect(
            lambda time_s: self._attempt(lambda: self.state.player().player.scrub(time_s))
        )
        self.drawer.keys_freed.connect(self.video.setFocus)
        self.video.clicked.connect(self._click)
        self.video.boxed.connect(self._box)
        self.video.wheeled.connect(lambda notches: self.hands.turn_wheel(notches, time.monotonic()))
        self._timer.timeout.connect(self.tick)
        self._app.installEventFilter(self._keyboard)

    def press(self, name: str) -> None:
        """Do an action or a menu's command."""
        if name == "stop" and isinstance(self.focusWidget(), QLineEdit):
            self.video.setFocus()
        self._attempt(self._commands.get(name) or partial(self.hands.press, name, time.monotonic()))

    def _tap(self, name: str) -> None:
        self.press(name)
        self.release(name)

    def _attempt(self, act: Callable[[], object]) -> None:
        """What cannot be done is said in the banner."""
        try:
            act()
        except (BadInput, OSError) as problem:
            self.state.say(str(problem))
        self._refreshed_s = -math.inf

    def release(self, name: str) -> None:
        self.hands.release(name, time.monotonic())

    def _escape(self) -> None:
        if self.state.question:
            self.state.dismiss_question()
        else:
            self.drawer.open("")

    def _practise(self) -> None:
        if not self.state.first_start:
            self.state.confirm("Practising", "Practise", partial(self.state.open, PRACTICE))
            return
        self.state.dismiss_question()
        self.state.say("Arrow keys take the camera, Space stops it, and Enter hands it back. F1 lists the keys.")

    def _ask_to_stop_recording(self) -> None:
        stop = partial(self.state.running().set_recording, False)
        text = "The watch goes on, but no video is kept."
        self.state.ask(Question(text, {"Keep recording": None, "Stop recording": stop}))

    def _on_card(self, name: str, card: SightingCard) -> None:
        if name == "acknowledge":
            self.state.alarms.withdraw(card.subject)
        elif name == "reject":
            self.state.reject(card.track)
        else:
            self._offer_export(*find_sighting(self.state.running().session, card.number))

    def _toggle_page(self, name: str) -> None:
        self.drawer.open("" if self.drawer.current == name else name)

    def _toggle_set_up(self) -> None:
        real = self.state.camera is not None and not self.state.camera.simulated
        self.drawer.open("" if self.drawer.current in SET_UP else "checklist" if real else "camera")

    def _toggle_theme(self) -> None:
        try:
            self.state.change_settings(partial(replace, theme="night" if self.state.settings.theme == "day" else "day"))
        finally:
            theme.apply(self._app, self.state.settings.theme)
            if self.console.side.graphs:
                self.console.side.graphs.restyle()

    def _move_focus(self) -> None:
        if self.focusWidget() is self.video and self.drawer.current:
            self.drawer.take_focus()
        elif (self.focusWidget() is self.video or self.drawer.holds_focus()) and (
            buttons := [button for button in self.console.bar.places if button.offer]
        ):
            buttons[-1].setFocus(Qt.FocusReason.TabFocusReason)
        else:
            self.video.setFocus()

    def _export_replay(self) -> None:
        if replay := self.state.replay or self.state.file:
            self._offer_export(replay.session.folder, replay.span)

    def _offer_export(self, session: Path, span: Span | None) -> None:
        page = self.drawer.page("export")
        assert isinstance(page, ExportPage)
        page.offer(session, span)
        self.drawer.open("export")

    def _click(self, point: Point, reach_px: float) -> None:
        if self.state.live and not (self.state.replay or self._drawing_on()):
            self.state.live.click(point, reach_px)

    def _box(self, box: Box) -> None:
        if page := self._drawing_on():
            page.attempt(partial(page.ignore, box))
        elif self.state.live and not self.state.replay:
            self.state.live.pick(box)

    def _drawing_on(self) -> DirectionsPage | None:
        page = self.drawer.pages.get(self.drawer.current)
        return page if isinstance(page, DirectionsPage) and page.draw.isChecked() else None

    def tick(self) -> None:
        state, now_s = self.state, time.monotonic()
        fresh = state.live is not None and state.live.poll(now_s)
        if state.replay:
            fresh = state.replay.player.advance(now_s)
        if self.kit and now_s - self._pad_s >= PAD_S:
            self._pad_s = now_s
            self._read_gamepads(self.kit, now_s)
        self.hands.keep_up(now_s)
        if fresh:
            self._show_scene(now_s)
        # Straight after a frame is when slow work is least likely to hold the next one up.
        if now_s - self._refreshed_s >= (0.8 * REFRESH_S if fresh else 1.3 * REFRESH_S):
            self._refresh(now_s)

    def _show_scene(self, now_s: float) -> None:
        alarms = self.state.alarms
        remark = alarms.info(now_s) if alarms.current else ""
        self.video.show_scene(dataclasses.replace(self.state.scene(now_s), remark=remark))

    def _refresh(self, now_s: float) -> None:
        self._refreshed_s = now_s
        self.state.check(self._laptop().battery, now_s)
        self._show_scene(now_s)
        self.console.refresh(now_s)
        self._ask_about_mount()
        self.drawer.refresh(now_s)
        self.setWindowTitle(" - ".join(filter(None, (self.console.subject, "Evader"))))
        if self.kit:
            if tone := self.state.alarms.sound_due(now_s):
                self.kit.speaker.play(tone)
        elif self.video.painted:  # the slow imports wait for the first paint, and pass while the workers start
            self._load_devices()

    def _ask_about_mount(self) -> None:
        doubted, before = bool(self.state.live and self.state.live.watch.mount_fault), self._mount_doubted
        self._mount_doubted = doubted and (before or not self.drawer.current)  # an open page is not taken away
        if self._mount_doubted != before and (doubted or self.drawer.current == "tripod"):
            self.drawer.open("tripod" if doubted else "")

    def _load_devices(self) -> Devices:
        if self.kit is None:
            from evader_gui.devices.devices import Devices

            self.kit = Devices()
            self.console.side.load_graphs()
        return self.kit

    def _distrust_gamepads(self) -> None:
        if self.kit:
            self.kit.gamepads.distrust()

    def _laptop(self) -> Laptop:
        return self.kit.laptop if self.kit else Laptop()

    def _read_gamepads(self, kit: Devices, now_s: float) -> None:
        pads = kit.gamepads.poll(now_s)
        if not self._in_front or self.state.replay:
            kit.gamepads.distrust()
        self.hands.steer("gamepad", pads.axes, now_s)
        for name in pads.actions:
            if name == "stop" or self._in_front:
                self.press(name)
        for name in pads.plugged:
            self.state.say(f"{name} is connected.")
        for name in pads.unplugged:
            self.state.warn(f"{name} was unplugged.")

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.ActivationChange:
            self._in_front = self.isActiveWindow()
            if not self._in_front:
                self.hands.let_go(time.monotonic())
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()))
        self._attempt(partial(self.state.open_path, path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and not self._app.isSavingSession() and self.state.is_watching:
            event.ignore()  # the title bar's button, or Alt+F4
            self.press("quit")
            return
        self._timer.stop()
        self._app.removeEventFilter(self._keyboard)
        self.state.close()
        for page in self.drawer.pages.values():
            page.finish()
        if self.kit:
            self.kit.close()
            self.kit = None
