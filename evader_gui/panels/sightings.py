"""A session on one page, for review, for export and for the next shift."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidgetItem

from evader_gui.models.app_state import LEAD_IN_S, AppState
from evader_gui.models.playback.handover import Handover, read_handover, recent_sessions
from evader_gui.panels.page import List, Page, drop_down, entry, label, row, show_level
from evader_gui.theme import px
from workers.alerts.health import Level
from workers.model.background import in_background
from workers.model.errors import BadInput
from workers.recording.read.timeline import Sighting
from workers.recording.reader import Session

READ_EVERY_S = 2.0


class SightingsPage(Page):
    TITLE = "Sightings"

    def __init__(self, state: AppState, offer_export: Callable[[Path, Sighting | None], None]) -> None:
        super().__init__(state)
        self.sessions, self.sightings, self.log = drop_down("Session"), List("Sightings"), List("Events and notes")
        self.sessions.activated.connect(self._start_over)
        self.sightings.setIconSize(QSize(px(80), px(60)))
        self.sightings.setMinimumHeight(px(140))
        self._faults, self._empty, self.note = label(), label(kind="hint"), entry("Add a note (Enter)")
        self.note.returnPressed.connect(lambda: self.attempt(self._add_note))
        self.log.chosen.connect(
            lambda time_s: self.attempt(lambda: self.state.review(self._folder, time_s - LEAD_IN_S))
        )
        self._reading: Future[Handover] | None = None
        self._read_s = 0.0
        self.shown: Handover | None = None
        everything = self.button("All sessions", lambda: self.wants_page.emit("log"))
        self.add(row(self.sessions, everything), self._faults, self._empty)
        self.column.addWidget(self.sightings, 3)
        export = self.button("Export", lambda: offer_export(self._folder, self._sighting()), main=True)
        whole = self.button("Export all", lambda: offer_export(self._folder, None))
        self.add(row(self.button("Review", self._review), export, whole), label("Events and notes", "heading"))
        self.column.addWidget(self.log, 2)
        self.add(self.note)

    @property
    def _folder(self) -> Path:
        if (folder := self.sessions.currentData()) is None:
            raise BadInput("No session has been recorded yet.")
        return folder

    def _sighting(self) -> Sighting:
        if self.sightings.value is None:
            raise BadInput("This session has no sighting. Export all takes the whole of it.")
        return self.sightings.value

    def enter(self) -> None:
        watched = self.state.live.session if self.state.live else None
        reviewed = self.state.replay.session.folder if self.state.replay else None
        self.sessions.clear()
        for folder in dict.fromkeys((reviewed, watched, *recent_sessions(self.state.settings.sessions_folder))):
            if folder:
                self.sessions.addItem("This watch" if folder == watched else folder.name, folder)
        self._start_over()

    def _start_over(self) -> None:
        self._reading, self._read_s, self.shown = None, -READ_EVERY_S, None
        self.sightings.clear()
        self.log.clear()
        self._empty.setText("Reading…" if self.sessions.count() else "No session has been recorded yet.")
        self._empty.show()
        self.refresh(time.monotonic())

    def refresh(self, now_s: float) -> None:
        show_level(self._faults, "\n".join(fault.text for fault in self.state.alarms.faults.values()), Level.BAD)
        if self._reading and self._reading.done():
            reading, self._reading, self._read_s = self._reading, None, now_s
            self._show(reading.result())
        settled = self.shown is not None and self.shown.closed
        if self.sessions.count() and not (self._reading or settled) and now_s - self._read_s >= READ_EVERY_S:
            folder = self._folder
            self._reading = in_background(lambda: read_handover(folder))

    def _show(self, handover: Handover) -> None:
        earlier, self.shown = self.shown, handover
        self._empty.setText(handover.problem or "No sightings.")
        self._empty.setVisible(not handover.sightings)
        for index, (sighting, text) in enumerate(handover.sightings):
            if index == self.sightings.count():
                self.sightings.addItem(QListWidgetItem())
            if (item := self.sightings.item(index)).data(Qt.ItemDataRole.UserRole) != sighting:
                item.setText(text)
                item.setData(Qt.ItemDataRole.UserRole, sighting)
                item.setIcon(untinted(sighting.thumbnail))
        if self.sightings.currentRow() < 0:
            self.sightings.setCurrentRow(self.sightings.count() - 1)
        if earlier is None or earlier.log != handover.log:
            self.log.clear()
            for time_s, text in handover.log:
                self.log.addItem(item := QListWidgetItem(text))
                item.setData(Qt.ItemDataRole.UserRole, time_s)

    def _review(self) -> None:
        sighting = self.sightings.value
        self.state.review(self._folder, sighting and sighting.start_s - LEAD_IN_S, sighting)

    def _add_note(self) -> None:
        if text := self.note.text().strip():
            replay = self.state.replay
            at_s = replay.player.position_s if replay and replay.session.folder == self._folder else None
            chosen = self.sightings.value
            about = chosen.number if chosen and (at_s is None or chosen.holds(at_s)) else None
            Session(self._folder).add_note(text, time.time(), at_s, about)
            self.note.clear()
            self._start_over()


def untinted(picture: Path | None) -> QIcon:
    icon = QIcon()
    for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected) if picture else ():
        icon.addPixmap(QPixmap(str(picture)), mode)
    return icon
