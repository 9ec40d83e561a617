"""The checklist, with the buttons that put it right."""

import time
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QProgressBar

from evader_gui.models.app_state import AppState
from evader_gui.models.station.checklist import TITLES, Laptop, checklist
from evader_gui.panels.page import SetUpPage, label, row, show_level
from evader_gui.theme import px
from workers.alerts.health import Level
from workers.model.errors import BadInput
from workers.model.messages.control import Mode
from workers.model.messages.operator import Calibrate

WORDS = {Level.GOOD: "OK", Level.WARN: "CHECK", Level.BAD: "FAIL", Level.PLAIN: "N/A"}


class ChecklistPage(SetUpPage):
    GO_ON = "Next: north and limits"

    def __init__(self, state: AppState, laptop: Callable[[], Laptop], test_sound: Callable[[], None]) -> None:
        super().__init__(state)
        self._laptop = laptop
        self.lines = {title: (label(), label(kind="hint")) for title in TITLES}
        grid = QGridLayout()
        grid.setVerticalSpacing(px(1))
        for index, (title, (word, text)) in enumerate(self.lines.items()):
            word.setFixedSize(px(72), px(28))
            word.setAlignment(Qt.AlignmentFlag.AlignCenter)
            grid.addWidget(word, 2 * index, 0, 2, 1, Qt.AlignmentFlag.AlignVCenter)
            grid.addWidget(label(title, "heading"), 2 * index, 1)
            grid.addWidget(text, 2 * index + 1, 1)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Calibration progress")
        buttons = (
            self.button("Calibrate", self._calibrate, main=True),
            self.button("Clock is right", self._confirm_clock),
            self.button("Test sound", test_sound),
        )
        self.column.addLayout(grid)
        self.column.addStretch()
        self.add(self._progress, row(*buttons))

    def enter(self) -> None:
        self.refresh(time.monotonic())

    def refresh(self, now_s: float) -> None:
        for title, (level, text) in checklist(self.state, self._laptop(), now_s, time.time()).items():
            show_level(self.lines[title][0], WORDS[level], level)
            self.lines[title][1].setText(text)
        watch = self.state.live.watch if self.state.live else None
        self._progress.setVisible(bool(watch and watch.control and watch.control.mode is Mode.CALIBRATING))
        self._progress.setValue(round(100 * watch.calibration.progress) if watch and watch.calibration else 0)

    def go_on(self) -> None:
        if self.state.running().mode is Mode.CALIBRATING:
            raise BadInput("Wait for the calibration to end. Space stops it.")
        self.wants_page.emit("directions")

    def _calibrate(self) -> None:
        live = self.state.running()
        live.need_camera()
        live.send(Calibrate())
        self.state.say("The camera moves by itself while it is calibrated. Space stops it.")

    def _confirm_clock(self) -> None:
        self.change_site(clock_checked=True)
