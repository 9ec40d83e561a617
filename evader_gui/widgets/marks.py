"""What is drawn over the picture. Everything is outlined in black and white, to show on any background."""

import math
from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from evader_gui.models.setup.survey import sector_outline
from evader_gui.models.view_state import ViewState
from evader_gui.theme import draw_text, font, px
from workers.model.geometry import Size
from workers.model.messages.control import Mode
from workers.model.messages.tracking import TrackStatus
from workers.model.overlay import OverlayBox

WHITE, BLACK, GREY = QColor("white"), QColor("black"), QColor("#b8b8b8")
YELLOW, SHADE = QColor("#ffd24a"), QColor(0, 0, 0, 200)


def stroke(painter: QPainter, path: QPainterPath, colour: QColor, width: float, dashed: bool = False) -> None:
    pen = QPen(colour, px(width), Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
    under = QPen(pen)
    under.setStyle(Qt.PenStyle.SolidLine)
    under.setColor(BLACK)
    under.setWidth(px(width) + 2 * px(1))
    painter.strokePath(path, under)
    painter.strokePath(path, pen)


def stroke_box(painter: QPainter, box: QRectF, colour: QColor, width: float, dashed: bool = False) -> None:
    path = QPainterPath()
    path.addRect(QRectF(box.toRect()))
    stroke(painter, path, colour, width, dashed)


def chip(
    painter: QPainter, text: str, at: QPointF, within: QRectF, size: int = 13, fill: QColor = SHADE, ink: QColor = WHITE
) -> QRectF:
    """A label with its top-left corner `at`, moved as needed to stay `within`."""
    painter.setFont(font(size, True))
    width = min(painter.fontMetrics().horizontalAdvance(text) + px(12), within.width())
    height = px(size + 8)
    x = max(within.left(), min(at.x(), within.right() - width))
    area = QRectF(x, max(within.top(), min(at.y(), within.bottom() - height)), width, height)
    painter.fillRect(area, fill)
    painter.setPen(ink)
    draw_text(painter, area.adjusted(px(5), 0, -px(5), 0), text, size, True, Qt.AlignmentFlag.AlignHCenter)
    return area


def draw_world(painter: QPainter, scene: ViewState, size: Size, to_screen: QTransform) -> None:
    """All that belongs to the picture itself: ignored areas, the centre and the objects."""
    picture = to_screen.mapRect(QRectF(0, 0, *size))
    for sector in scene.ignored:
        if scene.pose and (points := sector_outline(sector, scene.pose, size)):
            _draw_ignored(painter, to_screen.map(QPolygonF([QPointF(*point) for point in points])), picture)
    if scene.overlay.mode not in (Mode.FOLLOWING, Mode.COASTING):
        _draw_cross(painter, picture.center())
    if scene.overlay.size != size:
        return
    painter.setPen(QPen(YELLOW, px(3)))
    for point in scene.overlay.moving_points:
        if not any(outline.frame_box(2).contains(point) for outline in scene.overlay.outlines):
            painter.drawPoint(to_screen.map(QPointF(*point)))
    zoomed = scene.overlay.mode is not Mode.WATCHING  # only then did the camera push it out of the picture
    for outline in scene.overlay.outlines:
        box = outline.frame_box(px(7) / to_screen.m11())
        area = to_screen.mapRect(QRectF(box.x, box.y, box.w, box.h))
        selected = outline.number == scene.selected
        if picture.contains(area.center()):
            _draw_outline(painter, outline, area, selected)
            if selected or scene.overlay.is_labelled(outline):
                _draw_label(painter, outline, area, picture, selected)
        elif (
            outline.status is TrackStatus.CONFIRMED or selected or (zoomed and outline.status is TrackStatus.CANDIDATE)
        ):
            _draw_edge_arrow(painter, outline, area.center(), picture, selected)


def _draw_ignored(painter: QPainter, polygon: QPolygonF, picture: QRectF) -> None:
    path = QPainterPath()
    path.addPolygon(polygon)
    path.closeSubpath()
    painter.fillPath(path, QColor(0, 0, 0, 70))
    stroke(painter, path, GREY, 1)
    if (part := polygon.boundingRect() & picture).width() > px(70):
        chip(painter, "ignored", part.bottomLeft(), part, 11, ink=GREY)


def _draw_cross(painter: QPainter, centre: QPointF) -> None:
    path = QPainterPath()
    for way in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
        path.moveTo(QPointF(centre.toPoint()) + way * px(14))
        path.lineTo(QPointF(centre.toPoint()) + way * px(28))
    stroke(painter, path, WHITE, 1)


def _draw_outline(painter: QPainter, outline: OverlayBox, area: QRectF, selected: bool) -> None:
    """What is not known to be a drone gets only corners, and what is ignored only faint ones."""
    if selected or outline.status is TrackStatus.CONFIRMED:
        stroke_box(painter, area, YELLOW if selected else WHITE, 3 if outline.followed else 1, not outline.seen)
        return
    path, arm = QPainterPath(), min(area.width(), area.height()) / 4
    for x, y, across, down in ((area.left(), area.top(), arm, arm), (area.right(), area.bottom(), -arm, -arm)):
        path.moveTo(round(x + across), round(y))
        path.lineTo(round(x), round(y))
        path.lineTo(round(x), round(y + down))
    _stroke_faintly(painter, path, 0.3 if outline.status is TrackStatus.IGNORED or not outline.seen else 0.75)


def _stroke_faintly(painter: QPainter, path: QPainterPath, opacity: float) -> None:
    painter.setOpacity(opacity)
    stroke(painter, path, WHITE, 1)
    painter.setOpacity(1.0)


def _draw_label(painter: QPainter, outline: OverlayBox, area: QRectF, picture: QRectF, selected: bool) -> None:
    above = area.top() - px(24) >= picture.top()
    at = QPointF(area.left() - px(2), area.top() - px(24) if above else area.bottom() + px(3))
    chip(
        painter,
        outline.label,
        at,
        picture,
        13 if selected or outline.status is TrackStatus.CONFIRMED else 11,
        *((YELLOW, BLACK) if selected else (SHADE, WHITE)),
    )


def _draw_edge_arrow(painter: QPainter, outline: OverlayBox, place: QPointF, picture: QRectF, selected: bool) -> None:
    way = place - picture.center()
    reach = max(abs(way.x()) / (picture.width() / 2 - px(6)), abs(way.y()) / (picture.height() / 2 - px(6)))
    tip, angle = picture.center() + way / reach, math.degrees(math.atan2(-way.y(), way.x()))
    path = QPainterPath(tip + QLineF.fromPolar(px(16), angle + 145).p2())
    path.lineTo(tip)
    path.lineTo(tip + QLineF.fromPolar(px(16), angle - 145).p2())
    if not (selected or outline.status is TrackStatus.CONFIRMED):
        _stroke_faintly(painter, path, 0.3)
        return
    stroke(painter, path, YELLOW if selected else WHITE, 3)
    at = tip - QLineF.fromPolar(px(44), angle).p2() - QPointF(px(90), px(10))
    age = f"seen {outline.age_s:.0f} s ago" if outline.age_s >= 1 else "just left"
    chip(
        painter,
        f"{outline.name}, {age}",
        at,
        picture.adjusted(px(26), px(26), -px(26), -px(26)),
        ink=YELLOW if selected else WHITE,
    )


def draw_words(painter: QPainter, scene: ViewState, view: QRectF) -> None:
    inside = view.adjusted(px(8), px(8), -px(8), -px(8))
    at = inside.topLeft()
    for badge in scene.badges:
        loud = badge.split()[0].isupper()
        area = chip(painter, badge, at, inside, 13, *((WHITE, BLACK) if loud else (SHADE, WHITE)))
        at = area.topRight() + QPointF(px(4), 0)
    for line in filter(None, (scene.prompt, scene.overlay.detail_text, scene.remark)):
        inside.setBottom(chip(painter, line, inside.bottomLeft(), inside, 17).top() - px(4))


def draw_notice(painter: QPainter, lines: Sequence[str], view: QRectF) -> None:
    painter.fillRect(view, QColor(0, 0, 0, 165))
    painter.setPen(WHITE)
    headline = QRectF(view.left() + px(30), view.center().y() - px(60), view.width() - px(60), px(56))
    draw_text(painter, headline, lines[0], 38, True, Qt.AlignmentFlag.AlignHCenter)
    painter.setFont(font(16))
    below = QRectF(headline.bottomLeft(), view.bottomRight() - QPointF(px(30), 0))
    painter.drawText(
        below, Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap, "\n".join(filter(None, lines[1:]))
    )
