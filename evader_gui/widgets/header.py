"""The readouts that are always in view, and the banner under them."""

from collections.abc import Mapping

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from evader_gui.models.station.alarms import Alarms
from evader_gui.models.view_state import ViewState
from evader_gui.theme import draw_card, draw_text, px, theme
from workers.alerts.health import NOTHING, Readout
from workers.model.messages.health import Tone
from workers.model.overlay import UNKNOWN, bearing_text

HEALTH = {  # caption, and share of the width
    "picture": ("PICTURE AGE", 88),
    "search": ("SEARCHED", 82),
    "link": ("CONTROL", 78),
    "recording": ("SESSION", 136),
    "disk": ("DISK", 72),
    "power": ("POWER", 72),
}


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
            area = QRectF(self.rect()).adjusted(px(7), px(2), -px(7), 0)
            if not self.caption:
                draw_text(painter, area, self.text, self._size, True, Qt.AlignmentFlag.AlignHCenter)
                return
            draw_text(painter, area.adjusted(0, px(14), 0, 0), self.text, self._size, True)
            if not self._fill:
                painter.setPen(QColor(theme.colours.muted))
            draw_text(painter, QRectF(area.x(), area.y(), area.width(), px(16)), self.caption, 10, True)


class Header(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(px(50))
        self.state, self.utc = Tile("Who is steering", 29), Tile("UTC", 17)
        self.bearing, self.elevation, self.zoom = (Tile(f"{name} now", 27) for name in ("Bearing", "Elevation", "Zoom"))
        self.health = {name: Tile(caption.capitalize(), 15) for name, (caption, _) in HEALTH.items()}
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(px(3))
        for tile, share in ((self.state, 222), (self.bearing, 190), (self.elevation, 122), (self.zoom, 104)):
            row.addWidget(tile, share)
        for name, (_, share) in HEALTH.items():
            row.addWidget(self.health[name], share)
        row.addWidget(self.utc, 116)

    def refresh(self, scene: ViewState, readouts: Mapping[str, Readout]) -> None:
        overlay, colours = scene.overlay, theme.colours
        if scene.replay:
            self.state.show_value("REPLAY", overlay.mode_text, colours.replay)
        else:
            self.state.show_value("", overlay.mode_text, colours.of_mode(overlay.mode))
        reference = " FROM MOUNT" if overlay.north_deg is None else ""
        caption = f"{overlay.direction_of.upper()} BEARING{reference}"
        self.bearing.show_value(caption, bearing_text(overlay.direction, overlay.north_deg or 0.0, overlay.rough))
        self.elevation.show_value(
            "ROUGH ELEV." if overlay.rough and overlay.direction else "ELEVATION", overlay.elevation_text
        )
        self.zoom.show_value("ZOOM", overlay.zoom_text)
        for name, (caption, _) in HEALTH.items():
            readout = readouts.get(name, Readout())
            self.health[name].show_value(caption, readout.text, colours.of_level(readout.level))
        day, _, clock = overlay.utc_text.partition(" ")
        self.utc.show_value(
            f"UTC {day}" if clock else "UTC", clock[:8] or UNKNOWN, colours.replay if scene.replay else None
        )


class Banner(QWidget):
    """The alarm that waits to be acknowledged, and beside it the latest word that is no alarm."""

    pressed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(px(28))
        self.setAccessibleName("Alarms and messages")
        self.alarm, self.message = "", ""
        self._fill: str | None = None

    def refresh(self, alarms: Alarms, resting_text: str, now_s: float) -> None:
        colours, alarm, fill = theme.colours, alarms.current, None
        if alarm:
            fills = {Tone.SIGHTING: colours.sighting[0], Tone.LOSS: colours.warn}
            fill = colours.idle if alarm.over else fills.get(alarm.tone, colours.bad)
        shown = alarms.banner_text, alarms.info(now_s) or ("" if alarm else resting_text), fill
        if shown != (self.alarm, self.message, self._fill):
            self.alarm, self.message, self._fill = shown
            self.setAccessibleDescription(f"{self.alarm} {self.message}".strip())
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, margin = QRectF(self.rect()), px(10)
        share = 0.0 if not self.alarm else 0.55 if self.message else 1.0
        left = area.adjusted(0, 0, -(1 - share) * area.width(), 0)
        with QPainter(self) as painter:
            if self.alarm:
                draw_card(painter, left, self._fill)
                draw_text(painter, left.adjusted(margin, 0, -px(130), 0), self.alarm, 15, True)
                draw_text(
                    painter, left.adjusted(0, 0, -margin, 0), "A acknowledges", 12, False, Qt.AlignmentFlag.AlignRight
                )
            painter.setPen(QColor(theme.colours.text))
            draw_text(painter, area.adjusted(left.width() + margin, 0, -margin, 0), self.message, 14)
