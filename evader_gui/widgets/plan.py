"""The plan view: cameras, bearings, tracks and cues from above, over range rings or the user's map. North is up."""

from collections.abc import Mapping
from functools import cache, lru_cache, partial
from pathlib import Path

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTextDocumentFragment,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from evader_gui.models.map_tiles import MapTiles
from evader_gui.models.plan import PlanModel, distance_text
from evader_gui.theme import font, px, theme
from workers.model.errors import BadInput
from workers.model.geometry import Point
from workers.model.messages.situation import Situation

RINGS = 4
TILES_KEPT = 200
MAP_OPACITY = 0.6
_ARC_STEPS = 16  # Qt counts sixteenths of a degree


class PlanView(QWidget):
    """The wheel zooms, and a double click fits the view again."""

    def __init__(self) -> None:
        super().__init__()
        self.model = PlanModel()
        self.footnote = ""  # the map's credit, or why it cannot be shown
        self._map_path: str | None = None
        self._map: MapTiles | None = None
        self.setAccessibleName("Plan of the site")
        self.setMinimumSize(px(120), px(100))

    def use_map(self, path: str | None) -> None:
        if path == self._map_path:
            return
        if self._map:
            self._map.close()
        self._map_path, self._map, self.footnote = path, None, ""
        try:
            if path:
                self._map = MapTiles(Path(path).expanduser())
                self._picture = lru_cache(TILES_KEPT)(partial(_decoded, self._map))
                self.footnote = _plain(self._map.attribution)
        except BadInput as problem:
            self.footnote = str(problem)
        self.update()

    def refresh(self, situation: Situation | None, sightings: Mapping[int, int]) -> None:
        self.model.take(situation, sightings)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if turned := event.angleDelta().y():
            self.model.zoom(1 if turned > 0 else -1)
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.model.zoom(0)
        self.update()

    def pixel(self, at_m: Point) -> QPointF:
        return QRectF(self.rect()).center() + QPointF(at_m[0], -at_m[1]) * self._px_per_m

    @property
    def _px_per_m(self) -> float:
        return max(1.0, min(self.width(), self.height()) / 2 - px(4)) / self.model.reach_m

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colours.card))
            painter.setFont(font(10))
            if self._map and self.model.cameras:
                self._draw_map(painter, self._map)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_rings(painter)
            self._draw_cameras(painter)
            self._draw_cues(painter)
            self._draw_objects(painter)
            painter.setPen(QColor(theme.colours.muted))
            margin = self.rect().adjusted(px(4), px(2), -px(4), -px(2))
            painter.drawText(margin, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft, "N ↑")
            painter.drawText(margin, Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap, self.footnote)

    def _draw_map(self, painter: QPainter, tiles: MapTiles) -> None:
        scale = self._px_per_m
        painter.setOpacity(MAP_OPACITY)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        for tile in tiles.around(self.model.origin, max(self.width(), self.height()) / 2 / scale, 1 / scale):
            corners = (tile.west_m, tile.north_m), (tile.west_m + tile.side_m, tile.north_m - tile.side_m)
            if not (picture := self._picture(tile.key)).isNull():
                painter.drawImage(QRectF(*map(self.pixel, corners)), picture)
        painter.setOpacity(1.0)

    def _draw_rings(self, painter: QPainter) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for ring in range(1, RINGS + 1):
            radius_m = self.model.reach_m * ring / RINGS
            painter.setPen(_pen(theme.colours.line))
            painter.drawEllipse(self._circle((0, 0), radius_m))
            if ring % 2 == 0:
                painter.setPen(QColor(theme.colours.muted))
                painter.drawText(self.pixel((0, -radius_m)) + QPointF(px(2), -px(3)), distance_text(radius_m))

    def _draw_cameras(self, painter: QPainter) -> None:
        blue = theme.colours.trace[0]
        for index, (at_m, view) in enumerate(self.model.cameras):
            if view.heading_deg is not None:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(_faint(blue))
                self._draw_wedge(painter, at_m, view.heading_deg - view.fov_deg / 2, view.fov_deg)
            if view.limits_deg:
                painter.setPen(_pen(theme.colours.muted, style=Qt.PenStyle.DotLine))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                self._draw_wedge(painter, at_m, *view.limits_deg)
            painter.setPen(_pen(blue))
            painter.setBrush(QColor(theme.colours.card if view.heading_deg is None else blue))
            painter.drawEllipse(self.pixel(at_m), px(3), px(3))
            self._label(painter, at_m, view.name, blue, lines_down=1.5 * index + 0.5)

    def _draw_wedge(self, painter: QPainter, at_m: Point, left_deg: float, width_deg: float) -> None:
        angles = round((90 - left_deg) * _ARC_STEPS), -round(width_deg * _ARC_STEPS)
        painter.drawPie(self._circle(at_m, self.model.reach_m), *angles)

    def _draw_cues(self, painter: QPainter) -> None:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for cue in self.model.cues:
            colour = theme.colours.muted if cue.crewed else theme.colours.text
            corners = ((0, -5), (4, 4), (-4, 4)) if cue.crewed else ((0, -6), (6, 0), (0, 6), (-6, 0))
            painter.setPen(_pen(colour))
            painter.drawPolygon(QPolygonF([self.pixel(cue.at_m) + QPointF(px(x), px(y)) for x, y in corners]))
            self._label(painter, cue.at_m, cue.label, colour)

    def _draw_objects(self, painter: QPainter) -> None:
        colours = {True: theme.colours.trace[1], False: theme.colours.muted}
        for line in self.model.lines:
            painter.setPen(_pen(colours[line.confirmed], style=Qt.PenStyle.DashLine))
            painter.drawLine(self.pixel(line.start_m), self.pixel(line.end_m))
            self._label(painter, line.end_m, line.label, colours[line.confirmed])
        for track in self.model.tracks:
            colour = colours[track.confirmed]
            painter.setPen(_pen(colour, 1.5))
            painter.drawPolyline(QPolygonF([self.pixel(point) for point in track.trail_m]))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(_faint(colour))
            painter.drawEllipse(self._circle(track.at_m, track.error_m))
            painter.setBrush(QColor(colour))
            painter.drawEllipse(self.pixel(track.at_m), px(4), px(4))
            self._label(painter, track.at_m, track.label, colour)

    def _label(self, painter: QPainter, at_m: Point, text: str, colour: str, lines_down: float = -0.5) -> None:
        """On whichever side of the mark has room."""
        metrics, at = painter.fontMetrics(), self.pixel(at_m)
        size = metrics.size(0, text)
        left = at.x() + px(8) if at.x() + px(8) + size.width() < self.width() else at.x() - px(8) - size.width()
        painter.setPen(QColor(colour))
        painter.drawText(QRectF(QPointF(left, at.y() + lines_down * metrics.height()), size), 0, text)

    def _circle(self, at_m: Point, radius_m: float) -> QRectF:
        corner = QPointF(radius_m, radius_m) * self._px_per_m
        return QRectF(self.pixel(at_m) - corner, self.pixel(at_m) + corner)


def _decoded(tiles: MapTiles, key: tuple[int, int, int]) -> QImage:
    return QImage.fromData(tiles.picture(key))


def _plain(html: str) -> str:
    """A map's credit is usually a link."""
    return QTextDocumentFragment.fromHtml(html[:1000]).toPlainText()


def _pen(colour: str, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width * theme.scale, style)


@cache
def _faint(colour: str) -> QColor:
    faint = QColor(colour)
    faint.setAlphaF(0.18)
    return faint
