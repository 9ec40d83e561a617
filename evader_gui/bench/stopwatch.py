"""Presses a key at random moments, and times the paint that answers it."""

import json
import random
import time

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from evader_gui.window import MainWindow

SETTLE_S = 1.0
PATIENCE_S = 60.0


class Stopwatch(QObject):
    """Usable means that a key has been answered with the graphs loaded and video on the screen."""

    def __init__(self, window: MainWindow, seconds: float, launched_s: float) -> None:
        super().__init__(window)
        self._window, self._seconds, self._launched_s = window, seconds, launched_s
        self._health = window.console.health
        self._health.installEventFilter(self)
        self._random = random.Random(0)
        self._times: dict[str, float] = {}
        self._began: tuple[float, float, int] | None = None  # wall time, processor time, frames painted
        self._delays_s: list[float] = []
        self._due_s, self._muted = 0.0, False
        self._schedule(0)

    def _schedule(self, after_ms: int) -> None:
        self._due_s = time.monotonic() + after_ms / 1000  # so that waiting for a busy window counts too
        QTimer.singleShot(after_ms, self._press)

    def _press(self) -> None:
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            QApplication.postEvent(self._window.video, QKeyEvent(kind, Qt.Key.Key_Q, Qt.KeyboardModifier.NoModifier))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint and ("mute" in self._health.items) != self._muted:
            self._muted = not self._muted
            QTimer.singleShot(0, self._answered)  # once this paint has reached the screen
        return False

    def _answered(self) -> None:
        now_s, video = time.monotonic(), self._window.video
        running_s = now_s - self._launched_s
        self._times.setdefault("window_s", running_s)
        if video.frames_painted and self._window.console.side.graphs:
            self._times.setdefault("usable_s", running_s)
        if self._began:
            self._delays_s.append(now_s - self._due_s)
            if now_s - self._began[0] >= self._seconds:
                self._finish(now_s, *self._began)
                return
        elif running_s > self._times.get("usable_s", PATIENCE_S) + SETTLE_S:
            self._began = now_s, time.process_time(), video.frames_painted
        self._schedule(self._random.randint(100, 300) if self._began else 20)

    def _finish(self, now_s: float, began_s: float, began_cpu_s: float, began_frames: int) -> None:
        frames, cpu_s = self._window.video.frames_painted - began_frames, time.process_time() - began_cpu_s
        figures = self._times | {
            "shown_fps": frames / (now_s - began_s),
            "input_p95_ms": 1000 * float(np.percentile(self._delays_s, 95)),
            "input_max_ms": 1000 * max(self._delays_s),
            "window_cpu_share": cpu_s / (now_s - began_s),
            "start_cpu_s": began_cpu_s,
        }
        facts = {"screen": QApplication.platformName(), "size": self._window.size().toTuple()}
        print(json.dumps({name: round(value, 2) for name, value in figures.items()} | facts), flush=True)
        self._window.close()
