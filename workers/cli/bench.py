"""`evader bench` and `evader evaluate soak`: speed and endurance."""

import pkgutil
import shlex
import sys
import tempfile
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import JsonOption, make_folder, progress_bar, show_figures
from workers.model.errors import BadInput, check_known

PARTS = {
    "track": "offline:against_baselines",
    "footage": "offline:footage",
    "stages": "offline:stages",
    "box": "offline:given_box",
    "scaling": "offline:scaling",
    "live": "live:one_camera",
    "site": "live:four_cameras",
    "detect": "commands:detect",
    "commands": "commands:commands",
    "window": "window:window",
    "sightings": "sightings:sightings",
    "page": "page:viewers",
}


def bench(
    parts: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(PARTS)}.  [default: all]")] = None,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="The length of the main clips and runs.")] = 60,
    seed: Annotated[int, typer.Option(min=0, help="Chooses the drone.")] = 100,
    baseline: Annotated[str, typer.Option(help="A command or Python file to race, given OUT_DIR VIDEO.")] = "",
    footage: Annotated[Path | None, typer.Option(help="A folder of real clips, for the part of that name.")] = None,
    keep: Annotated[Path | None, typer.Option(help="A folder in which to keep the clips for next time.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Time each feature as users call it. Run it on an otherwise idle machine."""
    from workers.evaluation.bench.studio import Studio

    check_known("benchmark", PARTS, *parts or ())
    try:
        script = baseline.endswith(".py") and Path(baseline).is_file()
        command = (sys.executable, baseline) if script else tuple(shlex.split(baseline))
    except ValueError as error:
        raise BadInput(f"--baseline is not a command: {error}.") from None
    clips = tuple(sorted(footage.glob("*.mp4"))) if footage else ()
    if not clips and (footage or "footage" in (parts or ())):
        raise BadInput("--footage must name a folder of .mp4 clips.")
    if keep:
        make_folder(keep)
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory() as folder:
        studio = Studio(Path(folder), seconds, seed, command, clips)
        chosen = (pkgutil.resolve_name(f"workers.evaluation.bench.{PARTS[part]}") for part in parts or PARTS)
        show_figures(chain.from_iterable(part(studio) for part in chosen), as_json)


def soak(
    hours: Annotated[float, typer.Option(min=0, max=100, help="On the virtual clock; 0 skips it.")] = 8,
    minutes: Annotated[float, typer.Option(min=0, max=6000, help="In real time, with recording; 0 skips it.")] = 60,
    width: Annotated[int, typer.Option(min=320, max=3840, help="Of the picture.")] = 1280,
    fps: Annotated[int, typer.Option(min=5, max=60, help="On the virtual clock.")] = 30,
    stand_in: Annotated[bool, typer.Option(help="On the virtual clock, test control alone: draw no pixels.")] = False,
    seed: Annotated[int, typer.Option(min=0)] = 100,
    as_json: JsonOption = False,
) -> None:
    """Follow a drone through hours of random faults, and watch for leaks."""
    from workers.evaluation.station.soak import real, simulated

    size = width // 32 * 32, width // 32 * 18
    with progress_bar() as bar:
        task = bar.add_task("Soaking", total=1.0)

        def done(share: float) -> None:
            bar.update(task, completed=share)

        figures = [*(simulated(hours, size, fps, seed, stand_in, done) if hours else ())]
        figures += real(minutes, size, seed, done) if minutes else ()
    show_figures(figures, as_json)
