"""The window: it passes input to the models, and runs the clock that brings their state to the screen."""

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
from evader_gui.models.station.checklist import Laptop
from evader_gui.panels.about import AboutPage
from evader_gui.panels.browser import BrowserPage, Request
from evader_gui.panels.camera import CameraPage
from evader_gui.panels.checklist import ChecklistPage
from evader_gui.panels.drawer import SET_UP, Drawer
from evader_gui.panels.export import ExportPage
from evader_gui.panels.go_to import GoToPage
from evader_gui.panels.keys import KeysPage
from evader_gui.panels.log import LogPage
from evader_gui.panels.page import Page
from evader_gui.panels.questions import CarryOnPage, TripodPage
from evader_gui.panels.sightings import SightingsPage
from evader_gui.panels.site import SitePage
from evader_gui.panels.unattended import UnattendedPage
from evader_gui.theme import app_icon, theme
from workers.model.errors import BadInput
from workers.model.geometry import Box, Point
from workers.recording.read.timeline import Span

if TYPE_CHECKING:
    from evader_gui.devices.devices import Devices

TICK_MS = 8
REFRESH_S = 0.1
PAD_S = 0.02


class MainWindow(QMainWindow):
    def __init__(self, app: QApplication, state: AppState) -> None:
        super().__init__()
        theme.apply(app, state.settings.theme)
        self._app, self.state, self.hands = app, state, InputDispatcher(state, self._distrust_gamepads)
        self.kit: Devices | None = None
        self.drawer = Drawer(self._pages())
        self.console = Console(state, menu_bar(self.press), self.drawer)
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
        self.drawer.open("carry_on" if state.unfinished else "tripod" if state.tripod_in_doubt else "")
        self._refresh(time.monotonic())
        self._timer.start()

    def _pages(self) -> dict[str, Callable[[], Page]]:
        simple = {
            "camera": CameraPage,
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
            "night": self._toggle_theme,
            "full_screen": lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen),
            "move_focus": self._move_focus,
            "quit": self.close,
        }

    def _connect(self) -> None:
        for button_panel in self.console.button_panels.values():
            button_panel.pressed.connect(self.press)
            button_panel.released.connect(self.release)
        self._keyboard.pressed.connect(self.press)
        self._keyboard.released.connect(self.release)
        self._keyboard.escaped.connect(lambda: self.drawer.open(""))
        self.console.banner.pressed.connect(self.state.alarms.acknowledge)
        self.console.timeline.sought.connect(self._seek)
        self.drawer.keys_freed.connect(self.video.setFocus)
        self.video.clicked.connect(self._click)
        self.video.boxed.connect(self._box)
        self.video.wheeled.connect(lambda notches: self.hands.turn_wheel(notches, time.monotonic()))
        self._timer.timeout.connect(self._tick)
        self._app.installEventFilter(self._keyboard)

    def press(self, name: str) -> None:
        """Do an action or a menu's command. What cannot be done is said in the banner."""
        if name == "stop" and isinstance(self.focusWidget(), QLineEdit):
            self.video.setFocus()
        try:
            if command := self._commands.get(name):
                command()
            else:
                self.hands.press(name, time.monotonic())
        except (BadInput, OSError) as problem:
            self.state.say(str(problem))
        self._refreshed_s = -math.inf

    def release(self, name: str) -> None:
        self.hands.release(name, time.monotonic())

    def _toggle_page(self, name: str) -> None:
        self.drawer.open("" if self.drawer.current == name else name)

    def _toggle_set_up(self) -> None:
        real = self.state.live is not None and not self.state.live.simulated
        self.drawer.open("" if self.drawer.current in SET_UP else "checklist" if real else "camera")

    def _toggle_theme(self) -> None:
        try:
            self.state.change_settings(partial(replace, theme="night" if self.state.settings.theme == "day" else "day"))
        finally:
            theme.apply(self._app, self.state.settings.theme)
            if self.console.graphs:
                self.console.graphs.restyle()

    def _move_focus(self) -> None:
        if self.focusWidget() is self.video and self.drawer.current:
            self.drawer.take_focus()
        elif self.focusWidget() is self.video or self.drawer.holds_focus():
            self.console.button_panel.buttons["stop"].setFocus(Qt.FocusReason.TabFocusReason)
        else:
            self.video.setFocus()

    def _export_replay(self) -> None:
        if replay := self.state.replay:
            self._offer_export(replay.session.folder, replay.span)

    def _offer_export(self, session: Path, span: Span | None) -> None:
        page = self.drawer.page("export")
        assert isinstance(page, ExportPage)
        page.offer(session, span)
        self.drawer.open("export")

    def _seek(self, time_s: float) -> None:
        if self.state.replay:
            self.state.replay.player.scrub(time_s)
            self._refreshed_s = -math.inf

    def _click(self, point: Point, reach_px: float) -> None:
        if self.state.live and not self._drawing_on():
            self.state.live.click(point, reach_px)

    def _box(self, box: Box) -> None:
        if page := self._drawing_on():
            page.attempt(partial(page.ignore, box))
        elif self.state.live:
            self.state.live.pick(box)

    def _drawing_on(self) -> SitePage | None:
        page = self.drawer.pages.get(self.drawer.current)
        return page if isinstance(page, SitePage) and page.draw.isChecked() else None

    def _tick(self) -> None:
        state, now_s = self.state, time.monotonic()
        fresh = state.live is not None and state.live.poll(now_s)
        if state.replay:
            fresh = state.replay.player.advance(now_s)
        if self.kit and now_s - self._pad_s >= PAD_S:
            self._pad_s = now_s
            self._read_gamepads(self.kit, now_s)
        self.hands.keep_up(now_s)
        if fresh:
            self.video.show_scene(state.scene(now_s))
        # Straight after a frame is when slow work is least likely to hold the next one up.
        if now_s - self._refreshed_s >= (0.8 * REFRESH_S if fresh else 1.3 * REFRESH_S):
            self._refresh(now_s)

    def _refresh(self, now_s: float) -> None:
        self._refreshed_s = now_s
        self.state.check(self._laptop().battery, now_s)
        self.video.show_scene(self.state.scene(now_s))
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
            self.console.load_graphs()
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
        try:
            self.state.open_path(Path(next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())))
        except (BadInput, OSError) as problem:
            self.state.say(str(problem))

    def closeEvent(self, event: QCloseEvent) -> None:
        self._timer.stop()
        self._app.removeEventFilter(self._keyboard)
        self.state.close()
        for page in self.drawer.pages.values():
            page.finish()
        if self.kit:
            self.kit.close()
            self.kit = None
