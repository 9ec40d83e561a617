"""The paper's experiment, flown in the simulator: its Table I, and its Figures 7 to 9."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median

from msgspec import Struct
from msgspec.structs import astuple

from workers.evaluation.plots import Panel, save_plot
from workers.evaluation.simulation_run import SimulationRun
from workers.model.geometry import Size
from workers.model.site import Site
from workers.offline.clips import sighting_of
from workers.simulation.scenarios import make_camera

DETECTOR_SOURCES = ("crop", "frame 800", "frame 416", "scan", "verify")
WIDE_FOCAL_MM = 4.7  # usual for a 20x block camera; the paper plots zoom as focal length


class BoxErrors(Struct, frozen=True):
    """One frame. Errors are of the box's left, top, width and height, in pixels divided by the zoom."""

    time_s: float
    zoom: float
    source: str | None = None  # None with no box
    errors_px: tuple[float, ...] = (math.nan,) * 4

    @property
    def kind(self) -> str | None:
        if self.source is None:
            return None
        return "detector" if self.source in DETECTOR_SOURCES else "MOSSE" if self.source == "mosse" else "assisted"


class Row(Struct, frozen=True):
    """A row of Table I. As in the paper, the share assisted is of the detector's and the assisted frames together."""

    profile: str
    detector: int
    assisted: int
    assisted_percent: float | None
    mosse: int | None
    captured: int
    in_view: float | None = None
    median_corner_error_px: float | None = None
    median_size_error_px: float | None = None


PUBLISHED = Row("published", 831, 95, 100 * 95 / 926, None, 1675)


def fly(profile: str, seed: int, frames: int, size: Size, advance: Callable[[], object]) -> tuple[Row, list[BoxErrors]]:
    camera, samples = make_camera("airborne", seed, size=size), []
    widest = math.tan(math.radians(camera.calibration.fov[0][1]) / 2)
    with SimulationRun(camera, Site(profile=profile)) as flight:
        for _ in range(frames):
            step = flight.step()
            shown = camera.shown(step.time_s)
            zoom = widest / math.tan(math.radians(shown.pose.fov_deg) / 2)
            track, true = sighting_of(step.report) if step.report else None, shown.target.box if shown.target else None
            if track and true:
                errors_px = tuple((a - b) / zoom for a, b in zip(astuple(track.box), astuple(true), strict=True))
                samples.append(BoxErrors(step.time_s, zoom, track.source, errors_px))
            else:
                samples.append(BoxErrors(step.time_s, zoom))
            advance()
        return _row(profile, samples, flight.score().in_view), samples


def _row(profile: str, samples: list[BoxErrors], in_view: float | None) -> Row:
    kinds = Counter(sample.kind for sample in samples)
    identified = kinds["detector"] + kinds["assisted"]
    errors = [sample.errors_px for sample in samples if sample.source]
    corner, size = (median(math.hypot(*each[at : at + 2]) for each in errors) if errors else None for at in (0, 2))
    percent = 100 * kinds["assisted"] / identified if identified else None
    return Row(
        profile, kinds["detector"], kinds["assisted"], percent, kinds["MOSSE"], len(samples), in_view, corner, size
    )


def plot(flights: dict[str, list[BoxErrors]], path: Path) -> None:
    """A row for each profile."""
    panels = []
    for profile, samples in flights.items():
        times_s = [sample.time_s for sample in samples]
        focal = {"zoom": [WIDE_FOCAL_MM * sample.zoom for sample in samples]}
        panels.append(Panel(f"{profile}: zoom (Figure 7)", "Time (s)", "Focal length (mm)", times_s, focal))
        for index, name in enumerate(("left (Figure 8)", "top (Figure 8)", "width (Figure 9)", "height (Figure 9)")):
            lines = {
                kind: [sample.errors_px[index] if sample.kind == kind else math.nan for sample in samples]
                for kind in ("assisted", "MOSSE", "detector")
            }
            panels.append(Panel(f"{profile}: {name}", "Time (s)", "Error / zoom (px)", times_s, lines))
    save_plot(path, "Following a drone from a drone", panels, columns=5)
