"""A session or a file along its time: who was steering, sightings, gaps, marks and losses. The wheel zooms it."""

from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QWidget

from evader_gui.models.playback.file_player import FilePlayer
from evader_gui.models.playback.replay import Replay
from evader_gui.models.playback.time_window import ticks
from evader_gui.theme import draw_card, draw_text, px, theme
from workers.model.geometry import clamp
from workers.model.overlay import span_text, utc_text
from workers.recording.read.timeline import Span

LANES = ("STEERING", "SIGHTINGS", "EVENTS")
LANE_PX, CAPTION_PX, CLOCK_PX, SCALE_PX, TICK_PX = 17, 76, 150, 16, 96
SIGNS = {"mark": "⚑", "loss": "✕", "fault": "!", "clock": "!"}
NOTCH = 1.6


class TimelineBar(QWidget):
    sought = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self._replay: Replay | None = None
        self.shown = Span(0.0, 1.0)
        self._lanes: tuple[str, ...] = LANES
        self._drawn: tuple[object, QPixmap] | None = None
        self.setAccessibleName("Timeline")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def refresh(self, replay: Replay | None) -> None:
        self._replay = replay
        self.setVisible(replay is not None)
        if replay:
            self._lanes = LANES[1:] if isinstance(replay, FilePlayer) else LANES
            self.setFixedHeight(px(len(self._lanes) * (LANE_PX + 2) + SCALE_PX + 8))
            replay.time_window.follow(replay.player.position_s, replay.whole)
            self.shown = replay.time_window.within(replay.whole)
            self.setAccessibleDescription(replay.position_text)
            self.update()

    @property
    def track(self) -> QRectF:
        return QRectF(self.rect()).adjusted(px(CAPTION_PX), px(5), -px(CLOCK_PX), -px(5))

    def _x(self, time_s: float) -> float:
        share = (time_s - self.shown.start_s) / self.shown.length_s
        return self.track.x() + self.track.width() * clamp(share, 0.0, 1.0)

    def _time_s(self, x: float) -> float:
        return self.shown.start_s + self.shown.length_s * clamp((x - self.track.x()) / self.track.width(), 0.0, 1.0)

    def _cell(self, lane: str, span: Span) -> QRectF:
        left, right, top = self._x(span.start_s), self._x(span.end_s), self._lanes.index(lane) * px(LANE_PX + 2)
        return QRectF(left, self.track.y() + top, max(px(2), right - left), px(LANE_PX))

    def _across(self, span: Span) -> QRectF:
        return self._cell(self._lanes[0], span) | self._cell(self._lanes[-1], span)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (replay := self._replay) is None:
            return
        key = replay, id(replay.session.timeline), self.shown, self.size(), theme.colours
        if self._drawn is None or self._drawn[0] != key:
            self._drawn = key, self._draw_lanes(replay)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._drawn[1])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if replay.span and replay.span.meets(self.shown):
                painter.setPen(QPen(QColor(theme.colours.trace[1]), px(3)))
                painter.drawRect(self._across(replay.span))
            self._draw_position(painter, replay)

    def _draw_position(self, painter: QPainter, replay: Replay) -> None:
        x, ink = round(self._x(replay.player.position_s)), QColor(theme.colours.text)
        painter.setPen(ink)
        painter.setBrush(ink)
        clock = QRectF(self.track.right() + px(8), 0, px(CLOCK_PX - 16), self.height())
        draw_text(painter, clock, replay.position_text, 16, True, Qt.AlignmentFlag.AlignHCenter)
        high = self._across(self.shown).bottom() + px(2)
        painter.fillRect(QRectF(x - px(2), 0, px(4), high), QColor(theme.colours.card))
        painter.fillRect(QRectF(x - px(1), 0, px(2), high), ink)
        painter.drawPolygon(QPolygonF([QPointF(x - px(6), 0), QPointF(x + px(6), 0), QPointF(x, px(7))]))

    def _draw_lanes(self, replay: Replay) -> QPixmap:
        colours = theme.colours
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(colours.surface))
        with QPainter(pixmap) as painter:
            draw_card(painter, QRectF(self.rect()))
            painter.setPen(QColor(colours.muted))
            for lane in self._lanes:
                painter.fillRect(cell := self._cell(lane, self.shown), QColor(colours.surface))
                draw_text(painter, QRectF(px(7), cell.y(), px(CAPTION_PX - 10), cell.height()), lane, 10, True)
            self._draw_scale(painter, replay)
            for lane, span, fill, text in _blocks(replay):
                if lane in self._lanes and span.meets(self.shown):
                    _draw_block(painter, self._cell(lane, span), fill, text)
                    if lane == "EVENTS":
                        hatch = QBrush(colours.muted, Qt.BrushStyle.BDiagPattern)
                        painter.fillRect(self._cell("SIGHTINGS", span), hatch)
            for entry in (entry for entry in replay.story if entry.kind in SIGNS and self.shown.holds(entry.time_s)):
                cell = self._cell("EVENTS", Span(entry.time_s, entry.time_s)).adjusted(-px(7), 0, px(6), 0)
                draw_card(painter, cell, {"mark": colours.accent, "loss": colours.warn}.get(entry.kind, colours.bad))
                draw_text(painter, cell, SIGNS[entry.kind], 11, True, Qt.AlignmentFlag.AlignHCenter)
        return pixmap

    def _draw_scale(self, painter: QPainter, replay: Replay) -> None:
        utc_offset_s, top = replay.clock_offset_s(self.shown.start_s), self._across(self.shown).bottom()
        offset_s = -replay.whole.start_s if utc_offset_s is None else utc_offset_s
        draw_text(painter, QRectF(px(7), top, px(40), px(SCALE_PX + 4)), "UTC" * (utc_offset_s is not None), 10, True)
        step_s, times_s = ticks(self.shown, offset_s, max(2, int(self.track.width() / px(TICK_PX))))
        for time_s in times_s:
            clock_s, x = round(time_s + offset_s, 1), self._x(time_s)
            text = span_text(clock_s) if utc_offset_s is None else utc_text(clock_s, "seconds").split()[1]
            text += f".{round(clock_s * 10) % 10}" if step_s < 1 else ""
            painter.drawLine(QPointF(x, top), QPointF(x, top + px(4)))
            place = QRectF(x - px(TICK_PX / 2), top + px(3), px(TICK_PX), px(SCALE_PX))
            draw_text(painter, place, text, 10, False, Qt.AlignmentFlag.AlignHCenter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.sought.emit(self._time_s(event.position().x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._replay:
            self._replay.zoom(NOTCH ** clamp(event.angleDelta().y() / 120, -30, 30), self._time_s(event.position().x()))
            self.refresh(self._replay)


def _blocks(replay: Replay) -> Iterator[tuple[str, Span, str, str]]:
    colours, timeline = theme.colours, replay.session.timeline
    yield from (("STEERING", each, colours.of_mode(each.mode), each.mode.upper()) for each in timeline.steering)
    yield from (("SIGHTINGS", each, colours.sighting[0], f"Sighting {each.number}") for each in timeline.sightings)
    if replay.unsearched:
        yield "EVENTS", replay.unsearched, colours.idle, "not searched yet"
    elif not isinstance(replay, FilePlayer):
        yield from (("EVENTS", gap, colours.idle, "no video") for gap in timeline.gaps)


def _draw_block(painter: QPainter, cell: QRectF, fill: str, text: str) -> None:
    painter.fillRect(cell, QColor(fill))
    painter.setPen(QColor(theme.colours.ink_on(fill)))
    number = text.split()[-1] if text[-1].isdigit() else ""
    if shown := next((each for each in (text, number) if cell.width() > px(8 * len(each) + 4)), ""):
        draw_text(painter, cell.adjusted(px(3), 0, 0, 0), shown, 10, True)
