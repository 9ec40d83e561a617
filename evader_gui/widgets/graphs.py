"""Pointing error and zoom over the last half minute."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from evader_gui.models.graph_history import SPAN_S, round_range
from evader_gui.theme import font, px, theme

ERROR_RANGES_DEG = (0.2, 0.5, 1, 2, 5, 10, 30)
ZOOM_RANGES = (4, 10, 24, 40, 100)


class Plot(pg.PlotWidget):
    """Its axes stay put while the curves move: redrawing them costs several times more."""

    def __init__(self, title: str, unit: str, names: tuple[str, ...]) -> None:
        super().__init__(enableMenu=False)
        self._title, self._unit, self._names = title, unit, names
        self._range = 0.0, 0.0
        self.setAccessibleName(f"Graph of {title.lower()}")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setXRange(-SPAN_S, 0, padding=0.04)
        self.getAxis("bottom").setStyle(hideOverlappingLabels=False)
        self.getAxis("bottom").setTicks([[(-ago, f"-{ago} s" if ago else "now") for ago in range(0, 31, 10)]])
        self.getAxis("left").setWidth(px(44))
        self.getAxis("bottom").setHeight(px(18))
        self.curves = [pg.PlotCurveItem(connect="finite") for _ in names]
        for curve in self.curves:
            curve.setSegmentedLineMode("on")  # several times faster for a thick line
            self.addItem(curve)
        self._middle = self.addLine(y=0, z=-1)
        self._legend = pg.TextItem()
        self._legend.setParentItem(self.plotItem)
        self._legend.setPos(px(4), 0)
        self.plotItem.layout.setContentsMargins(0, px(18), px(6), 0)

    def restyle(self) -> None:
        colours = theme.colours
        self.setBackground(colours.card)
        self._middle.setPen(colours.line)
        for axis in map(self.getAxis, ("left", "bottom")):
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)
            axis.setTickFont(font(10))
        legend = f'<b style="color:{colours.muted}">{self._title}</b>'
        for curve, name, colour in zip(self.curves, self._names, colours.trace, strict=False):
            curve.setPen(colour, width=px(1))
            legend += f'&nbsp;&nbsp; <b style="color:{colour}">{name}</b>'
        self._legend.setFont(font(10))
        self._legend.setHtml(legend)

    def show_values(self, times_s: np.ndarray, values: np.ndarray, low: float, high: float) -> None:
        if (low, high) != self._range:
            self._range = low, high
            self.setYRange(low, high, padding=0.1)
            self.getAxis("left").setTicks([[(at, f"{at:g}{self._unit}") for at in (low, (low + high) / 2, high)]])
        for curve, column in zip(self.curves, values, strict=True):
            curve.setData(times_s, column.clip(2 * low, 2 * high))


class Graphs(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.error = Plot("POINTING ERROR", "°", ("pan", "tilt"))
        self.zoom = Plot("ZOOM", "x", ("",))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(px(3))
        for plot, share in ((self.error, 4), (self.zoom, 3)):
            plot.setMinimumHeight(px(64))
            column.addWidget(plot, share)
        self.restyle()

    def restyle(self) -> None:
        self.error.restyle()
        self.zoom.restyle()

    def refresh(self, columns: np.ndarray) -> None:
        times_s, errors, zooms = columns[0], columns[1:3], columns[3:]
        reach_deg = round_range(errors[:, times_s > -SPAN_S / 2], ERROR_RANGES_DEG)
        self.error.show_values(times_s, errors, -reach_deg, reach_deg)
        self.zoom.show_values(times_s, zooms, 0, round_range(np.nan_to_num(zooms).max(1, initial=0), ZOOM_RANGES))
