"""Beside the picture: the live camera during a replay, the sighting, the steering pad and the graphs or the plan."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.models.graph_history import GraphHistory
from evader_gui.models.input.offers import Offer, shows_pad
from evader_gui.models.station.condition import headline
from evader_gui.theme import px
from evader_gui.widgets.button_panel import PAD, ButtonPanel
from evader_gui.widgets.camera_strip import CameraStrip
from evader_gui.widgets.card import CardView
from evader_gui.widgets.monitor import LiveMonitor
from evader_gui.widgets.plan import PlanView
from workers.model.messages.control import Mode

if TYPE_CHECKING:
    from evader_gui.widgets.graphs import Graphs

WIDE_PX, NARROW_PX = 290, 208
SLOWED_GRAPHS_S = 2.0


class SideColumn(QWidget):
    """It is narrow without the graphs, and gone when it has nothing to show."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.monitor, self.card, self.pad = LiveMonitor(), CardView(), ButtonPanel((1, 1, 1), rows=3)
        self.pad.show_offers([Offer(name) for name in PAD])
        self.graphs: Graphs | None = None
        self.plan, self.cameras = PlanView(), CameraStrip()
        self._graphed_s = 0.0
        self._charts = QWidget()
        self._charts.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self._chart_column, column = QVBoxLayout(self._charts), QVBoxLayout(self)
        for layout in (self._chart_column, column):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(px(3))
        for widget in (self.monitor, self.cameras, self.card):
            column.addWidget(widget)
        column.addWidget(self._charts, 1)
        column.addWidget(self.plan, 1)
        column.addStretch()
        column.addWidget(self.pad)  # last, so that a card that comes or goes does not move it

    def load_graphs(self) -> None:
        """Apart from the rest, since pyqtgraph takes longer to load than all of it."""
        from evader_gui.widgets.graphs import Graphs

        self.graphs = Graphs()
        self._chart_column.addWidget(self.graphs, 1)

    def refresh(self, roomy: bool, now_s: float) -> None:
        state, camera, card = self._state, self._state.camera, self._state.card
        unfolded = roomy and state.settings.graphs
        situation = state.situation
        plan = unfolded and situation is not None and (state.settings.plan or not self._has_pointing)
        charts = unfolded and self._has_pointing and not plan
        word = headline(state.readouts, camera.mode if camera else None)
        shown = {
            self.monitor: bool(camera and state.replay),
            self.card: bool(card or ((charts or plan) and camera and not state.replay)),
            self.pad: shows_pad(state),
            self._charts: charts,
            self.plan: plan,
            self.cameras: bool(state.other_cameras),
        }
        self.setFixedWidth(px(WIDE_PX if charts or plan else NARROW_PX))
        for widget, visible in shown.items():
            widget.setVisible(visible)
        self.setVisible(any(shown.values()))
        if camera and state.replay:
            self.monitor.refresh(camera.frame, word)
        north_deg = state.live.setup.site.north_deg if state.live else None
        idle = "Not looking for drones" if word.mode in (None, Mode.CALIBRATING) else "No drone in view"
        self.card.refresh(card, bool(card and state.alarms.waits(card.subject)), north_deg, idle, now_s)
        if charts:
            self._refresh_graphs(now_s)
        self.cameras.refresh(state, now_s)
        if plan:
            self.plan.use_map(camera.setup.site.map if camera else None)
            self.plan.refresh(situation, state.sighting_numbers)

    @property
    def _has_pointing(self) -> bool:
        """A file or a fixed camera would leave the graphs empty."""
        state = self._state
        if state.replay:
            return state.replay is not state.file and state.replay.steered
        return state.live is None or state.live.steerable

    def _refresh_graphs(self, now_s: float) -> None:
        state = self._state
        resting = state.live is not None and state.live.pace.slowed and now_s - self._graphed_s < SLOWED_GRAPHS_S
        if self.graphs and not resting:
            self._graphed_s = now_s
            if state.replay:
                self.graphs.refresh(state.replay.history().columns(state.replay.player.position_s))
            else:
                self.graphs.refresh((state.live.history if state.live else GraphHistory()).columns(now_s))
