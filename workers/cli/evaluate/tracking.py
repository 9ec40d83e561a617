"""`evader evaluate tracking` and `finding`: the tracker's trials in the simulator."""

from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import FirstSeedOption, JsonOption, SeedsOption, complain, show_figures, use_one_thread
from workers.cli.train import require_extra
from workers.model.errors import BadInput


def tracking(
    seeds: SeedsOption = 20,
    minutes: Annotated[float, typer.Option(min=0.1, max=1440, help="Of watching for false alarms.")] = 60,
    first_seed: FirstSeedOption = 100,
    json: JsonOption = False,
) -> None:
    """Hide the drone, cross it with decoys, break and slow the detector, and count false alarms."""
    from workers.evaluation.tracking import measure
    from workers.simulation.camera import DEFAULT_SIZE

    use_one_thread()
    show_figures(measure(range(first_seed, first_seed + seeds), DEFAULT_SIZE, minutes), json)


def finding(
    pictures: Annotated[
        list[Path] | None, typer.Argument(help="Labelled pictures or clips, whose drones are cut out and flown.")
    ] = None,
    seeds: SeedsOption = 20,
    minutes: Annotated[float, typer.Option(min=0.1, max=1440, help="Of watching birds.")] = 10,
    first_seed: FirstSeedOption = 100,
    json: JsonOption = False,
) -> None:
    """Fly a drone in front of scenery and among birds, and count alarms at birds alone."""
    from workers.evaluation.finding import measure
    from workers.simulation.camera import DEFAULT_SIZE

    use_one_thread()
    cutouts = _cutouts(pictures) if pictures else []
    show_figures(measure(range(first_seed, first_seed + seeds), DEFAULT_SIZE, minutes, cutouts), json)


def _cutouts(pictures: list[Path]) -> list:
    require_extra()

    from workers.training.config import TrainingReporter
    from workers.training.datasets.finding import Reader
    from workers.training.synthesis.cutouts import drone_cutouts

    if cutouts := drone_cutouts(Reader(TrainingReporter(complain, complain, lambda *_: None)).read(pictures, [])):
        return cutouts
    raise BadInput("No drone in those pictures is both large enough and against a plain sky, to be cut out.")
