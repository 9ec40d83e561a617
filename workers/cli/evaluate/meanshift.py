"""`evader evaluate meanshift`: the experiments of the mean-shift thesis."""

from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import (
    FirstSeedOption,
    JsonOption,
    echo_json,
    make_folder,
    progress_bar,
    show_figures,
    use_one_thread,
)
from workers.cli.track import parse_box
from workers.model.errors import BadInput
from workers.model.files import SIGNATURE, replacing, signed


def meanshift(
    out: Annotated[Path, typer.Option(help="The folder for meanshift.md and meanshift.png.")] = Path(),
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many chases each follower makes.")] = 20,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="The length of a chase.")] = 300,
    crossings: Annotated[int, typer.Option(min=1, max=100, help="How many runs make one cell of a table.")] = 6,
    first_seed: FirstSeedOption = 300,
    race: Annotated[Path | None, typer.Option(help="Instead, time `colour` beside CSRT on this video.")] = None,
    box: Annotated[str | None, typer.Option(help="For --race: X,Y,W,H of the object in the first frame.")] = None,
    json: JsonOption = False,
) -> None:
    """Repeat the mean-shift thesis's experiments with its own tracker and with `colour`."""
    from workers.evaluation.meanshift.experiments import run_experiments
    from workers.evaluation.meanshift.race import time_updates
    from workers.evaluation.meanshift.report import plot, summary, tables

    use_one_thread()
    if race is not None or box is not None:
        if race is None or box is None:
            raise BadInput("--race and --box go together.")
        show_figures(time_updates(race, parse_box(box)), json)
        return
    make_folder(out)
    with replacing(out / "meanshift.md", signed("page of Evader's")) as page, progress_bar() as progress:
        task = progress.add_task("Evaluating", total=1)
        crossing_seeds, chase_seeds = (range(first_seed, first_seed + count) for count in (crossings, seeds))
        results = run_experiments(crossing_seeds, chase_seeds, seconds, lambda share: progress.advance(task, share))
        typer.echo(text := tables(results))
        page.write_text(f"{text}\n\n<!-- {SIGNATURE} -->\n", encoding="utf-8")
    plot(results, out / "meanshift.png")
    typer.echo()
    show_figures(summary(results), False)
    if json:
        echo_json(results)
