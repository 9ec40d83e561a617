"""The mean-shift experiments as Markdown tables and a plot, beside the published values."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from workers.evaluation.figure import Figure
from workers.evaluation.meanshift.experiments import (
    COLOUR,
    DISTANCES_M,
    ONE_SHIFT,
    PUBLISHED,
    THESIS,
    UNRELIT,
    Results,
    Shares,
)
from workers.evaluation.plots import Panel, save_plot
from workers.evaluation.tables import table
from workers.simulation.rover.arena import FOV_DEG, FPS
from workers.simulation.rover.chase import METRES_PER_RADIAN, WHEEL_SPEEDS

_TRACKERS = (COLOUR, THESIS, ONE_SHIFT)
_SHARE_RANGE = (0.0, 1.05)
_SPEED_LABEL, _HELD_LABEL = "Wheel speed (rad/s)", "Frames held"


def _table(title: str, head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return f"{title}\n\n{table(head, rows)}"


def _lines(row: Sequence[Shares]) -> dict[str, list[float]]:
    return {name: [cell[name] for cell in row] for name in _TRACKERS}


def _beside_published(results: Results) -> list[dict[str, list[float]]]:
    pairs = zip(results.speeds, PUBLISHED, strict=True)
    return [_lines(row) | {"published": list(map(float, published))} for row, published in pairs]


def _by_distance(title: str, rows: Sequence[dict[str, list[float]]]) -> str:
    body = (
        (f"{metres} m", name, *shares)
        for metres, row in zip(DISTANCES_M, rows, strict=True)
        for name, shares in row.items()
    )
    return _table(title, ("Distance", "Tracker", *WHEEL_SPEEDS), body)


def tables(results: Results) -> str:
    lit = [(name, *(cell[name] for cell in results.lightings.values())) for name in (*_TRACKERS, UNRELIT)]
    chased = (
        (
            name,
            f"{fmean(score.in_view for score in scores):.1%}",
            f"{min(score.in_view for score in scores):.1%}",
            f"{fmean(score.held for score in scores):.1%}",
            median(score.median_error_deg for score in scores),
        )
        for name, scores in results.chases.items()
    )
    scores = results.chases[COLOUR]
    sections = (
        f"Assumed: a {FOV_DEG:g} degree view, and {METRES_PER_RADIAN:g} m of travel for each radian of wheel.",
        _by_distance("Share of frames held, by wheel speed in rad/s:", _beside_published(results)),
        _by_distance("The same against similar colours:", list(map(_lines, results.similar))),
        _table(
            "Lightings, at 6 m and 1 rad/s:",
            ("Tracker", *results.lightings),
            [*lit, ("published", *[1.0] * len(results.lightings))],
        ),
        _table(
            f"The chase, {len(scores)} runs of {scores[0].frames / FPS:.0f} s:",
            ("Follower", "In view", "Worst run", "Held", "Median error (deg)"),
            chased,
        ),
    )
    return "\n\n".join(sections)


def summary(results: Results) -> Iterator[Figure]:
    for name in _TRACKERS:
        for setting, rows in ("Table 1", results.speeds), ("similar colours", results.similar):
            yield Figure(f"{name}: held, {setting}", fmean(cell[name] for row in rows for cell in row))
        yield Figure(f"{name}: held, worst lighting", min(cell[name] for cell in results.lightings.values()))
    yield Figure("published: held, Table 1", fmean(share for row in PUBLISHED for share in row))
    for name, scores in results.chases.items():
        in_view = fmean(score.in_view for score in scores)
        yield Figure(f"{name}: in view, the chase", in_view, least=0.99 if name == COLOUR else -math.inf)


def plot(results: Results, path: Path) -> None:
    panels = [
        Panel(f"{metres} m", _SPEED_LABEL, _HELD_LABEL, WHEEL_SPEEDS, lines, _SHARE_RANGE)
        for metres, lines in zip(DISTANCES_M, _beside_published(results), strict=True)
    ]
    by_speed = list(zip(*results.similar, strict=True))
    similar = {name: [fmean(cell[name] for cell in cells) for cells in by_speed] for name in _TRACKERS}
    lit = _lines(list(results.lightings.values())) | {"published": [1.0] * len(results.lightings)}
    chased = {name: sorted(score.in_view for score in scores) for name, scores in results.chases.items()}
    panels += [
        Panel("Similar colours, all distances", _SPEED_LABEL, _HELD_LABEL, WHEEL_SPEEDS, similar, _SHARE_RANGE),
        Panel("Lightings", "", _HELD_LABEL, list(results.lightings), lit, _SHARE_RANGE),
        Panel("The chase", "Run, worst first", "In view", range(1, len(chased[COLOUR]) + 1), chased, _SHARE_RANGE),
    ]
    save_plot(path, "The mean-shift thesis's experiments", panels, columns=4)
