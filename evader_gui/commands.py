"""The commands that open the window. Qt is imported only once one of them runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from workers.cli.common import PTZ, SOURCE, CameraOption, ModelOption, SiteOption, SiteProfileOption
from workers.cli.sightings import Folder, Name, open_log, sightings
from workers.model.errors import BadInput


def window(
    context: typer.Context,
    site: SiteOption = None,
    source: Annotated[str | None, SOURCE] = None,
    ptz: Annotated[str | None, PTZ] = None,
    camera: CameraOption = None,
    profile: SiteProfileOption = None,
    model: ModelOption = None,
    desktop: Annotated[bool, typer.Option("--desktop", hidden=True)] = False,
) -> None:
    """Find a drone in a camera's video, and keep the camera on it.

    With no command, open the window: on --site or --source, else on the last site, else on the simulator.
    """
    given = source, ptz, camera, profile, model, site
    if command := context.invoked_subcommand:
        if any(option is not None for option in given):
            raise BadInput(f"Options go after the command: evader {command} --OPTION.")
        return
    from evader_gui import launch
    from workers.config.launch_options import LaunchOptions

    launch.open_station(LaunchOptions(*given), from_desktop=desktop or sys.stderr is None)


def play(session: Annotated[Path, typer.Argument(help="A session's folder.")]) -> None:
    """Replay a recorded session in the window."""
    from evader_gui import launch

    launch.play(session)


def play_sighting(name: Name, folder: Folder = None) -> None:
    """Replay one sighting in the window."""
    from evader_gui import launch

    launch.play(*open_log(folder).locate(name))


def add_window_commands(app: typer.Typer) -> None:
    app.callback(invoke_without_command=True)(window)
    app.command()(play)
    sightings.command("play")(play_sighting)
