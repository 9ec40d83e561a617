"""The buttons: one for each key, large enough for gloves."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from evader_gui.models.input.actions import ACTIONS, OperatorAction, Screen
from evader_gui.theme import BUTTON_PX, draw_card, draw_text, glyph, px, theme

_LAST_ROWS = ("acknowledge mute graphs", "set_up sightings keys")
ROWS = {  # a name that repeats makes a wider button
    Screen.LIVE: (
        "stop stop stop",
        "follow next pick",
        "zoom_out up zoom_in",
        "left home right",
        "wide down go_to",
        "reject undo focus",
        "mark record night",
        *_LAST_ROWS,
    ),
    Screen.REPLAY: (
        "stop stop stop",
        "live live live",
        "slower play faster",
        "skip_back skip_on night",
        "frame_back frame_on span_start",
        "mark_back mark_on span_end",
        "export export export",
        *_LAST_ROWS,
    ),
}


class ActionButton(QToolButton):
    def __init__(self, action: OperatorAction) -> None:
        super().__init__()
        self.action = action
        self._glyph, self._lit = action.name, False
        self.setText(action.label)
        self.setAccessibleName(action.description)
        self.setToolTip(f"{action.description} ({action.key_text})")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(px(BUTTON_PX), px(BUTTON_PX))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def show_state(self, lit: bool, label: str = "", glyph_name: str = "") -> None:
        shown = lit, label or self.action.label, glyph_name or self.action.name
        if shown != (self._lit, self.text(), self._glyph):
            self._lit, label, self._glyph = shown
            self.setText(label)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area, centre = theme.colours, QRectF(self.rect()), Qt.AlignmentFlag.AlignHCenter
        fill = colours.bad if self.action.name == "stop" else colours.idle if self.action.axes else None
        with QPainter(self) as painter:
            painter.setOpacity(1.0 if self.isEnabled() else 0.35)
            draw_card(painter, area, colours.accent if self._lit or self.isDown() else fill)
            ink, side = painter.pen().color(), px(22)
            icon = QRectF(area.center().x() - side / 2, area.center().y() - px(16), side, side)
            glyph(self._glyph, ink.name()).render(painter, icon)
            label = QRectF(px(3), icon.bottom() + px(3), area.width() - px(6), px(16))
            draw_text(painter, label, self.text(), 14 if self.action.name == "stop" else 11, True, centre)
            draw_text(painter, QRectF(px(5), px(2), area.width(), px(12)), self.action.key_text, 10)
            if self.hasFocus():
                painter.setPen(QPen(QColor(colours.trace[1]), px(3)))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(area.adjusted(px(2), px(2), -px(2), -px(2)), px(4), px(4))


class ButtonPanel(QWidget):
    pressed = Signal(str)
    released = Signal(str)

    def __init__(self, screen: Screen) -> None:
        super().__init__()
        self.buttons: dict[str, ActionButton] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(px(3))
        for row, line in enumerate(ROWS[screen]):
            names = line.split()
            grid.setRowStretch(row, 1)
            for name in dict.fromkeys(names):
                button = self.buttons[name] = ActionButton(ACTIONS[name])
                button.pressed.connect(lambda name=name: self.pressed.emit(name))
                button.released.connect(lambda name=name: self.released.emit(name))
                grid.addWidget(button, row, names.index(name), 1, names.count(name))
