"""What is always in view: the big word and the direction, the banner, and the line of health."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from evader_gui.models.station.alarms import Alarms
from evader_gui.models.station.condition import Headline
from evader_gui.theme import draw_card, draw_text, font, px, theme
from workers.alerts.health import NOTHING, Level
from workers.model.messages.health import Tone
from workers.model.overlay import UNKNOWN, Overlay, bearing_text


class Tile(QWidget):
    """A value under a small caption. It paints its own text, so a change never lays the window out again."""

    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        self._size = size
        self.caption, self.text = "", ""
        self._fill: str | None = None
        self.setAccessibleName(name)

    def show_value(self, caption: str, text: str, fill: str | None = None) -> None:
        text = NOTHING if text == UNKNOWN else text
        if (caption, text, fill) != (self.caption, self.text, self._fill):
            self.caption, self.text, self._fill = caption, text, fill
            self.setAccessibleDescription(text)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_card(painter, QRectF(self.rect()), self._fill)
            area = QRectF(self.rect()).adjusted(px(7), px(3), -px(7), 0)
            if not self.caption:
                draw_text(painter, area, self.text, self._size, True, Qt.AlignmentFlag.AlignHCenter)
                return
            draw_text(painter, area.adjusted(0, px(15), 0, 0), self.text, self._size, True)
            if not self._fill:
                painter.setPen(QColor(theme.colours.muted))
            draw_text(painter, QRectF(area.x(), area.y(), area.width(), px(16)), self.caption, 10, True)


class Header(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.state = Tile("State of the watch", 30)
        self.bearing, self.elevation, self.zoom = (Tile(f"{name} now", 30) for name in ("Bearing", "Elevation", "Zoom"))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(px(3))
        for tile, share in ((self.state, 236), (self.bearing, 184), (self.elevation, 134), (self.zoom, 112)):
            policy = tile.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            tile.setSizePolicy(policy)
            row.addWidget(tile, share)

    def refresh(self, headline: Headline, overlay: Overlay, replay: bool) -> None:
        colours = theme.colours
        self.state.show_value(
            headline.caption, headline.word, colours.replay if replay else colours.of_headline(headline)
        )
        reference = " FROM MOUNT" if overlay.north_deg is None else ""
        caption = f"{overlay.direction_of.upper()} BEARING{reference}"
        self.bearing.show_value(caption, bearing_text(overlay.direction, overlay.north_deg or 0.0, overlay.rough))
        self.elevation.show_value(
            "ROUGH ELEV." if overlay.rough and overlay.direction else "ELEVATION", overlay.elevation_text
        )
        self.zoom.show_value("ZOOM", overlay.zoom_text)
        for tile in (self.bearing, self.elevation, self.zoom):
            tile.setVisible(tile.text != NOTHING)


class Banner(QWidget):
    """The alarm that waits to be acknowledged. With none, the latest remark."""

    pressed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(px(28))
        self.setAccessibleName("Alarms and messages")
        self.text = ""
        self._fill: str | None = None

    def refresh(self, alarms: Alarms, resting_text: str, now_s: float) -> None:
        colours, alarm, fill = theme.colours, alarms.current, None
        if alarm:
            fills = {Tone.SIGHTING: colours.sighting[0], Tone.LOSS: colours.warn}
            fill = colours.idle if alarm.over else fills.get(alarm.tone, colours.bad)
        shown = alarms.banner_text or alarms.info(now_s) or resting_text, fill
        if shown != (self.text, self._fill):
            self.text, self._fill = shown
            self.setAccessibleDescription(self.text)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.colours.text))
            if self._fill:
                draw_card(painter, QRectF(self.rect()), self._fill)
            words = QRectF(self.rect()).adjusted(px(8), 0, -px(8), 0)
            draw_text(painter, words, self.text, 15 if self._fill else 14, bool(self._fill))


class HealthLine(QWidget):
    """Small and grey while all is well. What is wrong stands out."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(px(19))
        self.setAccessibleName("Health")
        self.items: Mapping[str, tuple[str, Level]] = {}
        self.clock = ""

    def refresh(self, items: Mapping[str, tuple[str, Level]], clock: str) -> None:
        if (items, clock) != (self.items, self.clock):
            self.items, self.clock = items, clock
            self.setAccessibleDescription(". ".join([*(text for text, _ in items.values()), clock]))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area = theme.colours, QRectF(self.rect()).adjusted(0, 0, -px(8), 0)
        with QPainter(self) as painter:
            painter.setPen(QColor(colours.text))
            draw_text(painter, area, self.clock, 13, True, Qt.AlignmentFlag.AlignRight)
            room = area.width() - painter.fontMetrics().horizontalAdvance(self.clock) - px(8)
            widths = []
            for text, level in self.items.values():
                painter.setFont(font(12, level is not Level.PLAIN))
                widths.append(painter.fontMetrics().horizontalAdvance(text) + px(20))
            x, squeeze = 0.0, min(1.0, room / max(1, sum(widths)))
            for (text, level), width in zip(self.items.values(), widths, strict=True):
                cell = QRectF(x, 0, width * squeeze - px(3), area.height())
                painter.setPen(QColor(colours.muted))
                if fill := colours.of_level(level):
                    draw_card(painter, cell, fill)
                draw_text(painter, cell.adjusted(px(8), 0, -px(4), 0), text, 12, bool(fill))
                x += width * squeeze
