"""Colours and sizes: a theme for daylight, a dim one for night, and the scale that suits the screen."""

import functools
import tomllib
from dataclasses import dataclass
from importlib.resources import files

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPainter, QPalette, QScreen
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from evader_gui.models.station.condition import Headline
from workers.alerts.health import Level
from workers.model.geometry import clamp
from workers.model.messages.control import Mode

BUTTON_PX = 60
BUTTON_MM = 15
LEAST_WINDOW = 1280, 690  # what the layout needs at scale 1


@dataclass(frozen=True, slots=True)
class Colours:
    surface: str
    card: str
    line: str
    text: str
    muted: str
    trace: tuple[str, str]  # the lines of a graph
    sighting: tuple[str, str]  # the one fill that must catch the eye, and the text on it
    on_fill: str  # text on each of the fills below
    accent: str
    good: str
    warn: str
    bad: str
    replay: str
    idle: str

    def ink_on(self, fill: str | None) -> str:
        return self.text if fill is None else self.sighting[1] if fill == self.sighting[0] else self.on_fill

    def of_level(self, level: Level) -> str | None:
        return {Level.GOOD: self.good, Level.WARN: self.warn, Level.BAD: self.bad}.get(level)

    def of_mode(self, mode: Mode | None) -> str:
        if mode in (Mode.COASTING, Mode.SEARCHING):
            return self.warn
        fills = {Mode.FOLLOWING: self.sighting[0], Mode.MANUAL: self.accent, Mode.CALIBRATING: self.accent}
        return fills.get(mode, self.good) if mode else self.idle

    def of_headline(self, headline: Headline) -> str:
        return self.bad if headline.fault else self.of_mode(headline.mode)


THEMES = {
    "day": Colours(
        surface="#e9edf1",
        card="#ffffff",
        line="#b9c2cc",
        text="#0e141b",
        muted="#3c4652",
        trace=("#0a4fa8", "#b84a00"),
        sighting=("#ffd24a", "#0e141b"),
        on_fill="#ffffff",
        accent="#0a4a9a",
        good="#09602c",
        warn="#7d4200",
        bad="#a80f14",
        replay="#5a2a96",
        idle="#343f4c",
    ),
    "night": Colours(
        surface="#07090b",
        card="#13171c",
        line="#2a313a",
        text="#b4bcc5",
        muted="#8a949f",
        trace=("#5b93d6", "#c98a4b"),
        sighting=("#b8962e", "#07090b"),
        on_fill="#ccd2d8",
        accent="#143459",
        good="#0e3d21",
        warn="#4d3105",
        bad="#5e1215",
        replay="#37215a",
        idle="#222932",
    ),
}

