"""`evader calibrate`: measure a camera from its picture, and save its calibration."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer
from msgspec.structs import asdict, replace

from workers.cli.common import PTZ, SOURCE, CameraNameOption, SiteOption, progress_bar
from workers.model.errors import BadInput
from workers.model.files import check_writable


def calibrate(
    site: SiteOption = None,
    camera_name: CameraNameOption = None,
    source: Annotated[str | None, SOURCE] = None,
    ptz: Annotated[str | None, PTZ] = None,
    save: Annotated[Path | None, typer.Option(help="Where to write the calibration. A site needs none.")] = None,
) -> None:
    """Measure a camera's delay, speeds and zoom. It turns and zooms for under a minute: aim it at distant detail."""
    from workers.config.calibrations import CALIBRATION_FILE, find_calibration, save_calibration
    from workers.config.launch_options import LaunchOptions
    from workers.config.settings import load_settings, save_settings
    from workers.control.drivers.registry import camera_identity
    from workers.control.orientation import RECOUNTED
    from workers.runtime.calibrate import run_calibration
    from workers.runtime.station_config import config_for

    setup = LaunchOptions(source, ptz, site=site, camera_name=camera_name).for_command(camera_identity)
    if save is None and site is None:
        raise BadInput("Give --save, with the file to write the calibration to.")
    if save:
        check_writable(save, CALIBRATION_FILE)
    if setup.calibration and not find_calibration(setup.calibration).exists():
        setup = replace(setup, calibration=None)  # this command is how a lost one is made again
    with progress_bar() as bar:
        task = bar.add_task("Starting", total=1.0)
        outcome = run_calibration(
            config := config_for(setup), lambda now: bar.update(task, completed=now.progress, description=now.text)
        )
    if outcome.calibration is None:
        raise BadInput(outcome.text)
    path = save_calibration(outcome.calibration, save)
    typer.echo(f"{outcome.text} Saved as {path}.")
    if site is not None:
        keeps_angles = outcome.calibration.keeps_angles_of(config.camera)
        save_settings(load_settings().with_calibration(setup, path, keeps_angles))
        typer.echo(f"{site} now uses it.")
        if setup.site.depends_on_mount and not keeps_angles:
            old = {
                key: value
                for key, value in asdict(setup.site).items()
                if value != getattr(setup.site.after_moving(), key)
            }
            typer.echo(f"{RECOUNTED} They were: {msgspec.json.encode(old).decode()}")
