"""The layout of the window's parts, and keeping them up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QMenuBar, QStackedWidget, QVBoxLayout, QWidget

from evader_gui.models.actions import Screen
from evader_gui.models.desk import Desk
from evader_gui.models.health import Level
from evader_gui.models.history import History
from evader_gui.panels.drawer import SET_UP, Drawer
from evader_gui.theme import px
from evader_gui.widgets.deck import Deck
from evader_gui.widgets.header import Banner, Header
from evader_gui.widgets.timeline import TimelineBar
from evader_gui.widgets.video import VideoView
from workers.model.address import redact
from workers.model.overlay import span_text

if TYPE_CHECKING:
    from evader_gui.widgets.graphs import Graphs

DECK_PX, GRAPHS_PX = 204, 124
SLOWED_GRAPHS_S = 2.0


class Console(QWidget):
    def __init__(self, desk: Desk, menus: QMenuBar, drawer: Drawer) -> None:
        super().__init__()
        self._desk, self.drawer = desk, drawer
        self.header, self.banner, self.video, self.timeline = Header(), Banner(), VideoView(), TimelineBar()
        self.graphs: Graphs | None = None
        self._graphed_s = 0.0
        self._graphs_place, self._deck_stack = QStackedWidget(), QStackedWidget()
        self._graphs_place.setFixedHeight(px(GRAPHS_PX))
        self._deck_stack.setFixedWidth(px(DECK_PX))
        self.decks = {screen: Deck(screen) for screen in (Screen.LIVE, Screen.REPLAY)}
        for deck in self.decks.values():
            self._deck_stack.addWidget(deck)
        menus.setFixedWidth(px(DECK_PX))
        whole, notices, body, picture = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout(), QVBoxLayout()
        whole.setContentsMargins(px(3), px(3), px(3), px(3))
        whole.setSpacing(px(3))
        whole.addWidget(self.header)
        whole.addLayout(notices)
        whole.addLayout(body, 1)
        notices.addWidget(self.banner, 1)
        notices.addWidget(menus)
        body.addLayout(picture, 1)
        body.addWidget(drawer)
        body.addWidget(self._deck_stack)
        picture.addWidget(self.video, 1)
        picture.addWidget(self.timeline)
        picture.addWidget(self._graphs_place)

    @property
    def deck(self) -> Deck:
        return self.decks[self._desk.screen]

    def load_graphs(self) -> None:
        """Apart from the rest, since pyqtgraph takes longer to load than all of it."""
        from evader_gui.widgets.graphs import Graphs

        self.graphs = Graphs()
        self._graphs_place.addWidget(self.graphs)

    def refresh(self, now_s: float) -> None:
        """All but the video."""
        desk = self._desk
        self.header.refresh(self.video.scene, desk.readouts)
        self.banner.refresh(desk.alarms, self.subject, now_s)
        self.timeline.refresh(desk.replay)
        self._deck_stack.setCurrentWidget(self.deck)
        self._refresh_buttons(now_s)
        self._graphs_place.setVisible(desk.settings.graphs)
        resting = desk.live is not None and desk.live.pace.slowed and now_s - self._graphed_s < SLOWED_GRAPHS_S
        if self.graphs and desk.settings.graphs and not resting:
            self._graphed_s = now_s
            if desk.replay:
                self.graphs.refresh(desk.replay.history().columns(desk.replay.player.position_s))
            else:
                self.graphs.refresh((desk.live.history if desk.live else History()).columns(now_s))

    @property
    def subject(self) -> str:
        """What is on show, in a few words."""
        if replay := self._desk.replay:
            return f"Replay of {replay.session.folder.name}{'. The watch goes on.' if self._desk.live else ''}"
        if live := self._desk.live:
            source = redact(live.place.source)
            return live.place.site.name or (source if "://" in source else Path(source).name)
        return ""

    def _refresh_buttons(self, now_s: float) -> None:
        desk, buttons = self._desk, self.deck.buttons
        muted_s = desk.alarms.muted_for_s(now_s)
        buttons["mute"].show_state(muted_s > 0, f"Muted {span_text(muted_s)}" if muted_s else "")
        buttons["acknowledge"].show_state(desk.alarms.current is not None)
        buttons["graphs"].show_state(desk.settings.graphs)
        buttons["night"].show_state(desk.settings.theme == "night")
        buttons["set_up"].show_state(self.drawer.current in SET_UP)
        for name in ("sightings", "keys"):
            buttons[name].show_state(self.drawer.current == name)
        if desk.replay:
            playing = desk.replay.player.playing
            buttons["play"].show_state(False, *(("Pause", "pause") if playing else ()))
        else:
            writing = desk.readouts.get("recording")
            buttons["record"].show_state(writing is not None and writing.level is Level.GOOD)
            buttons["focus"].show_state(bool(desk.live and desk.live.focus_locked))
