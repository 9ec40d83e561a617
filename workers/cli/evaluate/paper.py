"""`evader evaluate paper`: the experiment of the evader-UAV paper."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from workers.cli.common import JsonOption, SeedOption, echo_json, make_folder, progress_bar, use_one_thread

HEADINGS = (
    "Profile",
    "Detector",
    "Assisted",
    "% assisted",
    "MOSSE",
    "Captured",
    "In view",
    "Corner error",
    "Size error",
)
NOTE = (
    "Errors are medians, in pixels divided by the zoom. The paper's 831 + 95 frames are 926, and its percentage is of "
    "those, while its text says that 1675 were captured."
)


def paper(
    out: Annotated[Path, typer.Option(help="The folder for paper.png.")] = Path(),
    frames: Annotated[int, typer.Option(min=2, max=100_000, help="The length of each flight.")] = 1675,
    seed: SeedOption = 0,
    json: JsonOption = False,
) -> None:
    """Fly the `airborne` scenario with `paper` and `default`, for the paper's Table I and Figures 7 to 9."""
    from workers.evaluation.paper import PUBLISHED, fly, plot
    from workers.evaluation.tables import table
    from workers.simulation.camera import DEFAULT_SIZE

    use_one_thread()
    make_folder(out)
    rows, flights = [PUBLISHED], {}
    with progress_bar() as bar:
        task = bar.add_task("Flying", total=2 * frames)
        for profile in ("paper", "default"):
            row, flights[profile] = fly(profile, seed, frames, DEFAULT_SIZE, lambda: bar.advance(task))
            rows.append(row)
    typer.echo(f"{table(HEADINGS, map(msgspec.structs.astuple, rows))}\n\n{NOTE}")
    plot(flights, out / "paper.png")
    if json:
        echo_json(rows)
