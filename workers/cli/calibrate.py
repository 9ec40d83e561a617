"""`evader calibrate`: measure a camera from its picture, and save its calibration."""

import os
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import PTZ, SOURCE, progress_bar
from workers.model.errors import BadInput


def calibrate(
    source: Annotated[str, SOURCE],
    save: Annotated[Path, typer.Option(help="Where to write the calibration, as TOML.")],
    ptz: Annotated[str | None, PTZ] = None,
) -> None:
    """Measure a camera's delay, speeds and zoom. It turns and zooms for under a minute: aim it at distant detail."""
    from workers.config.calibrations import save_calibration
    from workers.runtime.calibrate import run_calibration

    if save.is_dir() or not os.access(save.parent, os.W_OK) or not save.parent.is_dir():
        raise BadInput(f"Cannot save the calibration as {save}: name a file in a folder that can be written to.")
    with progress_bar() as bar:
        task = bar.add_task("Starting", total=1.0)
        outcome = run_calibration(
            source, ptz, lambda now: bar.update(task, completed=now.progress, description=now.text)
        )
    if outcome.calibration is None:
        raise BadInput(outcome.text)
    save_calibration(outcome.calibration, save)
    typer.echo(f"{outcome.text} Saved as {save}.")
