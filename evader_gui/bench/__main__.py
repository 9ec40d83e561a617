"""Films a clip, and opens the window on it in a fresh process with settings of its own."""

import multiprocessing
import os
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from evader_gui.bench.run import run_window
from workers.evaluation.filming import film
from workers.simulation.scenarios import make_camera

SPARE_S = 30


def bench(
    source: Annotated[str | None, typer.Option(help="With none, a simulated drone in 1080p30 H.264.")] = None,
    seconds: Annotated[float, typer.Option(min=1, help="How long to measure.")] = 20.0,
) -> None:
    """Print one line of JSON: frames shown a second, the delay from a key to its paint, and the time to start."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["EVADER_HOME"] = home
        if source is None:
            camera = make_camera("hover", size=(1920, 1080))
            source = str(film(Path(home, "clip.mp4"), camera, seconds + SPARE_S, loop_s=4))
        window = multiprocessing.get_context("spawn").Process(
            target=run_window, args=(source, seconds, time.monotonic())
        )
        window.start()
        window.join()
    raise typer.Exit(window.exitcode or 0)


typer.run(bench)
