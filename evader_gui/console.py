"""The layout of the window's parts, and keeping them up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QMenuBar, QStackedWidget, QVBoxLayout, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.models.graph_history import GraphHistory
from evader_gui.models.input.actions import Screen
from evader_gui.panels.drawer import SET_UP, Drawer
from evader_gui.theme import px
from evader_gui.widgets.button_panel import ButtonPanel
from evader_gui.widgets.header import Banner, Header
from evader_gui.widgets.timeline import TimelineBar
from evader_gui.widgets.video import VideoView
from workers.alerts.health import Level
from workers.model.overlay import span_text
from workers.model.secret import redact

if TYPE_CHECKING:
    from evader_gui.widgets.graphs import Graphs

DECK_PX, GRAPHS_PX = 204, 124
SLOWED_GRAPHS_S = 2.0


class Console(QWidget):
    def __init__(self, state: AppState, menus: QMenuBar, drawer: Drawer) -> None:
        super().__init__()
        self._state, self.drawer = state, drawer
        self.header, self.banner, self.video, self.timeline = Header(), Banner(), VideoView(), TimelineBar()
        self.graphs: Graphs | None = None
        self._graphed_s = 0.0
        self._graphs_place, self._button_stack = QStackedWidget(), QStackedWidget()
        self._graphs_place.setFixedHeight(px(GRAPHS_PX))
        self._button_stack.setFixedWidth(px(DECK_PX))
        self.button_panels = {screen: ButtonPanel(screen) for screen in (Screen.LIVE, Screen.REPLAY)}
        for button_panel in self.button_panels.values():
            self._button_stack.addWidget(button_panel)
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
        body.addWidget(self._button_stack)
        picture.addWidget(self.video, 1)
        picture.addWidget(self.timeline)
        picture.addWidget(self._graphs_place)

    @property
    def button_panel(self) -> ButtonPanel:
        return self.button_panels[self._state.screen]

    def load_graphs(self) -> None:
        """Apart from the rest, since pyqtgraph takes longer to load than all of it."""
        from evader_gui.widgets.graphs import Graphs

        self.graphs = Graphs()
        self._graphs_place.addWidget(self.graphs)

    def refresh(self, now_s: float) -> None:
        """All but the video."""
        state = self._state
        self.header.refresh(self.video.scene, state.readouts)
        self.banner.refresh(state.alarms, self.subject, now_s)
        self.timeline.refresh(state.replay)
        self._button_stack.setCurrentWidget(self.button_panel)
        self._refresh_buttons(now_s)
        self._graphs_place.setVisible(state.settings.graphs)
        resting = state.live is not None and state.live.pace.slowed and now_s - self._graphed_s < SLOWED_GRAPHS_S
        if self.graphs and state.settings.graphs and not resting:
            self._graphed_s = now_s
            if state.replay:
                self.graphs.refresh(state.replay.history().columns(state.replay.player.position_s))
            else:
                self.graphs.refresh((state.live.history if state.live else GraphHistory()).columns(now_s))

    @property
    def subject(self) -> str:
        """What is on show, in a few words."""
        if replay := self._state.replay:
            return f"Replay of {replay.session.folder.name}{'. The watch goes on.' if self._state.live else ''}"
        if live := self._state.live:
            source = redact(live.setup.source)
            return live.setup.site.name or (source if "://" in source else Path(source).name)
        return ""

    def _refresh_buttons(self, now_s: float) -> None:
        state, buttons = self._state, self.button_panel.buttons
        muted_s = state.alarms.muted_for_s(now_s)
        buttons["mute"].show_state(muted_s > 0, f"Muted {span_text(muted_s)}" if muted_s else "")
        buttons["acknowledge"].show_state(state.alarms.current is not None)
        buttons["graphs"].show_state(state.settings.graphs)
        buttons["night"].show_state(state.settings.theme == "night")
        buttons["set_up"].show_state(self.drawer.current in SET_UP)
        for name in ("sightings", "keys"):
            buttons[name].show_state(self.drawer.current == name)
        if state.replay:
            playing = state.replay.player.playing
            buttons["play"].show_state(False, *(("Pause", "pause") if playing else ()))
        else:
            writing = state.readouts.get("recording")
            buttons["record"].show_state(writing is not None and writing.level is Level.GOOD)
            buttons["focus"].show_state(bool(state.live and state.live.focus_locked))
