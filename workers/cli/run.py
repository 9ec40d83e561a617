"""`evader run`: the station with no window."""

import json
import math
import signal
import time
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from workers.cli.common import (
    LAUNCHED_S,
    PTZ,
    SOURCE,
    CameraOption,
    JsonOption,
    ModelOption,
    SiteOption,
    SiteProfileOption,
    complain,
)
from workers.model.errors import BadInput

LAST_FRAMES_S = 0.3  # for a file's last frames to pass through


def run(
    site: SiteOption = None,
    source: Annotated[str | None, SOURCE] = None,
    ptz: Annotated[str | None, PTZ] = None,
    camera: CameraOption = None,
    auto: Annotated[
        bool, typer.Option("--auto", help="Follow the first confirmed drone, whatever the site says.")
    ] = False,
    profile: SiteProfileOption = None,
    model: ModelOption = None,
    record: Annotated[Path | None, typer.Option(help="The session folder to record into.")] = None,
    seconds: Annotated[float, typer.Option(help="Stop this long after launch.", show_default=False)] = math.inf,
    events: Annotated[bool, typer.Option("--events", help="Print the track and notices as JSON lines.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Run the station with no window, until Ctrl-C or the end of a file."""
    from workers.config.folders import new_name
    from workers.config.launch_options import LaunchOptions
    from workers.config.settings import Settings, load_settings
    from workers.model.messages.operator import GoHome
    from workers.model.messages.recording import RecordingStatus
    from workers.model.messages.video import VideoStatus
    from workers.runtime.events import Commentary, Events
    from workers.runtime.run_stats import RunStats
    from workers.runtime.station import Station
    from workers.runtime.station_config import config_for

    if not seconds > 0:
        raise BadInput(f"--seconds must be more than 0, not {seconds:g}.")
    setup = LaunchOptions(source, ptz, camera, profile, model, site).for_command()
    if auto or site is None:
        setup = replace(setup, site=replace(setup.site, auto=auto))
    end_s, problem, unrecorded = LAUNCHED_S + seconds, "", ""

    def finish(*_: object) -> None:
        nonlocal end_s
        end_s = -math.inf

    signal.signal(signal.SIGINT, finish)
    signal.signal(signal.SIGTERM, finish)
    stats, commentary, stream = RunStats(), Commentary(), Events(setup.name)
    settings = Settings() if site is None else load_settings()
    daily = record is None and bool(setup.site.unattended or setup.site.keep_days)
    session = new_name(settings.sessions_folder) if daily else record
    if (saved := settings.site(site)) and (saved.alerts or saved.mqtt):
        from workers.alerts.receivers import check_addresses

        check_addresses(saved)
    with Station(config_for(setup, session, daily=daily, alerts=saved)) as station:
        if site is not None:
            station.send(GoHome())
        while (left_s := end_s - time.monotonic()) > 0:
            messages = station.receive(min(left_s, 0.1))
            stats.add(messages)
            for line in commentary.lines(messages):
                typer.echo(line, err=True)
            for line in stream.lines(messages) if events else ():
                typer.echo(line)
            for message in messages:
                if isinstance(message, VideoStatus) and message.ended:
                    end_s, problem = min(end_s, time.monotonic() + LAST_FRAMES_S), message.text
                elif isinstance(message, RecordingStatus) and message.text and not message.standby:
                    unrecorded = message.text
    summary = stats.summary()
    if as_json:
        typer.echo(json.dumps(summary))
    else:
        typer.echo("{frames} frames at {fps} a second, {dropped} dropped.".format_map(summary), err=True)
    if problem:
        raise BadInput(problem)
    if unrecorded:
        complain(f"Some video was not recorded. {unrecorded}")
        raise typer.Exit(1)
