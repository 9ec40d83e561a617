"""A session from end to end: who was steering, sightings, gaps, marks and losses."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QWidget

from evader_gui.models.replay import Replay
from evader_gui.theme import draw_card, draw_text, px, theme
from workers.model.geometry import clamp
from workers.recording.read.timeline import Span

LANES = ("STEERING", "SIGHTINGS", "EVENTS")
LANE_PX, CAPTION_PX, CLOCK_PX = 17, 76, 136
SIGNS = {"mark": "⚑", "loss": "✕", "fault": "!", "clock": "!"}


class TimelineBar(QWidget):
    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._replay: Replay | None = None
        self._lanes: tuple[object, QPixmap] | None = None
        self.setFixedHeight(px(len(LANES) * (LANE_PX + 2) + 8))
        self.setAccessibleName("Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def refresh(self, replay: Replay | None) -> None:
        self._replay = replay
        self.setVisible(replay is not None)
        self.setAccessibleDescription(replay.position_text if replay else "")
        self.update()

    @property
    def track(self) -> QRectF:
        return QRectF(self.rect()).adjusted(px(CAPTION_PX), px(5), -px(CLOCK_PX), -px(5))

    def _x(self, replay: Replay, time_s: float) -> float:
        return self.track.x() + self.track.width() * min(1.0, time_s / max(replay.session.duration_s, 1e-3))

    def _cell(self, replay: Replay, lane: int, span: Span) -> QRectF:
        left, right = self._x(replay, span.start_s), self._x(replay, span.end_s)
        return QRectF(left, self.track.y() + lane * px(LANE_PX + 2), max(px(2), right - left), px(LANE_PX))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (replay := self._replay) is None:
            return
        key = replay, self.size(), theme.colours
        if self._lanes is None or self._lanes[0] != key:
            self._lanes = key, self._draw_lanes(replay)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes[1])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if replay.span:
                painter.setPen(QPen(QColor(theme.colours.trace[1]), px(3)))
                painter.drawRect(self._cell(replay, 0, replay.span) | self._cell(replay, len(LANES) - 1, replay.span))
            self._draw_position(painter, replay)

    def _draw_position(self, painter: QPainter, replay: Replay) -> None:
        x, ink = round(self._x(replay, replay.player.position_s)), QColor(theme.colours.text)
        painter.fillRect(QRectF(x - px(2), 0, px(4), self.height()), QColor(theme.colours.card))
        painter.fillRect(QRectF(x - px(1), 0, px(2), self.height()), ink)
        painter.setPen(ink)
        painter.setBrush(ink)
        painter.drawPolygon(QPolygonF([QPointF(x - px(6), 0), QPointF(x + px(6), 0), QPointF(x, px(7))]))
        clock = QRectF(self.track.right() + px(8), 0, px(CLOCK_PX - 16), self.height())
        draw_text(painter, clock, replay.position_text, 16, True, Qt.AlignmentFlag.AlignHCenter)

    def _draw_lanes(self, replay: Replay) -> QPixmap:
        colours, timeline = theme.colours, replay.session.timeline
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(colours.surface))
        with QPainter(pixmap) as painter:
            draw_card(painter, QRectF(self.rect()))
            painter.setPen(QColor(colours.muted))
            for lane, caption in enumerate(LANES):
                painter.fillRect(cell := self._cell(replay, lane, replay.session.whole), QColor(colours.surface))
                draw_text(painter, QRectF(px(7), cell.y(), px(CAPTION_PX - 10), cell.height()), caption, 10, True)
            for steered in timeline.steering:
                _draw_block(
                    painter, self._cell(replay, 0, steered), colours.of_mode(steered.mode), steered.mode.upper()
                )
            for sighting in timeline.sightings:
                _draw_block(painter, self._cell(replay, 1, sighting), colours.good, f"Sighting {sighting.number}")
            for gap in timeline.gaps:
                _draw_block(painter, cell := self._cell(replay, 2, gap), colours.idle, "no video")
                painter.fillRect(cell | self._cell(replay, 1, gap), QBrush(colours.muted, Qt.BrushStyle.BDiagPattern))
            for entry in (entry for entry in replay.story if entry.kind in SIGNS):
                cell = self._cell(replay, 2, Span(entry.time_s, entry.time_s)).adjusted(-px(7), 0, px(6), 0)
                draw_card(painter, cell, {"mark": colours.accent, "loss": colours.warn}.get(entry.kind, colours.bad))
                draw_text(painter, cell, SIGNS[entry.kind], 11, True, Qt.AlignmentFlag.AlignHCenter)
        return pixmap

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._replay:
            share = clamp((event.position().x() - self.track.x()) / self.track.width(), 0.0, 1.0)
            self.sought.emit(share * self._replay.session.duration_s)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)


def _draw_block(painter: QPainter, cell: QRectF, fill: str, text: str) -> None:
    painter.fillRect(cell, QColor(fill))
    painter.setPen(QColor(theme.colours.on_fill))
    if cell.width() > px(12):
        roomy = cell.width() > px(8 * len(text))
        draw_text(painter, cell.adjusted(px(3), 0, 0, 0), text if roomy else text.split()[-1][:1], 10, True)
