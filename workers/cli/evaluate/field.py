"""`evader evaluate field`: trials that rule out the faults which users of similar tools have met."""

from typing import Annotated

import typer

from workers.cli.common import FirstSeedOption, JsonOption, SeedsOption, show_figures, use_one_thread
from workers.model.errors import check_known


def field(
    trial: Annotated[list[str] | None, typer.Option(help="Such as settling, dart or sun.  [default: all]")] = None,
    seeds: SeedsOption = 20,
    first_seed: FirstSeedOption = 2000,
    width: Annotated[int, typer.Option(min=320, max=3840, help="Of the picture, in pixels.")] = 1920,
    short: Annotated[bool, typer.Option("--short", help="As the tests run them: mostly without pixels.")] = False,
    json: JsonOption = False,
) -> None:
    """Swinging, trailing, bad feedback, losses, odd mounts, seams, jams and the sun. In full it takes hours."""
    from workers.evaluation.field.table import TRIALS
    from workers.evaluation.field.trial import Trial

    check_known("trial", TRIALS, *trial or ())
    use_one_thread()
    setting = Trial(not short, range(first_seed, first_seed + seeds), (width // 2 * 2, round(width * 9 / 32) * 2))
    show_figures((figure for name in trial or TRIALS for figure in TRIALS[name](setting)), json)
