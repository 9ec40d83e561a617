"""`evader run`: the station with no window."""

import json
import math
import signal
import sys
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
from workers.cli.printer import Printer
from workers.model.errors import BadInput

LAST_FRAMES_S = 0.3  # for a file's last frames to pass through
LAST_LINES_S = 1.0  # for a reader to take them, once the run has been told to end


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
    from workers.control.drivers.registry import camera_identity
    from workers.model.messages.operator import GoHome
    from workers.model.messages.recording import RecordingStatus
    from workers.model.messages.video import VideoStatus
    from workers.runtime.events import Commentary, Events
    from workers.runtime.run_stats import RunStats
    from workers.runtime.station import Station
    from workers.runtime.station_config import config_for

    if not seconds > 0:
        raise BadInput(f"--seconds must be more than 0, not {seconds:g}.")
    setup = LaunchOptions(source, ptz, camera, profile, model, site).for_command(camera_identity)
    if auto or site is None:
        setup = replace(setup, site=replace(setup.site, auto=auto))
    end_s, problem, unrecorded = LAUNCHED_S + seconds, "", ""

    due_s = end_s  # which the end of a file does not bring forward

    def finish(*_: object) -> None:
        nonlocal end_s, due_s
        end_s = due_s = -math.inf

    signal.signal(signal.SIGINT, finish)
    signal.signal(signal.SIGTERM, finish)
    settings = Settings() if site is None else load_settings()
    daily = record is None and site is not None and bool(setup.site.unattended or setup.site.keep_days)
    session = new_name(settings.sessions_folder) if daily else record
    if (saved := settings.site(site)) and (saved.alerts or saved.mqtt):
        from workers.alerts.receivers import check_addresses

        check_addresses(saved)
    out, errors = Printer(sys.stdout, "utf-8"), Printer(sys.stderr)
    if site is None and setup.site.name:
        errors.print([f"This camera belongs to the site {setup.site.name!r}, whose settings apply."])
    with Station(config_for(setup, session, daily=daily, alerts=saved, saved=saved)) as station:
        stats = {name: RunStats(name) for name in station.plan.cameras}
        commentary, stream = Commentary(bool(station.plan.others)), Events()
        playing = set(station.plan.cameras)
        if site is not None:
            station.send(GoHome())
        while (left_s := end_s - time.monotonic()) > 0 and not out.broken:
            messages = station.receive(min(left_s, 0.1))
            for each in stats.values():
                each.add(messages)
            errors.print(commentary.lines(messages))
            out.print(stream.lines(messages) if events else ())
            for message in messages:
                if isinstance(message, VideoStatus) and message.ended:
                    playing.discard(message.camera_name)
                    problem = message.text or problem
                    end_s = end_s if playing else min(end_s, time.monotonic() + LAST_FRAMES_S)
                elif isinstance(message, RecordingStatus) and message.text and not message.standby:
                    unrecorded = message.text
    summaries = {name: each.summary() for name, each in stats.items()}
    summary = summaries[setup.name]
    if as_json:
        out.print([json.dumps(summary | {"cameras": summaries} if len(summaries) > 1 else summary)])
    else:
        errors.print(["{frames} frames at {fps} a second, {dropped} dropped.".format_map(summary)])
    out.close(lambda: time.monotonic() > due_s, LAST_LINES_S)
    if out.dropped:
        errors.print([f"Nobody read {out.dropped} of the events."])
    errors.close(lambda: time.monotonic() > due_s, LAST_LINES_S)
    if problem:
        raise BadInput(problem)
    if unrecorded:
        complain(f"Some video was not recorded. {unrecorded}")
        raise typer.Exit(1)
