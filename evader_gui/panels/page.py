"""What every page is made of."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from evader_gui.models.app_state import AppState
from evader_gui.theme import BUTTON_PX, px
from workers.alerts.health import Level
from workers.model.errors import BadInput
from workers.model.site import Site


def label(text: str = "", kind: str = "") -> QLabel:
    """Always plain text, since much of it is the user's own."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setWordWrap(True)
    made.setIndent(0)
    made.setMinimumWidth(1)  # a long path is cut off, and never widens the page
    made.setProperty("kind", kind)
    return made


def show_level(target: QLabel, text: str, level: Level) -> None:
    target.setText(text)
    target.setVisible(bool(text))
    if target.property("fill") != level.value:
        target.setProperty("fill", level.value)
        target.style().polish(target)
        QApplication.sendEvent(target, QEvent(QEvent.Type.StyleChange))  # or the padding is left out


def push_button(text: str, name: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setAccessibleName(name or text.replace("\n", " "))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setMinimumSize(px(BUTTON_PX), px(BUTTON_PX))
    made.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return made


def entry(name: str, placeholder: str = "") -> QLineEdit:
    made = QLineEdit()
    made.setAccessibleName(name)
    made.setPlaceholderText(placeholder or name)
    return made


def row(*widgets: QWidget) -> QWidget:
    made = QWidget()
    line = QHBoxLayout(made)
    line.setContentsMargins(0, 0, 0, 0)
    line.setSpacing(px(4))
    for widget in widgets:
        line.addWidget(widget, 1)
    return made


class Choice(QWidget):
    """One of a few, as a row of large buttons. Not a QButtonGroup, whose buttons are reached by the arrow keys."""

    chosen = Signal(str)

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        super().__init__()
        self.buttons = {value: push_button(text, f"{name}: {text.splitlines()[-1]}") for value, text in options.items()}
        line = QHBoxLayout(self)
        line.setContentsMargins(0, 0, 0, 0)
        line.setSpacing(px(4))
        for value, button in self.buttons.items():
            button.setCheckable(True)
            button.clicked.connect(lambda _=False, value=value: self._choose(value))
            line.addWidget(button, 1)

    def show_value(self, value: str) -> None:
        for each, button in self.buttons.items():
            button.setChecked(each == value)

    def _choose(self, value: str) -> None:
        self.show_value(value)
        self.chosen.emit(value)


class List(QListWidget):
    """One click, or Enter, gives the item's own value. A click leaves the keys with the video."""

    chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setWordWrap(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.setIconSize(QSize(px(32), px(32)))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.itemClicked.connect(self._choose)

    @property
    def value(self) -> Any:
        return self.currentItem().data(Qt.ItemDataRole.UserRole) if self.currentRow() >= 0 else None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)

    def _choose(self) -> None:
        if self.value is not None:
            self.chosen.emit(self.value)


def drop_down(name: str) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    return made


class Page(QWidget):
    TITLE = ""
    WIDTH_PX = 392
    GO_ON = ""  # the words on the button under the page, if it has one

    answered = Signal(str, Level)  # an answer to the last thing pressed
    wants_page = Signal(str)  # or, with "", to close
    wants_path = Signal(object)  # a browser.Request
    done_typing = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, px(4), 0)
        self.column.setSpacing(px(5))

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.column.addWidget(widget)

    def button(self, text: str, act: Callable[[], object], name: str = "", main: bool = False) -> QPushButton:
        made = push_button(text, name)
        made.setProperty("kind", "main" if main else "")
        made.clicked.connect(lambda: self.attempt(act))
        return made

    def attempt(self, act: Callable[[], object]) -> None:
        """Do it, and show the words that it returns or its complaint."""
        self.answered.emit("", Level.PLAIN)
        typing = self.window().focusWidget()
        try:
            answer = act()
        except (BadInput, OSError) as problem:
            self.answered.emit(str(problem), Level.BAD)
            return
        if isinstance(answer, str):
            self.answered.emit(answer, Level.GOOD)
        if isinstance(typing, QLineEdit) and typing is self.window().focusWidget():
            self.done_typing.emit()

    def enter(self) -> None:
        """The page has been opened."""

    def go_on(self) -> None:
        """The button under the page has been pressed."""

    def refresh(self, now_s: float) -> None:
        """Called a few times a second while the page is open."""

    def tend(self) -> None:
        """Called as often, open or not."""

    def finish(self) -> None:
        """The window is closing, or the page's work is cancelled."""


class SetUpPage(Page):
    WIDTH_PX = 464

    @property
    def site(self) -> Site:
        return self.state.running().setup.site

    def change_site(self, **fields: Any) -> None:
        self.state.use_site(replace(self.site, **fields))
