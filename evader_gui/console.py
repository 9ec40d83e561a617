"""The layout of the window's parts, and keeping them up to date."""

from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QMenuBar, QSizePolicy, QVBoxLayout, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.models.input.offers import PLACES, offers
from evader_gui.models.station.condition import Headline, headline, health_line
from evader_gui.panels.drawer import Drawer
from evader_gui.theme import px
from evader_gui.widgets.button_panel import ButtonPanel
from evader_gui.widgets.header import Banner, Header, HealthLine
from evader_gui.widgets.question_bar import QuestionBar
from evader_gui.widgets.side_column import SideColumn
from evader_gui.widgets.timeline import TimelineBar
from evader_gui.widgets.video import VideoView
from workers.alerts.health import Level
from workers.model.overlay import span_text, utc_text
from workers.model.secret import redact


class Console(QWidget):
    def __init__(self, state: AppState, menus: QMenuBar, drawer: Drawer) -> None:
        super().__init__()
        self._state, self.drawer = state, drawer
        self.header, self.banner, self.health = Header(), Banner(), HealthLine()
        self.video, self.timeline, self.question = VideoView(), TimelineBar(), QuestionBar()
        self.bar, self.side = ButtonPanel((*[3] * (PLACES - 1), 5)), SideColumn(state)
        menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        whole, picture = QVBoxLayout(self), QVBoxLayout()
        top, notices, body = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        whole.setContentsMargins(px(3), px(3), px(3), px(1))
        whole.setSpacing(px(3))
        whole.addLayout(top)
        whole.addLayout(notices)
        whole.addLayout(body, 1)
        whole.addWidget(self.health)
        top.addWidget(self.header, 1)
        top.addWidget(self.bar, 1)
        notices.addWidget(self.banner, 1)
        notices.addWidget(menus)
        body.addLayout(picture, 1)
        body.addWidget(self.side)
        body.addWidget(drawer)
        picture.addWidget(self.video, 1)
        picture.addWidget(self.timeline)
        picture.addWidget(self.question)

    def refresh(self, now_s: float) -> None:
        """All but the video."""
        state, scene = self._state, self.video.scene
        self.header.refresh(self._headline(), scene.overlay, scene.replay)
        self.bar.show_offers(offers(state, now_s))
        self.banner.refresh(state.alarms, self.subject, now_s)
        self.timeline.refresh(state.replay or state.file)
        self.question.refresh(state.question)
        self.side.refresh(not self.drawer.current, now_s)
        timed = scene.overlay.utc_s is not None and scene.overlay.file_s is None and (scene.replay or not state.replay)
        clock = f"{'Recorded ' * scene.replay}{utc_text(scene.overlay.utc_s, 'seconds')}" if timed else ""
        self.health.refresh(self._health(now_s), clock)

    def _headline(self) -> Headline:
        state, overlay = self._state, self.video.scene.overlay
        if state.replay and state.replay is not state.file:
            return Headline(
                "REPLAY",
                ", ".join(filter(None, (state.replay.motion_text, overlay.mode and f"WAS {overlay.mode_text}"))),
            )
        if state.live and state.live.is_file:
            waiting = "ENDED" if state.live.watch.ended else "PLAYING" if state.live.frame else "OPENING"
            return Headline(state.replay.motion_text if state.replay else waiting, "VIDEO FILE")
        return headline(state.readouts, overlay.mode) if state.live else Headline("NO CAMERA")

    def _health(self, now_s: float) -> dict[str, tuple[str, Level]]:
        state, camera = self._state, self._state.camera
        line = health_line({name: each for name, each in state.readouts.items() if camera or each.fault})
        if camera and camera.steerable and not (camera.watch.control and camera.watch.control.sun_protection):
            line["sun"] = "Sun protection off", Level.PLAIN
        if camera and camera.pace.slowed:
            line["pace"] = "Laptop is slow", Level.WARN
        if muted_s := state.alarms.muted_for_s(now_s):
            line["mute"] = f"Muted for {span_text(muted_s)}", Level.WARN
        return line

    @property
    def subject(self) -> str:
        """What is on show, in a few words."""
        state = self._state
        if state.replay and state.replay is not state.file:
            return f"Replay of {state.replay.session.folder.name}"
        if live := state.live:
            source = redact(live.setup.source)
            unnamed = (
                "Practice, on a simulated camera"
                if live.simulated
                else source
                if "://" in source
                else Path(source).name
            )
            return live.setup.site.name or unnamed
        return ""
