"""`evader evaluate safety`: random runs in which the camera must never move when it should not."""

from typing import Annotated

import typer

from workers.cli.common import FirstSeedOption, JsonOption, show_figures
from workers.model.cores import cores


def safety(
    runs: Annotated[int, typer.Option(min=1, help="Each takes about a second.")] = 1000,
    first_seed: FirstSeedOption = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Runs at once.  [default: one for each core]")] = None,
    json: JsonOption = False,
) -> None:
    """Mix operator actions, faults and restarts at random, and check the safety rules at every frame."""
    from workers.evaluation.safety.runs import measure

    show_figures(measure(range(first_seed, first_seed + runs), jobs or cores()), json)
