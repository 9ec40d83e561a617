"""Works the real window with key and mouse events."""

import time

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QListView, QWidget

from workers.model.messages.operator import Steer

PATIENCE_S = 90
FIFTEEN_MM_PX = 57  # at 96 dots an inch


def key_of(name):
    return QKeySequence(name)[0].key()


class Operator:
    patience_s = PATIENCE_S

    def __init__(self, window):
        self.window, self.state, self.header = window, window.state, window.console.header
        self.clicks = 0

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
        self.click(self.control(name))

    def click(self, widget, at=None):
        self.clicks += 1
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())
        self.wait(0.02)

    def pick_first(self, name):
        listed = self.control(name)
        self.click(listed.viewport(), listed.visualItemRect(listed.item(0)).center())

    def write(self, text):
        """Wherever the keyboard is."""
        for letter in text:
            QTest.keyClick(self.window.windowHandle(), letter)
        self.wait(0.02)

    def buttons(self):
        return [button for button in self.window.findChildren(QAbstractButton) if button.isVisible()]

    def type(self, name, text):
        box = self.control(name)
        if not box.hasFocus():
            self.click(box)
        box.selectAll()
        QTest.keyClicks(box, text)

    def check_controls(self):
        """Each one that shows has a name, is reached by the keyboard, and if it is a button suits a glove."""
        window, reached = self.window, set()
        kinds = QAbstractButton, QLineEdit, QComboBox, QListView
        controls = {w for w in window.findChildren(QWidget) if isinstance(w, kinds) and w.isVisible() and w.isEnabled()}
        window.video.setFocus()
        for _ in range(2 * len(controls) + 2):
            key = Qt.Key.Key_F6 if window.focusWidget() is window.video else Qt.Key.Key_Tab
            QTest.keyClick(window.windowHandle(), key)
            reached.add(window.focusWidget())
        assert all(control.accessibleName() for control in controls)
        assert {control.accessibleName() for control in controls - reached} == set()
        assert all(min(c.width(), c.height()) >= FIFTEEN_MM_PX for c in controls if isinstance(c, QAbstractButton))
        window.video.setFocus()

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
        deadline_s = time.monotonic() + self.patience_s
        while not holds():
            assert time.monotonic() < deadline_s, f"mode {self.mode}; {self.banner}; {self.answer}"
            self.wait(0.01)

    def until_mode(self, *words):
        self.until(lambda: self.mode in words)

    def until_ready(self):
        self.until(
            lambda: (
                self.window.video.scene.frame
                and self.readout("link") in ("Control linked", "Fixed camera")
                and self.window.kit
            )
        )

    def readout(self, name):
        return self.window.console.health.items.get(name, ("",))[0]

    @property
    def mode(self):
        return self.header.state.text

    @property
    def banner(self):
        return self.window.console.banner.accessibleDescription()

    @property
    def answer(self):
        return self.window.drawer.answer.text()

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


def truth(field):
    return field.camera.truth(field.now_s())


def is_still(field):
    return not field.camera.head.drive.moving and max(map(abs, field.camera.head.rates(field.now_s()))) < 0.01
