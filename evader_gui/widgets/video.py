"""The picture, with its overlays and inset. It takes clicks, drags and the wheel."""

import cv2
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QRegion, QTransform, QWheelEvent
from PySide6.QtWidgets import QWidget

from evader_gui.models.view_state import ViewState
from evader_gui.theme import px, theme
from evader_gui.widgets import marks
from workers.model.frame import Frame
from workers.model.geometry import Box, Size

REACH_PX = 40
DRAG_PX = 12  # a gloved tap slides a little
INSET_PX = 200, 150
MOST_CONVERTED_PX = 1920  # a wider view stretches the picture as it is drawn, which is cheaper


def to_image(frame: Frame, size: Size, region: Box | None = None) -> QImage:
    width, height = (max(2, side & ~1) for side in size)
    pixels = cv2.cvtColor(frame.i420(region, (width, height)), cv2.COLOR_YUV2BGRA_I420)
    return QImage(pixels.data, width, height, QImage.Format.Format_RGB32)


class VideoView(QWidget):
    """Its signals are in the pixels of the frame on show."""

    clicked = Signal(object, float)  # the point, and how far a click reaches
    boxed = Signal(object)
    wheeled = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.scene = ViewState()
        self.painted = False
        self.frames_painted = 0
        self._converted: tuple[Frame, Size, QImage] | None = None
        self._drag: QRectF | None = None
        self.setAccessibleName("Video")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Tab means "next object" here, so it would be a dead end
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(px(320), px(180))

    def show_scene(self, scene: ViewState) -> None:
        self.scene = scene
        self.update()

    def picture_area(self, size: Size) -> QRectF:
        fitted = QSizeF(*size).scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        width, height = (max(2, int(side) & ~1) for side in (fitted.width(), fitted.height()))
        return QRectF((self.width() - width) // 2, (self.height() - height) // 2, width, height)

    def to_screen(self, size: Size) -> QTransform:
        area = self.picture_area(size)
        return QTransform(area.width() / size[0], 0, 0, area.height() / size[1], area.x(), area.y())

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted = True
        scene, view = self.scene, QRectF(self.rect())
        picture = self.picture_area(scene.frame.size) if scene.frame else QRectF()
        with QPainter(self) as painter:
            painter.setClipRegion(QRegion(self.rect()) - QRegion(picture.toRect()))
            painter.fillRect(view, QColor("#0b0e12"))
            painter.setClipping(False)
            if scene.frame:
                painter.drawImage(picture, self._image(scene.frame, picture))
                painter.setClipRect(picture)
                marks.draw_world(painter, scene, scene.frame.size, self.to_screen(scene.frame.size))
                painter.setClipping(False)
                self._draw_inset(painter, scene.frame)
            if scene.notice:
                marks.draw_notice(painter, scene.notice, view)
            if scene.replay:
                marks.stroke_box(painter, view.adjusted(px(2), px(2), -px(2), -px(2)), QColor(theme.colours.replay), 5)
            marks.draw_words(painter, scene, view)
            if self._drag is not None:
                marks.stroke_box(painter, self._drag.normalized(), marks.YELLOW, 2)

    def _image(self, frame: Frame, picture: QRectF) -> QImage:
        width = picture.width() * self.devicePixelRatioF()
        width = min(width, max(frame.size[0], MOST_CONVERTED_PX))
        size = round(width), round(width * picture.height() / picture.width())
        if self._converted is None or self._converted[0] is not frame:
            self.frames_painted += 1
        elif self._converted[1] == size:
            return self._converted[2]
        self._converted = frame, size, to_image(frame, size)
        return self._converted[2]

    def _draw_inset(self, painter: QPainter, frame: Frame) -> None:
        subject = self.scene.subject
        if subject is None or not Box(0, 0, *frame.size).contains(subject.box.centre):
            return
        width, height = map(px, INSET_PX)
        span = max(40.0, 1.6 * subject.box.w, 1.6 * subject.box.h * width / height)
        to_screen = self.to_screen(frame.size)
        gain = width / span / to_screen.m11()
        if gain < 1.3:
            return  # the picture itself shows it as large
        area = QRectF(self.width() - width - px(8), px(8), width, height)
        if area.adjusted(-px(60), 0, 0, px(60)).contains(to_screen.map(QPointF(*subject.box.centre))):
            area.moveBottom(self.height() - px(8))
        region = Box.around(subject.box.centre, span, span * height / width)
        painter.drawImage(area, to_image(frame, (width, height), region))
        marks.stroke_box(painter, area, marks.WHITE, 1)
        marks.chip(painter, f"{subject.name}, magnified {gain:.1f}x", area.bottomLeft(), area, 10)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and not self.scene.replay:
            self._drag = QRectF(event.position(), event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is not None:
            self._drag.setBottomRight(event.position())
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        self.update()
        if drag is None or (frame := self.scene.frame) is None:
            return
        start, picture = drag.topLeft(), self.picture_area(frame.size)
        to_frame, _ = self.to_screen(frame.size).inverted()
        dragged = QRectF(start, event.position()).normalized() & picture
        if max(dragged.width(), dragged.height()) > px(DRAG_PX) and not dragged.isEmpty():
            box = to_frame.mapRect(dragged)
            self.boxed.emit(Box(box.x(), box.y(), box.width(), box.height()))
        elif picture.contains(start):
            self.clicked.emit(to_frame.map(start).toTuple(), px(REACH_PX) * to_frame.m11())

    def wheelEvent(self, event: QWheelEvent) -> None:
        if notches := event.angleDelta().y() / 120:
            self.wheeled.emit(notches)
