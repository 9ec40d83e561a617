"""`evader simulate site`: two cameras and every kind of cue, served or on the virtual clock."""

import math
import os
import shlex
import tempfile
from contextlib import suppress
from pathlib import Path
from statistics import median

import typer

from workers.cli.common import echo_json
from workers.cues.remote_id import RemoteIdReader
from workers.evaluation.site.run import UTC_OFFSET_S, SimulatedSite, each_second
from workers.evaluation.site.served import NAME, ServedSite
from workers.evaluation.site.trials import judged
from workers.model.geometry import Size
from workers.model.messages.health import Tone
from workers.model.messages.situation import Situation
from workers.model.secret import reveal
from workers.simulation.hardware import STANDARD
from workers.simulation.site.transmitters import Report, remote_id_pack
from workers.simulation.site.world import World, demonstration

FLIGHT_S = 15.0


def simulate_site(
    seed: int, size: Size, delay_s: float | None, seconds: float | None, protocol: str | None, host: str, as_json: bool
) -> None:
    world = demonstration(seed, size, STANDARD.delay_s if delay_s is None else delay_s)
    if protocol:
        _serve(ServedSite(world, protocol, host), seconds or math.inf)
    score = {} if protocol else _fly(world, seconds or FLIGHT_S)
    if as_json:
        echo_json({"scenario": "site", "seed": seed} | score)


def _serve(served: ServedSite, seconds: float) -> None:
    home = Path(tempfile.mkdtemp(prefix="evader-site-"))  # it stays, since the station records into it
    with served, suppress(KeyboardInterrupt):
        site = served.write_settings(home)
        setting = f'$env:EVADER_HOME="{home}";' if os.name == "nt" else f"EVADER_HOME={shlex.quote(str(home))}"
        typer.echo(f"{setting} evader --site {NAME}")
        for camera in site.cameras:
            ptz = f" --ptz {reveal(camera.ptz)}" if camera.ptz else ""
            typer.echo(f"{camera.name}: --source {reveal(camera.source)}{ptz}")
        typer.echo(f"cues: {' '.join(site.cues)}")
        served.wait_until(seconds)


def _fly(world: World, seconds: float) -> dict[str, object]:
    run, drone, followed_s, misses_m = SimulatedSite(world), world.fliers[0], None, []

    def say(time_s: float) -> bytes:
        report = Report.of(drone.path, time_s - 0.5, time_s - 0.5 + UTC_OFFSET_S)
        return b"" if drone.hidden(time_s - 0.5) else remote_id_pack(report, "SIM0001")

    run.listen(RemoteIdReader(), each_second(say))
    for said in run.steps(seconds):
        misses_m += [each.miss_m for told in said if isinstance(told, Situation) for each in judged(world, told)]
        if followed_s is None and run.followed_flier("mast") == 0:
            followed_s = run.now_s
    for notice in run.notices:
        typer.echo(f"{notice.time_s:5.1f} s  {notice.camera_name or 'site'}: {notice.text}")
    typer.echo("The PTZ never followed it." if followed_s is None else f"The PTZ followed it from {followed_s:.1f} s.")
    if misses_m:
        typer.echo(f"{len(misses_m)} positions, with a median error of {median(misses_m):.1f} m.")
    alarms, error_m = sum(each.tone is Tone.SIGHTING for each in run.notices), median(misses_m) if misses_m else None
    return {"first_followed_s": followed_s, "alarms": alarms, "positions": len(misses_m), "median_error_m": error_m}
