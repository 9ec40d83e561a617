"""The report's plots, as plain data for its SVG."""

import math
from dataclasses import dataclass, field
from itertools import groupby

from workers.model.geometry import wrap_deg
from workers.model.overlay import Overlay, compass_deg, span_text
from workers.recording.export.table import Subject
from workers.recording.read.timeline import Span

WIDTH, HEIGHT = 1000, 110
_TIME_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400)


@dataclass(frozen=True, slots=True)
class Line:
    style: str  # camera, seen or predicted
    points: str


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    lines: list[Line]
    ticks: list[tuple[float, str]]  # y, label


@dataclass(slots=True)
class _Series:
    """One value for each column of the plot, so that its size does not grow with the span."""

    columns: dict[int, tuple[float, str]] = field(default_factory=dict)

    def add(self, column: int, value: float, style: str) -> None:
        if column not in self.columns or style == "seen":
            self.columns[column] = value, style


class Trace:
    """Collects what the plots show, a frame at a time."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._series = {name: (_Series(), _Series()) for name in ("bearing", "elevation", "zoom", "x", "y")}
        self._bearing_deg: float | None = None
        self.seen = self.predicted = 0

    def x(self, time_s: float) -> float:
        share = (time_s - self._span.start_s) / max(self._span.length_s, 1e-3)
        return round(WIDTH * min(max(share, 0.0), 1.0), 1)

    def add(self, time_s: float, overlay: Overlay, subject: Subject | None) -> None:
        column = round(self.x(time_s))
        style = "seen" if subject and subject.seen else "predicted"
        for layer, bearing, drawn in ((0, overlay.aim, "camera"), (1, subject.bearing if subject else None, style)):
            if bearing:
                across_deg = self._unwrapped(compass_deg(bearing, overlay.north_deg))
                self._series["bearing"][layer].add(column, across_deg, drawn)
                self._series["elevation"][layer].add(column, bearing.tilt_deg, drawn)
        if overlay.zoom is not None:
            self._series["zoom"][0].add(column, overlay.zoom, "camera")
        if subject:
            self.seen, self.predicted = self.seen + subject.seen, self.predicted + (not subject.seen)
            for name, value in zip("xy", subject.outline.box.centre, strict=True):
                self._series[name][1].add(column, value, style)

    def _unwrapped(self, bearing_deg: float) -> float:
        last_deg = bearing_deg if self._bearing_deg is None else self._bearing_deg
        self._bearing_deg = last_deg + wrap_deg(bearing_deg - last_deg)
        return self._bearing_deg

    def charts(self, north: bool) -> list[Chart]:
        """Bearings where the camera's pose is known, else places in the picture."""
        if any(series.columns for series in self._series["bearing"]):
            bearing = f"Bearing, degrees from {'north' if north else 'mount'}"
            titles = {"bearing": bearing, "elevation": "Elevation, degrees", "zoom": "Zoom, times the widest view"}
        else:
            titles = {"x": "Pixels from the left", "y": "Pixels from the top"}
        return [chart for name, title in titles.items() if (chart := self._chart(name, title))]

    def time_ticks(self) -> list[tuple[float, str]]:
        step_s = next((step for step in _TIME_STEPS_S if self._span.length_s / step <= 10), self._span.length_s)
        return [(self.x(at_s), span_text(at_s)) for at_s in _multiples(step_s, self._span.start_s, self._span.end_s)]

    def _chart(self, name: str, title: str) -> Chart | None:
        values = [value for series in self._series[name] for value, _ in series.columns.values()]
        if not values:
            return None
        margin = max(0.08 * (max(values) - min(values)), 0.5)
        low, high = min(values) - margin, max(values) + margin
        power = 10 ** math.floor(math.log10((high - low) / 4))
        step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 4.5)

        def y(value: float) -> float:
            share = (value - low) / (high - low)
            return round(HEIGHT * (share if name == "y" else 1 - share), 1)

        ticks = [(y(at), f"{round(at % 360 if name == 'bearing' else at, 3):g}") for at in _multiples(step, low, high)]
        lines = [
            Line(style, " ".join(f"{column},{y(value)}" for column, value in points))
            for series in self._series[name]
            for style, points in self._strokes(series)
        ]
        return Chart(title, lines, ticks)

    def _strokes(self, series: _Series) -> list[tuple[str, list[tuple[int, float]]]]:
        """Unbroken runs in one style. A run starts from the end of the one before, unless a hole parts them."""
        hole = max(2.0, WIDTH * 0.5 / max(self._span.length_s, 1e-3))
        strokes: list[tuple[str, list[tuple[int, float]]]] = []
        last: tuple[int, float] | None = None
        for style, run in groupby(sorted(series.columns.items()), key=lambda item: item[1][1]):
            for index, (column, (value, _)) in enumerate(run):
                joined = last if last and column - last[0] <= hole else None
                if index == 0 or joined is None:
                    strokes.append((style, [joined or (column, value)]))
                strokes[-1][1].append(last := (column, value))
        return strokes


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
