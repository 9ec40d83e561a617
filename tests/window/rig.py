"""Works the real window with key and mouse events."""

import time

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from workers.model.messages.operator import Steer

PATIENCE_S = 90


def key_of(name):
    return QKeySequence(name)[0].key()


class Operator:
    def __init__(self, window):
        self.window, self.state, self.header = window, window.state, window.console.header

    def tap(self, *names):
        for name in names:
            combination = QKeySequence(name)[0]
            QTest.keyClick(self.window.windowHandle(), combination.key(), combination.keyboardModifiers())
        self.wait(0.02)

    def hold(self, name):
        QTest.keyPress(self.window.windowHandle(), key_of(name))

    def let_go(self, name):
        QTest.keyRelease(self.window.windowHandle(), key_of(name))

    def control(self, name):
        """By the name that a screen reader would give it."""

        def named():
            return [w for w in self.window.findChildren(QWidget) if w.accessibleName() == name and w.isVisible()]

        self.until(named)
        return named()[-1]

    def press(self, name):
        QTest.mouseClick(self.control(name), Qt.MouseButton.LeftButton)
        self.wait(0.02)

    def type(self, name, text):
        box = self.control(name)
        box.setFocus()
        box.selectAll()
        QTest.keyClicks(box, text)

    def on_screen(self, point):
        video = self.window.video
        return video.to_screen(video.scene.frame.size).map(QPointF(*point)).toPoint()

    def click_picture(self, point):
        QTest.mouseClick(self.window.video, Qt.MouseButton.LeftButton, pos=self.on_screen(point))

    def drag_picture(self, start, end):
        QTest.mousePress(self.window.video, Qt.MouseButton.LeftButton, pos=self.on_screen(start))
        QTest.mouseRelease(self.window.video, Qt.MouseButton.LeftButton, pos=self.on_screen(end))

    def wait(self, seconds):
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            QTest.qWait(1)
            time.sleep(0.005)  # qWait keeps the interpreter from the other threads

    def until(self, holds):
        deadline_s = time.monotonic() + PATIENCE_S
        while not holds():
            assert time.monotonic() < deadline_s, f"mode {self.mode}; {self.banner}; {self.window.drawer.answer.text()}"
            self.wait(0.01)

    def until_mode(self, *words):
        self.until(lambda: self.mode in words)

    def until_ready(self):
        self.until(lambda: self.window.video.scene.frame and self.readout("link") in ("OK", "NONE") and self.window.kit)

    def readout(self, name):
        return self.header.health[name].text

    @property
    def mode(self):
        return self.header.state.text

    @property
    def banner(self):
        return self.window.console.banner.accessibleDescription()

    def acknowledge_all(self):
        """Returns what each alarm said."""
        texts = []
        while alarm := self.state.alarms.current:
            texts.append(alarm.text)
            self.tap("A")
        return texts

    def listen(self):
        """A list that grows with every command that the window sends to its station, which still gets them."""
        sent, station = [], self.state.live.station
        send = station.send
        station.send = lambda message: (sent.append(message), send(message))
        return sent


def steers(sent):
    return [message for message in sent if isinstance(message, Steer)]
