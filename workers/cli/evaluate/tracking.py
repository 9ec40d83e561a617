"""`evader evaluate tracking`: the tracker's trials in the simulator."""

from typing import Annotated

import typer

from workers.cli.common import JsonOption, show_figures


def tracking(
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many scenes each trial is flown in.")] = 20,
    minutes: Annotated[float, typer.Option(min=0.1, max=1440, help="Of watching for false alarms.")] = 60,
    first_seed: Annotated[int, typer.Option(min=0)] = 100,
    json: JsonOption = False,
) -> None:
    """Hide the drone, cross it with decoys, break and slow the detector, and count false alarms."""
    import cv2

    from workers.evaluation.tracking import measure
    from workers.simulation.camera import DEFAULT_SIZE

    cv2.setNumThreads(1)
    show_figures(measure(range(first_seed, first_seed + seeds), DEFAULT_SIZE, minutes), json)
