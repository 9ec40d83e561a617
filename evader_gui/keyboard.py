"""Gives the operator's keys their meaning wherever the focus is, and leaves to each control the keys that it needs."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QComboBox, QLineEdit, QMenuBar, QWidget

from evader_gui.models.app_state import AppState
from evader_gui.models.input.actions import action_for
from evader_gui.models.input.dispatcher import REPEATING

_KEY_EVENTS = {QEvent.Type.KeyPress, QEvent.Type.KeyRelease}
_VERTICAL = {"Up", "Down", "PgUp", "PgDown"}
_FUNCTION = {f"F{number}" for number in range(1, 13)}
_CHORDS = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.MetaModifier


def _name(event: QKeyEvent) -> str:
    name = QKeySequence(event.key()).toString()
    return "Return" if name == "Enter" else name


def _wanted_by(focus: QWidget | None, key: str) -> bool:
    if isinstance(focus, QLineEdit):
        return key not in _VERTICAL | _FUNCTION
    if isinstance(focus, QAbstractItemView | QComboBox):
        return key in {*_VERTICAL, "Tab", "Return"}
    return key == "Tab"


class Keyboard(QObject):
    pressed = Signal(str)
    released = Signal(str)
    escaped = Signal()

    def __init__(self, state: AppState, video: QWidget) -> None:
        super().__init__(video)
        self._state, self._video = state, video
        self._down: dict[str, str] = {}  # key to action

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in _KEY_EVENTS or not isinstance(event, QKeyEvent) or not isinstance(watched, QWidget):
            return False
        if event.type() is QEvent.Type.KeyPress:
            return self._press(_name(event), event)
        if not event.isAutoRepeat() and (name := self._down.pop(_name(event), None)):
            self.released.emit(name)
        return False

    def _press(self, key: str, event: QKeyEvent) -> bool:
        focus, popup = self._video.window().focusWidget(), QApplication.activePopupWidget()
        typing = isinstance(focus, QLineEdit) and not popup
        if key == ("Esc" if typing else "Space"):
            self.pressed.emit("stop")
            self.released.emit("stop")
            return True
        if key == "Return" and isinstance(focus, QLineEdit) and typing:
            # Qt would pass the key on afterwards, and with the focus back on the video it would mean "follow".
            focus.editingFinished.emit()
            focus.returnPressed.emit()
            return True
        # AltGr, which some layouts need for [ and ], arrives as two of these at once.
        chord = sum(bool(event.modifiers() & modifier) for modifier in _CHORDS) == 1
        if popup or chord or isinstance(focus, QMenuBar) or (focus is not self._video and _wanted_by(focus, key)):
            return False
        if key == "Esc":
            self.escaped.emit()
        elif key == "Return" and isinstance(focus, QAbstractButton):
            focus.animateClick()
        elif (action := action_for(key, self._state.screen)) is None:
            return False
        elif not event.isAutoRepeat() or action.name in REPEATING:
            self._down[key] = action.name
            self.pressed.emit(action.name)
        return True
