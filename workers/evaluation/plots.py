"""Line charts for the experiments, side by side in one picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from workers.model.files import SIGNATURE, replacing, signed

# Lines differ in marker and dash as well as colour, so that they can be told apart in grey or where they coincide.
_STYLES = (
    ("#0072b2", "o", "-"),
    ("#d55e00", "s", "--"),
    ("#009e73", "D", "-."),
    ("#444444", "^", ":"),
    ("#cc79a7", "v", "--"),
)
_PANEL_INCHES = (3.6, 3.0)


@dataclass(frozen=True, slots=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    x: Sequence[float] | Sequence[str]  # names make a bar chart
    lines: Mapping[str, Sequence[float]]  # NaN leaves a gap
    y_range: tuple[float, float] | None = None
    log_y: bool = False


def save_plot(path: Path, title: str, panels: Sequence[Panel], columns: int = 3) -> None:
    """The file's suffix chooses the format. A name keeps one style in every panel."""
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    figure = Figure((_PANEL_INCHES[0] * columns, _PANEL_INCHES[1] * rows + 0.7), dpi=100, layout="constrained")
    names = list(dict.fromkeys(name for panel in panels for name in panel.lines))
    handles: dict[str, Any] = {}
    for index, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, index)
        for order, (name, values) in enumerate(panel.lines.items()):
            colour, marker, dash = _STYLES[names.index(name) % len(_STYLES)]
            if isinstance(panel.x[0], str):
                width = 0.8 / len(panel.lines)
                places = [place - 0.4 + (order + 0.5) * width for place in range(len(panel.x))]
                handle: object = axes.bar(places, values, width, color=colour)
                axes.set_xticks(range(len(panel.x)), map(str, panel.x), fontsize=8)
            else:
                handle = axes.plot(panel.x, values, color=colour, marker=marker, linestyle=dash, markersize=4)[0]
            handles.setdefault(name, handle)
        axes.set(title=panel.title, xlabel=panel.x_label, ylabel=panel.y_label)
        axes.set(yscale="log" if panel.log_y else "linear", ylim=panel.y_range, axisbelow=True)
        axes.grid(axis="y", alpha=0.3)
    figure.suptitle(title)
    figure.legend(list(handles.values()), list(handles), loc="outside lower center", ncols=len(handles), frameon=False)
    with replacing(path, signed("plot of Evader's")) as draft:
        figure.savefig(draft, format="png", metadata={"Software": SIGNATURE})
