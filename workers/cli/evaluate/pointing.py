"""`evader evaluate pointing`: how well the camera is pointed and calibrated, judged from the simulator's truth."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import FirstSeedOption, JsonOption, make_folder, show_figures, use_one_thread
from workers.model.errors import check_known

PARTS = ("jink", "airborne", "uncalibrated", "birds", "calibration", "sweeps", "gains", "live")
SWEEP_SEEDS = 3


def pointing(
    part: Annotated[list[str] | None, typer.Option(help=f"Of {', '.join(PARTS)}.  [default: all but live]")] = None,
    seeds: Annotated[
        int, typer.Option(min=1, max=1000, help=f"How many scenes; {SWEEP_SEEDS} at most in a sweep.")
    ] = 20,
    first_seed: FirstSeedOption = 2000,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="The length of each flight.")] = 15,
    protocol: Annotated[str, typer.Option(help="For the live part, which runs in real time.")] = "visca",
    out: Annotated[Path, typer.Option(help="The folder for the sweeps' plot.")] = Path(),
    json: JsonOption = False,
) -> None:
    """Fly Evader's controller and the paper's over delay, speed and zoom, and draw the result."""
    from workers.evaluation.figure import Figure
    from workers.evaluation.pointing import calibration, flights, live, sweeps
    from workers.simulation.camera import DEFAULT_SIZE
    from workers.simulation.emulators.registry import target_for

    check_known("part", PARTS, *part or ())
    target_for(protocol)
    make_folder(out)
    use_one_thread()
    chosen, size = range(first_seed, first_seed + seeds), DEFAULT_SIZE
    runs: dict[str, Callable[[], Iterator[Figure]]] = {
        "jink": lambda: flights.jink(chosen, size, seconds),
        "airborne": lambda: flights.airborne(chosen, size, seconds),
        "uncalibrated": lambda: flights.uncalibrated(chosen, size, seconds),
        "birds": lambda: flights.birds(chosen, size),
        "calibration": lambda: calibration.measure(chosen, size),
        "sweeps": lambda: sweeps.draw(out / "pointing.png", chosen[:SWEEP_SEEDS], size, seconds),
        "gains": lambda: sweeps.paper_gains(chosen[:SWEEP_SEEDS], size, seconds),
        "live": lambda: live.measure(protocol, chosen, size, seconds),
    }
    show_figures((figure for name in part or PARTS[:-1] for figure in runs[name]()), json)
