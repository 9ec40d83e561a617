"""The report's chart: who was steering, and where the camera and the object were."""

import io
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from workers.model.messages.control import Mode
from workers.model.overlay import Overlay, compass_deg
from workers.recording.export.table import Subject
from workers.recording.export.wording import Times
from workers.recording.read.timeline import Span, Timeline

if TYPE_CHECKING:
    from matplotlib.artist import Artist

COLUMNS = 1000  # one value is kept for each, so that memory does not grow with the span
HOLE_S = 0.5
LINES = {"camera": ("#8b939e", "-"), "object seen": ("#0a58b8", "-"), "object predicted": ("#c24e00", ":")}
CONTROL = {"following": "#0a58b8", "other automatic": "#c9d6e6", "manual": "#e9b44c"}


class Trace:
    """Collects what the chart shows, a frame at a time."""

    def __init__(self, span: Span) -> None:
        self._span, self._column_s = span, max(span.length_s, 1e-3) / COLUMNS
        self._values: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
        self.seen = self.predicted = 0

    def add(self, time_s: float, overlay: Overlay, subject: Subject | None) -> None:
        column = round((time_s - self._span.start_s) / self._column_s)
        line = "object seen" if subject and subject.seen else "object predicted"
        for bearing, drawn in ((overlay.aim, "camera"), (subject and subject.bearing, line)):
            if bearing:
                self._values["bearing"][drawn][column] = compass_deg(bearing, overlay.north_deg)
                self._values["elevation"][drawn][column] = bearing.tilt_deg
        if overlay.zoom is not None:
            self._values["zoom"]["camera"][column] = overlay.zoom
        if subject:
            self.seen, self.predicted = self.seen + subject.seen, self.predicted + (not subject.seen)
            self._values["x"][line][column], self._values["y"][line][column] = subject.outline.box.centre

    @property
    def has_angles(self) -> bool:
        return "bearing" in self._values

    def png(self, timeline: Timeline, times: Times) -> bytes:
        """Bearings where the camera's pose is known, else places in the picture."""
        from matplotlib.figure import Figure

        north = "mount" if timeline.site(self._span.end_s).north_deg is None else "north"
        rough = "" if timeline.camera(self._span.start_s)[1] else " (rough)"
        angles = {"bearing": f"Bearing{rough},\n° from {north}", "elevation": f"Above the\nhorizon{rough}, °"}
        angles["zoom"] = "Zoom, times"
        titles = angles if self.has_angles else {"x": "Pixels from\nthe left", "y": "Pixels from\nthe top"}
        names = [name for name in titles if name in self._values]
        height = 1.5 + 1.3 * len(names)
        figure = Figure((9.6, height), dpi=130)
        margins = {"left": 0.1, "right": 0.98, "top": 1 - 0.45 / height, "bottom": 0.3 / height, "hspace": 0.12}
        ratios = [0.7, *[1.3] * len(names)]
        lanes, *plots = figure.subplots(
            len(ratios), sharex=True, squeeze=False, height_ratios=ratios, gridspec_kw=margins
        ).flat

        def bars(lane: int, spans: Sequence[Span], colour: str) -> Artist:
            shown = [(span.start_s, max(span.length_s, self._column_s)) for span in spans if span.meets(self._span)]
            return lanes.broken_barh(shown, (lane - 0.4, 0.8), color=colour, linewidth=0)

        bars(0, timeline.sightings, CONTROL["following"])
        bars(2, timeline.gaps, "#16191d")
        keys = {
            kind: bars(1, [each for each in timeline.steering if _control(each.mode) == kind], colour)
            for kind, colour in CONTROL.items()
        }
        marks_s = [mark.time_s for mark in timeline.marks]
        [keys["mark"]] = lanes.plot(marks_s, [0] * len(marks_s), "kv")
        lanes.set(xlim=(self._span.start_s, self._span.start_s + COLUMNS * self._column_s), ylim=(2.6, -0.6))
        lanes.set_yticks(range(3), ("Sightings", "Steering", "No video"))
        lanes.xaxis.set_major_formatter(lambda time_s, _: times.short(time_s + 0.05))
        lanes.set_xticks(times.ticks(self._span))
        for name, axes in zip(names, plots, strict=True):
            for line, (times_s, values) in self._lines(name).items():
                [keys[line]] = axes.plot(times_s, values, LINES[line][1], color=LINES[line][0], linewidth=2)
            axes.set_ylabel(titles[name])
            axes.yaxis.set_inverted(name == "y")
            axes.yaxis.set_major_formatter(lambda at, _, name=name: f"{at % 360 if name == 'bearing' else at:g}")
            axes.grid(alpha=0.3)
        figure.legend(
            list(keys.values()), list(keys), loc="upper center", ncols=len(keys), frameon=False, columnspacing=1
        )
        figure.savefig(picture := io.BytesIO(), format="png")
        return picture.getvalue()

    def _lines(self, name: str) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Times and values, with NaN in each hole and wherever the object was only predicted."""
        points = sorted((*point, line) for line, values in self._values[name].items() for point in values.items())
        columns, values, owners = map(np.array, zip(*points, strict=True))
        values = np.unwrap(values, period=360) if name == "bearing" else values.astype(float)
        lines = {}
        for line in filter(self._values[name].__contains__, LINES):
            own = columns[owners == line]
            others = np.setdiff1d(columns[(owners == "object predicted") & (line == "object seen")], own)
            broken = np.diff(np.searchsorted(others, own)) > 0
            holes = 1 + np.flatnonzero(broken | (np.diff(own) > max(HOLE_S / self._column_s, 2)))
            times_s = self._span.start_s + self._column_s * own
            lines[line] = np.insert(times_s, holes, np.nan), np.insert(values[owners == line], holes, np.nan)
        return lines


def _control(mode: Mode) -> str:
    return mode.value if mode.value in CONTROL else "other automatic"
