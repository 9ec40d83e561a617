"""Opens the window, and makes sure that the station ends with it."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from evader_gui.models.app_state import LEAD_IN_S, AppState
from evader_gui.theme import theme
from evader_gui.window import MainWindow
from workers.cli.common import BAD_INPUT, complain
from workers.config.launch_options import LaunchOptions
from workers.config.settings import Settings, load_settings
from workers.model.errors import BadInput
from workers.recording.read.timeline import Span
from workers.runtime.sources import resolve
from workers.runtime.station_config import config_for

Opened = Callable[[MainWindow], object]
NO_SCREEN = (
    "The window cannot open: there is no display, or Qt's system libraries are missing (the README lists them). "
    "`evader run` needs neither."
)


def open_station(options: LaunchOptions, from_desktop: bool, opened: Opened = lambda window: None) -> None:
    """What was typed is refused before any window opens. A fault in what was saved is shown in the window."""
    if not from_desktop:  # where nobody reads standard error
        setup = options.for_window(load_settings())
        if options != LaunchOptions():
            resolve(config_for(setup))
    app, state = application(), AppState(Settings())
    try:
        state.begin(options)
    except BadInput as problem:
        if options != LaunchOptions() and not from_desktop:
            raise
        state.warn(str(problem))
    show(app, state, opened)


def play(session: Path, sighting: Span | None = None) -> None:
    state = AppState(load_settings())
    state.review(session, sighting.start_s - LEAD_IN_S if sighting else None, sighting)
    show(application(), state)


def application() -> QApplication:
    def on_message(kind: QtMsgType, _context: QMessageLogContext, _text: str) -> None:
        if kind is QtMsgType.QtFatalMsg:  # Qt would abort as soon as this returned
            complain(NO_SCREEN)
            os._exit(BAD_INPUT)

    qInstallMessageHandler(on_message)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(None)
    app.setApplicationName("Evader")
    app.setDesktopFileName("evader")
    app.setStyle("Fusion")
    theme.fit(app.primaryScreen())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, app.quit))
    return app


def show(app: QApplication, state: AppState, opened: Opened = lambda window: None) -> None:
    try:
        window = MainWindow(app, state)
        window.setGeometry(app.primaryScreen().availableGeometry())
        window.showMaximized()
        opened(window)
        app.exec()
    finally:
        state.close()
