"""`evader evaluate unattended`: alerts, power cuts and the disk."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import JsonOption, SeedOption, show_figures
from workers.evaluation.figure import Figure


def unattended(
    cuts: Annotated[int, typer.Option(min=0, max=50, help="How many times to kill the real station.")] = 20,
    outage: Annotated[float, typer.Option(min=0, max=120, help="Seconds for which the receivers are down.")] = 60,
    days: Annotated[int, typer.Option(min=0, max=60, help="On the virtual clock, with 20 cuts a week.")] = 7,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Send sightings to real ntfy and mosquitto servers, and record days on a small disk. 0 skips a part."""
    from workers.evaluation.unattended.alerts import through_cuts
    from workers.evaluation.unattended.week import Week, live_through

    def figures(folder: Path) -> Iterator[Figure]:
        if cuts or outage:
            yield from through_cuts(folder, cuts, outage, seed)
        if days:
            yield from live_through(Week(folder / "week", days, round(20 * days / 7), 10 * days, seed=seed))

    with tempfile.TemporaryDirectory() as name:
        show_figures(figures(Path(name)), as_json)
