"""`evader evaluate site`: cues, positions and pairing, in the simulator."""

from functools import partial
from typing import Annotated

import typer

from workers.cli.common import FirstSeedOption, JsonOption, SeedsOption, show_figures, use_one_thread
from workers.model.errors import check_known


def site(
    part: Annotated[list[str] | None, typer.Option(help="camera, broadcast, position or pair.  [default: all]")] = None,
    seeds: SeedsOption = 20,
    first_seed: FirstSeedOption = 7000,
    stand_in: Annotated[bool, typer.Option("--stand-in", help="Draw no pixels, and so skip the tracker.")] = False,
    as_json: JsonOption = False,
) -> None:
    """How soon a cued camera follows, and how far out two cameras' positions are."""
    from workers.evaluation.site.trials import handover_figures, position_figures
    from workers.evaluation.stand_in import SensorFaults

    parts = {
        "camera": partial(handover_figures, by_camera=True),
        "broadcast": partial(handover_figures, by_camera=False),
        "position": partial(position_figures, drones=1),
        "pair": partial(position_figures, drones=2),
    }
    check_known("part", parts, *part or ())
    use_one_thread()
    scenes, sensor = range(first_seed, first_seed + seeds), SensorFaults() if stand_in else None
    show_figures((figure for name in part or parts for figure in parts[name](scenes, sensor=sensor)), as_json)
