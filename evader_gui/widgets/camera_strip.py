"""The site's other cameras, side by side in small."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.theme import px
from evader_gui.widgets.monitor import LiveMonitor
from workers.config.sites import MOST_CAMERAS

WIDEST_PX = 170


class CameraStrip(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.monitors = [LiveMonitor(word_px=20, text_px=11) for _ in range(MOST_CAMERAS - 1)]
        line = QHBoxLayout(self)
        line.setContentsMargins(0, 0, 0, 0)
        line.setSpacing(px(3))
        for monitor in self.monitors:
            monitor.setMaximumWidth(px(WIDEST_PX))
            monitor.pressed.connect(lambda monitor=monitor: self.chosen.emit(monitor.title))
            line.addWidget(monitor, 1)

    def refresh(self, state: AppState, now_s: float) -> None:
        names = state.other_cameras
        for index, monitor in enumerate(self.monitors):
            monitor.setVisible(index < len(names))
        for name, monitor in zip(names, self.monitors, strict=False):
            monitor.setAccessibleName(f"Camera {name}")
            frame, word = state.replay.glance(name) if state.replay else state.running().glance(name, now_s)
            monitor.refresh(frame, word, name)
