"""Opens the window, and makes sure that the station ends with it."""

import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from evader_gui.models.desk import Desk
from evader_gui.models.start import Wishes, choose_place
from evader_gui.models.unfinished import take_unfinished
from evader_gui.window import Window
from workers.cli.common import BAD_INPUT, complain
from workers.model.errors import BadInput
from workers.model.settings import Settings, load_settings

NO_SCREEN = (
    "The window cannot open: there is no display, or Qt's system libraries are missing (the README lists them). "
    "`evader run` needs neither."
)


def watch(wishes: Wishes, from_desktop: bool) -> None:
    """From the desktop nobody reads standard error, so every fault is shown in the window instead."""
    app = application()
    try:
        desk = Desk(load_settings())
    except BadInput as problem:
        if not from_desktop:
            raise
        desk = Desk(Settings())
        desk.warn(str(problem))
    else:
        _open_first(desk, wishes, forgiving=from_desktop or wishes == Wishes())
    show(app, desk)


def _open_first(desk: Desk, wishes: Wishes, forgiving: bool) -> None:
    try:
        place = choose_place(wishes, desk.settings)
        desk.open(place, still=bool(place.site.name))
    except BadInput as problem:
        if not forgiving:
            raise
        desk.warn(str(problem))
    desk.unfinished = take_unfinished()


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
    return app


def show(app: QApplication, desk: Desk, opened: Callable[[Window], object] = lambda window: None) -> None:
    try:
        window = Window(app, desk)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
        window.setGeometry(app.primaryScreen().availableGeometry())
        window.showMaximized()
        opened(window)
        app.exec()
    finally:
        desk.close()
