"""Handing over the evidence."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.models.playback.exporting import Exporting, describe
from evader_gui.panels.browser import Request, drives
from evader_gui.panels.page import Page, entry, label, show_level
from workers.alerts.health import Level
from workers.model.errors import BadInput
from workers.recording.export.particulars import Particulars
from workers.recording.read.timeline import Span


class ExportPage(Page):
    TITLE = "Export"

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.job: Exporting | None = None
        self._session = Path()
        self._span: Span | None = None
        self._what, self.outcome, self._targets = label(kind="heading"), label(), QWidget()
        self._target_column = QVBoxLayout(self._targets)
        self._target_column.setContentsMargins(0, 0, 0, 0)
        self._drives: dict[str, Path] | None = None
        self._progress, self._cancel = QProgressBar(textVisible=False), self.button("Cancel", self.finish)
        self._progress.setAccessibleName("Export progress")
        contents = "The untouched video, a captioned copy, stills, the track, a report and checksums."
        self._asked = entry("Operator", "Your name"), entry("Reference", "Case or incident number")
        self._site = entry("Site", "The place, if it is no saved site")
        self.add(self._what, label(contents, "hint"), label("For the report", "heading"), *self._asked, self._site)
        self.add(self._targets, self._progress, self._cancel, self.outcome)
        self.column.addStretch()

    def offer(self, session: Path, span: Span | None) -> None:
        if self.job is None:
            self._session, self._span = session, span
            self._what.setText(describe(session, span))
            show_level(self.outcome, "", Level.PLAIN)

    def enter(self) -> None:
        self.refresh(0.0)

    def refresh(self, now_s: float) -> None:
        for widget, shown in ((self._targets, not self.job), (self._progress, self.job), (self._cancel, self.job)):
            widget.setVisible(bool(shown))
        if self.job:
            self._progress.setValue(round(100 * self.job.progress))
        elif (found := drives()) != self._drives:
            self._drives = found
            self._list_targets(found)

    def _list_targets(self, found: dict[str, Path]) -> None:
        documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
        buttons = [
            self.button(f"To {name.replace('&', '&&')}", partial(self._start, root), main=True)
            for name, root in found.items()
        ]
        buttons.append(self.button("To Documents", partial(self._start, documents), main=not found))
        request = Request("Export into which folder?", Path.home(), self._start, files=False, back_to="export")
        buttons.append(self.button("To another folder…", lambda: self.wants_path.emit(request)))
        for old in self._targets.findChildren(QWidget):
            old.setParent(None)
        for button in buttons:
            self._target_column.addWidget(button)

    def _start(self, destination: Path) -> None:
        if self.job:
            raise BadInput("Another export is still running.")
        particulars = Particulars(*(box.text().strip() for box in (*self._asked, self._site)))
        self.job = Exporting(self._session, self._span, destination, particulars)
        show_level(self.outcome, "", Level.PLAIN)

    def tend(self) -> None:
        if (job := self.job) and not job.running:
            self.job = None
            damage = f"Exported to {job.out}, but the session is damaged. {' '.join(job.damage)}" if job.damage else ""
            problem = job.problem or damage
            text = problem or f"Exported to {job.out}. Every file has been checked."
            show_level(self.outcome, text, Level.BAD if problem else Level.GOOD)
            (self.state.warn if problem and not self.isVisible() else self.state.say)(text)

    def finish(self) -> None:
        if self.job:
            self.job.cancel()
