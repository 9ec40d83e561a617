"""A camera in small: the live one while a replay has the large picture, or another of the site's."""

from PySide6.QtCore import QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from evader_gui.models.station.condition import Headline
from evader_gui.theme import draw_card, draw_text, px, theme
from evader_gui.widgets.video import to_image
from workers.model.frame import Frame


class LiveMonitor(QWidget):
    pressed = Signal()

    def __init__(self, word_px: int = 28, text_px: int = 16) -> None:
        super().__init__()
        self._word_px, self._text_px, self.title = word_px, text_px, ""
        self.headline = Headline("")
        self.image: QImage | None = None
        self.setAccessibleName("Live camera")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def refresh(self, frame: Frame | None, headline: Headline, title: str = "LIVE") -> None:
        self.setFixedHeight(px(self._word_px) + self.width() * 9 // 16)
        self.headline, self.image, self.title = headline, None, title
        if frame:
            size = QSizeF(*frame.size).scaled(self._picture.size(), Qt.AspectRatioMode.KeepAspectRatio)
            self.image = to_image(frame, (round(size.width()), round(size.height())))
        self.setAccessibleDescription(headline.word)
        self.update()

    @property
    def _picture(self) -> QRectF:
        return QRectF(self.rect()).adjusted(0, px(self._word_px), 0, 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.pressed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_card(
                painter, word := QRectF(0, 0, self.width(), px(self._word_px)), theme.colours.of_headline(self.headline)
            )
            draw_text(
                painter, word.adjusted(px(8), 0, -px(8), 0), f"{self.title}: {self.headline.word}", self._text_px, True
            )
            painter.fillRect(self._picture, QColor("black"))
            if self.image:
                painter.setOpacity(0.4 if self.headline.fault else 1.0)
                painter.drawImage(self._picture.center() - QRectF(self.image.rect()).center(), self.image)
