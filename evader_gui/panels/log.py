"""The sightings of all sessions: search, label, review and export."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from datetime import date
from functools import lru_cache, partial
from pathlib import Path

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QListView

from evader_gui.models.app_state import LEAD_IN_S, AppState
from evader_gui.panels.page import Choice, List, Page, drop_down, entry, label, row
from evader_gui.panels.sightings import untinted
from evader_gui.theme import px
from workers.archive.days import read_day
from workers.archive.sighting_log import LABEL_NAMES, NO_LABEL, LoggedSighting, Query, SightingLog, weekly_totals
from workers.model.background import in_background
from workers.model.errors import BadInput
from workers.model.overlay import local_text, plain_text, span_text
from workers.recording.read.timeline import Sighting

REFRESH_S = 5.0


class SightingRows(QAbstractListModel):
    """Words and thumbnails are made only for the rows in view."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[LoggedSighting] = []
        self._folder = Path()
        self._icon = lru_cache(100)(untinted)

    def show(self, rows: list[LoggedSighting], folder: Path) -> None:
        self.beginResetModel()
        self.rows, self._folder = rows, folder
        self.endResetModel()

    def rowCount(self, _parent: object = None) -> int:
        return len(self.rows)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> object:
        each = self.rows[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            where = ", ".join(filter(None, (plain_text(each.site), each.direction_text)))
            return f"{local_text(each.utc_s)}\n{where}\n{span_text(each.length_s)}  {each.outcome_text}"
        if role == Qt.ItemDataRole.DecorationRole:
            return self._icon(self._folder / each.thumbnail if each.thumbnail else None)
        return None


class LogPage(Page):
    TITLE = "All sightings"
    WIDTH_PX = 470

    def __init__(self, state: AppState, offer_export: Callable[[Path, Sighting], None]) -> None:
        super().__init__(state)
        self._reading: Future[bool] | None = None
        self._read_s = -REFRESH_S
        self._query = Query()
        self.since, self.until = entry("From day", "From: Tuesday"), entry("To day", "To: 2027-01-15")
        self.origin, self.site, self.label = drop_down("Origin"), drop_down("Site"), drop_down("Label")
        for text, value in (("Cameras", "camera"), ("Practice", "practice"), ("Files", "file")):
            self.origin.addItem(text, value)
        for name in (None, *LABEL_NAMES):
            self.label.addItem({None: "Any label", NO_LABEL: "No label"}.get(name) or str(name).title(), name)
        for signal in (self.origin.activated, self.site.activated, self.label.activated):
            signal.connect(lambda _: self.attempt(self.search))
        for box in (self.since, self.until):
            box.editingFinished.connect(lambda: self.attempt(self.search))
        self.rows, self.list, self.weeks = SightingRows(), QListView(uniformItemSizes=True), List("Totals by week")
        self.list.setModel(self.rows)
        self.list.setAccessibleName("All sightings")
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setIconSize(QSize(px(80), px(60)))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.selectionModel().currentChanged.connect(self._show_label)
        self.count, self._labels = label(kind="hint"), Choice("It was", {n: n.title() for n in LABEL_NAMES[:-1]})
        self._labels.chosen.connect(lambda name: self.attempt(partial(self._set_label, name)))
        self._by_week = self.button("By week", self._show_view)
        self._by_week.setCheckable(True)
        self.add(row(self.since, self.until), row(self.origin, self.site, self.label), self.count)
        self.column.addWidget(self.list, 1)
        self.column.addWidget(self.weeks, 1)
        export = self.button("Export", lambda: offer_export(*self._log.locate(self._chosen().name)))
        self.add(self._labels, row(self.button("Review", self._review, main=True), export, self._by_week))

    @property
    def _log(self) -> SightingLog:
        return SightingLog(self.state.settings.sessions_folder)

    def _current(self) -> LoggedSighting | None:
        index = self.list.currentIndex()
        return self.rows.rows[index.row()] if index.isValid() else None

    def _chosen(self) -> LoggedSighting:
        if (sighting := self._current()) is None:
            raise BadInput("There is no sighting to choose.")
        return sighting

    def enter(self) -> None:
        """What the log already holds is shown at once, and the sessions are read meanwhile."""
        self._read_s = -REFRESH_S
        self._show_view()
        self._fill()

    def search(self) -> None:
        since, until = (read_day(box.text(), date.today()) for box in (self.since, self.until))
        self._query = Query(self.origin.currentData(), since, until, self.site.currentData(), self.label.currentData())
        self._fill()

    def refresh(self, now_s: float) -> None:
        if self._reading and self._reading.done():
            reading, self._reading, self._read_s = self._reading, None, now_s
            try:
                reading.result()
                self._fill()
            except BadInput as problem:
                self.count.setText(str(problem))
        elif not self._reading and now_s - self._read_s > REFRESH_S:
            self._reading = in_background(self._log.refresh)

    def _fill(self) -> None:
        log, chosen, site = self._log, self._current(), self._query.site
        if (sites := [None, *log.sites()]) != [self.site.itemData(index) for index in range(self.site.count())]:
            self.site.clear()
            for name in sites:
                self.site.addItem("All sites" if name is None else plain_text(name) or "Unnamed", name)
            self.site.setCurrentIndex(sites.index(site) if site in sites else 0)
        found = log.find(self._query)
        self.count.setText(f"{len(found)} {'sighting' if len(found) == 1 else 'sightings'}")
        if found != self.rows.rows:
            scrolled = self.list.verticalScrollBar().value()
            self.rows.show(found, log.folder)
            same = (index for index, each in enumerate(found) if chosen and each[:2] == chosen[:2])
            self.list.setCurrentIndex(self.rows.index(index := next(same, 0)))
            if index:
                self.list.verticalScrollBar().setValue(scrolled)
            self._show_view()

    def _show_view(self) -> None:
        by_week = self._by_week.isChecked()
        self.weeks.clear()
        for monday, totals in weekly_totals(self.rows.rows if by_week else []).items():
            kinds = (f"{n} {'not labelled' if name == NO_LABEL else name}" for name, n in totals.items() if n)
            self.weeks.addItem(f"Week of {monday}: {sum(totals.values())}\n{', '.join(kinds)}")
        for widget, shown in ((self.weeks, by_week), (self.list, not by_week), (self._labels, not by_week)):
            widget.setVisible(shown)
        self._show_label()

    def _show_label(self) -> None:
        self._labels.show_value(sighting.label if (sighting := self._current()) else NO_LABEL)

    def _set_label(self, name: str) -> None:
        """The label that it has already is taken off."""
        try:
            sighting = self._chosen()
            self._log.set_label(sighting.name, NO_LABEL if name == sighting.label else name, time.time())
            self._fill()
        finally:
            self._show_label()

    def _review(self) -> None:
        session, sighting = self._log.locate(self._chosen().name)
        self.state.review(session, sighting.start_s - LEAD_IN_S, sighting)
