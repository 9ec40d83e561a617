"""Buttons that are large enough for gloves: the few in the top bar, and the pad that steers by hand."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget

from evader_gui.models.input.actions import ACTIONS
from evader_gui.models.input.offers import Offer
from evader_gui.theme import BUTTON_PX, draw_card, draw_text, glyph, px, theme

PAD = ("zoom_out", "up", "zoom_in", "left", "pick", "right", "wide", "down", "go_to")


class ActionButton(QToolButton):
    """A place for a button. It keeps its room while it is empty."""

    def __init__(self) -> None:
        super().__init__()
        self.offer: Offer | None = None
        self.pressed_for = ""  # the action that it had when it was last pressed
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        policy.setRetainSizeWhenHidden(True)
        self.setSizePolicy(policy)
        self.pressed.connect(self._note_press)
        self.hide()

    def sizeHint(self) -> QSize:
        return QSize(px(BUTTON_PX), px(BUTTON_PX))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def _note_press(self) -> None:
        if self.offer:
            self.pressed_for = self.offer.name

    def show_offer(self, offer: Offer | None) -> None:
        if offer == self.offer or self.isDown():
            return
        self.offer = offer
        if offer:
            action = ACTIONS[offer.name]
            self.setText(offer.label or action.label)
            self.setAccessibleName(action.description)
            self.setToolTip(f"{action.description} ({action.key_text})")
        self.setVisible(offer is not None)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second half of a double tap must not fall on the action that has taken this place."""
        if self.offer and self.offer.name == self.pressed_for:
            super().mouseDoubleClickEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.offer is None:
            return
        action, colours = ACTIONS[self.offer.name], theme.colours
        area, centre = QRectF(self.rect()), Qt.AlignmentFlag.AlignHCenter
        fill = colours.bad if action.name == "stop" else colours.idle if action.axes else None
        with QPainter(self) as painter:
            draw_card(painter, area, colours.accent if self.isDown() else fill)
            ink, side = painter.pen().color(), px(22)
            icon = QRectF(area.center().x() - side / 2, area.center().y() - px(16), side, side)
            glyph(self.offer.glyph or action.name, ink.name()).render(painter, icon)
            label = QRectF(px(3), icon.bottom() + px(3), area.width() - px(6), px(16))
            draw_text(painter, label, self.text(), 14 if action.name == "stop" else 11, True, centre)
            draw_text(painter, QRectF(px(5), px(2), area.width(), px(12)), action.key_text, 10)
            if self.hasFocus():
                painter.setPen(QPen(QColor(colours.trace[1]), px(3)))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(area.adjusted(px(2), px(2), -px(2), -px(2)), px(4), px(4))


class ButtonPanel(QWidget):
    """`widths` has a share for each column."""

    pressed = Signal(str)
    released = Signal(str)

    def __init__(self, widths: Sequence[int], rows: int = 1) -> None:
        super().__init__()
        self.places = [ActionButton() for _ in range(rows * len(widths))]
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(px(3))
        for index, button in enumerate(self.places):
            button.pressed.connect(lambda button=button: self._press(button))
            button.released.connect(lambda button=button: self.released.emit(button.pressed_for))
            grid.addWidget(button, *divmod(index, len(widths)))
        for column, share in enumerate(widths):
            grid.setColumnStretch(column, share)

    def show_offers(self, offers: Sequence[Offer | None]) -> None:
        for button, offer in zip(self.places, offers, strict=True):
            button.show_offer(offer)

    def _press(self, button: ActionButton) -> None:
        if button.offer:
            self.pressed.emit(button.pressed_for)
