"""`evader evaluate cameras`: following and stopping through each protocol, in real time."""

from typing import Annotated, Literal

import typer

from workers.cli.common import JsonOption, SeedOption, show_figures, use_one_thread
from workers.model.errors import check_known


def cameras(
    protocol: Annotated[list[str] | None, typer.Option(help="Such as visca or pelco+serial.  [default: five]")] = None,
    fault: Annotated[list[str] | None, typer.Option(help="Such as control or control+frozen.  [default: all]")] = None,
    following: Annotated[bool, typer.Option(help="Follow the jinking drone, with no camera profile.")] = True,
    stopping: Annotated[bool, typer.Option(help="Strike in mid-slew, and time the stop.")] = True,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="The length of each following trial.")] = 30,
    readings: Annotated[
        Literal["true", "constant-zoom", "constant"], typer.Option(help="What the camera reports while it follows.")
    ] = "true",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Run the station against each protocol's emulator. It takes about ten minutes, and needs a quiet machine."""
    from workers.evaluation.station import cameras as trials
    from workers.simulation.emulators.registry import PROTOCOLS, scheme_for

    use_one_thread()
    schemes, faults = [scheme_for(name) for name in protocol or PROTOCOLS], fault or list(trials.FAULTS)
    check_known("fault", trials.FAULTS, *faults)
    figures = trials.measure(
        schemes, seconds if following else 0, faults if stopping else [], seed, trials.READINGS[readings]
    )
    show_figures(figures, as_json)
