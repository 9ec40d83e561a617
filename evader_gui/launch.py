"""Opens the window, and makes sure that the station ends with it."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from evader_gui.models.desk import Desk
from evader_gui.models.live import plan_for
from evader_gui.models.start import Wishes, choose_place
from evader_gui.theme import look
from evader_gui.window import Window
from workers.cli.common import BAD_INPUT, complain
from workers.model.errors import BadInput
from workers.model.settings import Settings, load_settings
from workers.runtime.sources import resolve

Opened = Callable[[Window], object]
NO_SCREEN = (
    "The window cannot open: there is no display, or Qt's system libraries are missing (the README lists them). "
    "`evader run` needs neither."
)


def watch(wishes: Wishes, from_desktop: bool, opened: Opened = lambda window: None) -> None:
    """What was typed is refused before any window opens. A fault in what was saved is shown in the window."""
    if not from_desktop:  # where nobody reads standard error
        place = choose_place(wishes, load_settings())
        if wishes != Wishes():
            resolve(plan_for(place))
    app, desk = application(), Desk(Settings())
    try:
        desk.begin(wishes)
    except BadInput as problem:
        if wishes != Wishes() and not from_desktop:
            raise
        desk.warn(str(problem))
    show(app, desk, opened)


def play(session: Path) -> None:
    desk = Desk(load_settings())
    desk.review(session)
    show(application(), desk)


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
    look.fit(app.primaryScreen())
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, app.quit))
    return app


def show(app: QApplication, desk: Desk, opened: Opened = lambda window: None) -> None:
    try:
        window = Window(app, desk)
        window.setGeometry(app.primaryScreen().availableGeometry())
        window.showMaximized()
        opened(window)
        app.exec()
    finally:
        desk.close()
