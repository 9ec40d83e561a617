"""The sighting that matters now, with all that goes on the radio."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from evader_gui.models.input.actions import ACTIONS
from evader_gui.models.station.cards import SightingCard
from evader_gui.panels.page import push_button
from evader_gui.theme import BUTTON_PX, draw_card, draw_text, px, theme
from workers.model.overlay import bearing_text, elevation_text

TITLE_PX, FACTS_PX, GAP_PX = 28, 108, 4


class CardView(QWidget):
    """With no sighting it says so, in the same place."""

    chosen = Signal(str, object)  # the button's name, and its card

    def __init__(self) -> None:
        super().__init__()
        self.card: SightingCard | None = None
        self.title, self.status = "", ""
        self.facts: dict[str, str] = {}
        self._alarming = False
        self.setAccessibleName("Sighting")
        self.buttons = {
            "acknowledge": push_button("Acknowledge (A)", ACTIONS["acknowledge"].description),
            "reject": push_button("Not a drone", "This sighting is not a drone"),
            "export": push_button("Export", "Export this sighting"),
        }
        self.buttons["acknowledge"].setProperty("kind", "main")
        for name, button in self.buttons.items():
            button.setParent(self)
            button.clicked.connect(lambda _=False, name=name: self.chosen.emit(name, self.card))

    def refresh(
        self, card: SightingCard | None, alarming: bool, north_deg: float | None, idle: str, now_s: float
    ) -> None:
        self.card, self._alarming = card, alarming
        self.title, self.status = (card.title, card.whereabouts(now_s)) if card else (idle, "")
        self.facts = _facts(card, north_deg) if card else {}
        self.setAccessibleDescription(". ".join([self.title, self.status, *map(" ".join, self.facts.items())]))
        for name, button in self.buttons.items():
            button.setVisible(card is not None and (alarming or name != "acknowledge"))
        self._place_buttons()
        self.update()

    def _place_buttons(self) -> None:
        """Acknowledge is last, so that its going moves no other button under the finger."""
        gap, high = px(GAP_PX), px(BUTTON_PX)
        top, wide = px(TITLE_PX + FACTS_PX) + 2 * gap, self.width() - 2 * gap
        self.buttons["reject"].setGeometry(gap, top, round(0.58 * wide) - gap, high)
        self.buttons["export"].setGeometry(gap + round(0.58 * wide), top, round(0.42 * wide), high)
        self.buttons["acknowledge"].setGeometry(gap, top + high + gap, wide, high)
        self.setFixedHeight(top + (1 + self._alarming) * (high + gap) if self.card else px(TITLE_PX + 12))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area, gap = theme.colours, QRectF(self.rect()), px(GAP_PX)
        with QPainter(self) as painter:
            draw_card(painter, area)
            if (card := self.card) is None:
                draw_text(painter, area.adjusted(px(8), 0, -px(8), 0), self.title, 15, True)
                return
            title = QRectF(0, 0, area.width(), px(TITLE_PX))
            draw_card(
                painter, title, colours.warn if card.loss else colours.sighting[0] if card.alarmed else colours.idle
            )
            draw_text(painter, title.adjusted(px(8), 0, -px(8), 0), self.title, 15, True)
            high = min(px(FACTS_PX), 0.75 * 0.5 * area.width())
            picture = QRectF(gap, title.bottom() + gap, high / 0.75, high)
            if (pixels := card.picture) is not None:
                rows, columns = pixels.shape[:2]
                image = QImage(pixels.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_BGR888)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(picture, image)
            painter.fillRect(foot := picture.adjusted(0, high - px(16), 0, 0), QColor(0, 0, 0, 200))
            painter.setPen(QColor("white"))
            draw_text(painter, foot, self.status, 11, True, Qt.AlignmentFlag.AlignHCenter)
            self._draw_facts(painter, QRectF(picture.right() + 2 * gap, picture.top(), 0, px(FACTS_PX)))

    def _draw_facts(self, painter: QPainter, area: QRectF) -> None:
        area.setRight(self.width() - px(GAP_PX))
        high = area.height() / max(3, len(self.facts))
        for line, (name, value) in enumerate(self.facts.items()):
            cell = QRectF(area.x(), area.y() + line * high, area.width(), px(12))
            painter.setPen(QColor(theme.colours.muted))
            draw_text(painter, cell, name.upper(), 9, True)
            painter.setPen(QColor(theme.colours.text))
            cell = QRectF(cell.x(), cell.bottom() - px(1), cell.width(), high - px(11))
            draw_text(painter, cell, value, 18 if len(self.facts) < 4 else 14, True)


def _facts(card: SightingCard, north_deg: float | None) -> dict[str, str]:
    facts = {"First seen": card.first_seen}
    if card.direction:
        name = "Bearing from mount" if north_deg is None else "Bearing"
        facts |= {
            name: bearing_text(card.direction, north_deg or 0.0, card.rough),
            "Elevation": elevation_text(card.direction, card.rough),
        }
    return facts if card.range_m is None else facts | {"Range": f"{card.range_m:.0f} m"}
