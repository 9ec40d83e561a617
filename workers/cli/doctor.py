"""`evader doctor`: why there is no picture, or the camera does not move."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from workers.cli.common import PTZ, SOURCE, CameraNameOption, JsonOption, SiteOption, echo_json
from workers.model.errors import BadInput


def doctor(
    site: SiteOption = None,
    camera_name: CameraNameOption = None,
    source: Annotated[str | None, SOURCE] = None,
    ptz: Annotated[str | None, PTZ] = None,
    move: Annotated[bool, typer.Option(help="Pan a few degrees and back, to see that the camera obeys.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Test video and control, and say what to try. The exit status is 1 if anything is at fault."""
    from workers.config.launch_options import LaunchOptions
    from workers.runtime.diagnosis.doctor import examine
    from workers.runtime.station_config import check_logins

    if site is not None:
        check_logins(setup := LaunchOptions(source, ptz, site=site, camera_name=camera_name).for_command())
        source, ptz = setup.source, setup.ptz
    if source is None and ptz is None:
        raise BadInput("Give --source, --ptz or both, or --site.")
    findings = []
    with closing(examine(source, ptz, move)) as examination:
        for finding in examination:
            findings.append(finding)
            # A camera's own words are quoted, and must not command the terminal.
            text = "".join(filter(str.isprintable, finding.text))
            typer.echo(f"{finding.level.upper():6}{finding.topic:10}{text}")
            if finding.advice:
                typer.echo(f"{'':16}{finding.advice}")
    healthy = all(finding.level != "fault" for finding in findings)
    if as_json:
        echo_json({"ok": healthy, "findings": list(map(asdict, findings))})
    raise typer.Exit(0 if healthy else 1)