_STYLE = """
QWidget {{ font-size: {body}px; }}
QMenuBar {{ background: transparent; }}
QMenuBar::item {{ padding: {tiny}px {pad}px; border-radius: {radius}px; }}
QMenu {{ background: {c.card}; border: 1px solid {c.line}; }}
QMenu::item {{ padding: {pad}px {wide}px; }}
QMenu::item:disabled {{ color: {c.line}; }}
QMenuBar::item:selected, QMenu::item:selected {{ background: {c.accent}; color: {c.on_fill}; }}
QLabel[kind="title"] {{ font-size: {title}px; font-weight: bold; }}
QLabel[kind="heading"] {{ font-weight: bold; padding-top: {pad}px; }}
QLabel[kind="hint"] {{ color: {c.muted}; font-size: {small}px; }}
QLabel[fill="good"], QLabel[fill="warn"], QLabel[fill="bad"], QLabel[fill="plain"] {{
    color: {c.on_fill}; background: {c.idle}; padding: {gap}px {pad}px; border-radius: {radius}px; }}
QLabel[fill="good"] {{ background: {c.good}; }}
QLabel[fill="warn"] {{ background: {c.warn}; }}
QLabel[fill="bad"] {{ background: {c.bad}; }}
QLabel[kind="question"] {{ background: {c.card}; border: {tiny}px solid {c.accent}; border-radius: {radius}px;
    font-weight: bold; padding: 0 {pad}px; }}
QLabel[kind="key"] {{ background: {c.card}; border: 1px solid {c.line}; border-radius: {radius}px;
    font-weight: bold; padding: {tiny}px {gap}px; }}
QPushButton {{ background: {c.card}; border: 1px solid {c.line}; border-radius: {radius}px; padding: {gap}px {pad}px; }}
QPushButton:pressed, QPushButton:checked, QPushButton[kind="main"] {{ background: {c.accent}; color: {c.on_fill}; }}
QPushButton:disabled {{ background: {c.surface}; color: {c.muted}; border-style: dashed; }}
QLineEdit, QListView {{ background: {c.card}; border: 1px solid {c.line}; border-radius: {radius}px; }}
QLineEdit {{ padding: {pad}px; }}
QComboBox {{ padding: {pad}px; }}
QListView::item {{ padding: {gap}px; border-bottom: 1px solid {c.surface}; }}
QListView::item:selected {{ background: {c.accent}; color: {c.on_fill}; }}
QPushButton:focus, QLineEdit:focus, QListView:focus {{ border: {tiny}px solid {c.trace[1]}; }}
QProgressBar {{ background: {c.card}; border: 1px solid {c.line}; border-radius: {radius}px; max-height: {body}px; }}
QProgressBar::chunk {{ background: {c.trace[0]}; border-radius: {radius}px; }}
QScrollArea {{ border: none; }}
QScrollBar:vertical {{ width: {body}px; background: {c.surface}; }}
QScrollBar::handle:vertical {{ background: {c.line}; border-radius: {radius}px; min-height: {wide}px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ height: 0; width: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""


class Theme:
    """The theme and scale in force. Widgets read it as they paint."""

    def __init__(self) -> None:
        self.colours = THEMES["day"]
        self.scale = 1.0

    def fit(self, screen: QScreen) -> None:
        """Large enough for gloves and for a dense screen, as far as the screen has room."""
        room = screen.availableSize()
        for_gloves = BUTTON_MM / 25.4 * screen.physicalDotsPerInch() / BUTTON_PX
        most = min(room.width() / LEAST_WINDOW[0], room.height() / (LEAST_WINDOW[1] + 30))
        self.scale = clamp(max(1.0, for_gloves, room.height() / 950), 0.5, max(0.5, most))

    def apply(self, app: QApplication, theme: str) -> None:
        self.colours = colours = THEMES[theme]
        role = QPalette.ColorRole
        palette = QPalette(QColor(colours.card), QColor(colours.surface))
        for roles, colour in (
            ((role.Text, role.WindowText, role.ButtonText), colours.text),
            ((role.Base, role.AlternateBase), colours.card),
            ((role.PlaceholderText,), colours.muted),
            ((role.Highlight,), colours.accent),
            ((role.HighlightedText,), colours.on_fill),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        app.setPalette(palette)
        sizes = {"tiny": 2, "gap": 4, "radius": 5, "pad": 8, "small": 12, "body": 14, "title": 19, "wide": 24}
        app.setStyleSheet(_STYLE.format(c=colours, **{name: px(size) for name, size in sizes.items()}))


theme = Theme()


def px(size: float) -> int:
    return round(size * theme.scale)


def font(size: float, bold: bool = False) -> QFont:
    chosen = QFont(QApplication.font())
    chosen.setPixelSize(max(1, px(size)))
    chosen.setBold(bold)
    return chosen


def draw_text(
    painter: QPainter,
    area: QRectF,
    text: str,
    size: float,
    bold: bool = False,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> None:
    """One line, made smaller if it would not fit, since fonts differ in width from system to system."""
    painter.setFont(font(size, bold))
    if (width := painter.fontMetrics().horizontalAdvance(text)) > max(0.0, area.width()):
        painter.setFont(font(int(max(0.6 * size, size * area.width() / width)), bold))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, round(area.width()) + px(3))
    painter.drawText(area, align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)


def draw_card(painter: QPainter, area: QRectF, fill: str | None = None) -> None:
    """A rounded plate. It leaves the pen in the colour of text that belongs on it."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(fill or theme.colours.line))
    painter.setBrush(QColor(fill or theme.colours.card))
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), px(5), px(5))
    painter.setPen(QColor(theme.colours.ink_on(fill)))


@functools.cache
def _glyph_paths() -> dict[str, str]:
    return tomllib.loads((files("resources") / "icons/glyphs.toml").read_text(encoding="utf-8"))


@functools.cache
def glyph(name: str, colour: str) -> QSvgRenderer:
    stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"'
    return QSvgRenderer(f'<svg viewBox="0 0 24 24"><path {stroke} d="{_glyph_paths()[name]}"/></svg>'.encode())


def app_icon() -> QIcon:
    return QIcon(str(files("resources") / "icons/evader.svg"))
