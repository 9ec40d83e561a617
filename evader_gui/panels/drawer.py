"""The strip beside the video in which one page at a time is open."""

from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QLayout, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from evader_gui.panels.browser import BrowserPage, Request
from evader_gui.panels.page import Choice, Page, label, push_button, show_level
from evader_gui.theme import BUTTON_PX, px
from workers.alerts.health import Level

SET_UP = {
    "camera": "1\nCamera",
    "checklist": "2\nCheck",
    "directions": "3\nNorth",
    "site": "4\nSave",
    "unattended": "Alerts",
}


def _in_order(parent: QWidget | QLayout) -> Iterator[QWidget]:
    """As they are laid out, which need not be as they were made."""
    layout = parent.layout()
    for item in map(layout.itemAt, range(layout.count())) if layout else ():
        if item and (part := item.widget() or item.layout()):
            yield from [part] if isinstance(part, QWidget) else ()
            yield from _in_order(part)


class Drawer(QWidget):
    """Pages are made when they are first opened, which keeps the start quick."""

    keys_freed = Signal()

    def __init__(self, makers: Mapping[str, Callable[[], Page]]) -> None:
        super().__init__()
        self._makers = makers
        self.pages: dict[str, Page] = {}
        self.current = ""
        self._title, self._tabs = label(kind="title"), Choice("Set up", SET_UP)
        self._tabs.chosen.connect(self.open)
        close = push_button("Close\nEsc", "Close the panel")
        close.setFixedWidth(px(BUTTON_PX + 4))
        close.clicked.connect(lambda: self.open(""))
        self._go_on = push_button("")
        self._go_on.setProperty("kind", "main")
        self._go_on.clicked.connect(lambda: self.pages[self.current].attempt(self.pages[self.current].go_on))
        self.answer = label()
        self.answer.setAccessibleName("Answer")
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        top, column = QHBoxLayout(), QVBoxLayout(self)
        for widget in (self._title, self._tabs, close):
            top.addWidget(widget, 1)
        column.setContentsMargins(px(5), 0, px(5), 0)
        column.setSpacing(px(5))
        column.addLayout(top)
        column.addWidget(self._scroll, 1)
        column.addWidget(self.answer)
        column.addWidget(self._go_on)
        self._close = close
        self.hide()

    def page(self, name: str) -> Page:
        if name not in self.pages:
            page = self.pages[name] = self._makers[name]()
            page.answered.connect(self.say)
            page.wants_page.connect(self.open)
            page.wants_path.connect(self.browse)
            page.done_typing.connect(self.keys_freed)
        return self.pages[name]

    def open(self, name: str) -> None:
        """With no name, close."""
        by_keyboard = self.holds_focus() and not isinstance(self.window().focusWidget(), QLineEdit)
        self.keys_freed.emit()
        self.current = name
        self.say("", Level.PLAIN)
        self._scroll.takeWidget()
        self.setVisible(bool(name))
        if not name:
            return
        page = self.page(name)
        self._title.setText(page.TITLE)
        self._title.setVisible(name not in SET_UP)
        self._tabs.setVisible(name in SET_UP)
        if name in SET_UP:
            self._tabs.show_value(name)
        self._go_on.setText(page.GO_ON)
        self._go_on.setAccessibleName(page.GO_ON)
        self._go_on.setVisible(bool(page.GO_ON))
        self.setFixedWidth(px(page.WIDTH_PX))
        self._scroll.setWidget(page)
        self._order_tabs()
        if by_keyboard:
            self.take_focus()
        page.attempt(page.enter)

    def browse(self, request: Request) -> None:
        browser = self.page("browser")
        assert isinstance(browser, BrowserPage)
        browser.ask(request)
        self.open("browser")

    def say(self, text: str, level: Level) -> None:
        show_level(self.answer, text, level)

    def holds_focus(self) -> bool:
        focus = self.window().focusWidget()
        return focus is not None and self.isAncestorOf(focus)

    def take_focus(self) -> None:
        self._order_tabs()
        first = self._tabs.buttons[self.current] if self.current in SET_UP else self._close
        first.setFocus(Qt.FocusReason.TabFocusReason)

    def _order_tabs(self) -> None:
        """Qt puts a newly shown page last in the window, after all the buttons."""
        controls = [*_in_order(self.pages[self.current]), self._go_on]
        reachable = (
            each for each in controls if each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy()
        )
        for before, after in pairwise((self._close, *(each for each in reachable if each.window() is self.window()))):
            self.setTabOrder(before, after)

    def refresh(self, now_s: float) -> None:
        for page in self.pages.values():
            page.tend()
        if self.current:
            self.pages[self.current].refresh(now_s)
