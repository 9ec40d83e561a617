"""`evader sightings`: search the log of all sessions, label a sighting, or export one."""

import time
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from workers.cli.export import OperatorOption, ReferenceOption, export
from workers.model.errors import BadInput

if TYPE_CHECKING:
    from workers.archive.sighting_log import SightingLog

Folder = Annotated[Path | None, typer.Option(help="The folder of sessions.  [default: the window's]")]
Name = Annotated[str, typer.Argument(help="SESSION/NUMBER, as it is listed.", metavar="SIGHTING")]
DAY = "such as 2027-01-15, Tuesday or yesterday"

sightings = typer.Typer()


def open_log(folder: Path | None) -> SightingLog:
    from workers.archive.sighting_log import SightingLog
    from workers.config.settings import load_settings

    if folder and not folder.is_dir():
        raise BadInput(f"There is no folder {folder}.")
    return SightingLog(folder or load_settings().sessions_folder)


@sightings.callback(invoke_without_command=True)
def search(
    context: typer.Context,
    on: Annotated[str | None, typer.Option(help=f"One local day, {DAY}.")] = None,
    since: Annotated[str | None, typer.Option(help="From this day on.")] = None,
    until: Annotated[str | None, typer.Option(help="Up to the end of this day.")] = None,
    site: Annotated[str | None, typer.Option(help="Only this site's.")] = None,
    label: Annotated[str | None, typer.Option(help="drone, ours, bird, aircraft, other or none.")] = None,
    origin: Annotated[str, typer.Option("--from", help="camera, practice (the simulator) or file.")] = "camera",
    weeks: Annotated[bool, typer.Option("--weeks", help="Give totals by week instead.")] = False,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Read every session again first.")] = False,
    folder: Folder = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON lines, with each thumbnail's path.")] = False,
) -> None:
    """List the sightings of all sessions, newest first."""
    if command := context.invoked_subcommand:
        if folder:
            raise BadInput(f"--folder goes after the command: evader sightings {command} ... --folder DIR.")
        return
    from workers.archive.days import read_day
    from workers.archive.sighting_log import LABEL_NAMES, ORIGINS, Query, weekly_totals
    from workers.evaluation.tables import table
    from workers.model.overlay import local_text, plain_text, span_text

    if on and (since or until):
        raise BadInput("Choose either --on, or --since and --until.")
    first, last = (read_day(on or text, date.today()) for text in (since, until))
    for option, value, known in (("--label", label, (*LABEL_NAMES, None)), ("--from", origin, ORIGINS)):
        if value not in known:
            raise BadInput(f"{option} is one of {', '.join(filter(None, known))}, not {value!r}.")
    log = open_log(folder)
    log.refresh(rebuild)
    if site is not None and site not in (sites := log.sites()):
        typer.echo(f"No site {site!r} has a sighting. Those that have: {', '.join(map(repr, sites))}.", err=True)
    found = log.find(Query(origin, first, last, site, label))
    records: list[dict[str, object]]
    head: tuple[str, ...]
    rows: list[tuple[object, ...]]
    if weeks:
        records = [{"week": week, "all": sum(n.values()), **n} for week, n in weekly_totals(found).items()]
        head, rows = ("Week of", "All", *LABEL_NAMES), [tuple(record.values()) for record in records]
    else:
        records = [
            each._asdict() | {"name": each.name, "thumbnail": each.thumbnail and str(log.folder / each.thumbnail)}
            for each in found
        ]
        head = "Sighting", "Time", "Length", "Site", "Direction", "Label"
        rows = [
            (e.name, local_text(e.utc_s), span_text(e.length_s), plain_text(e.site), e.direction_text, e.label)
            for e in found
        ]
    if as_json:
        typer.echo(msgspec.json.Encoder().encode_lines(records).decode(), nl=False)
    else:
        typer.echo(table(head, rows) if rows else "No sightings.")


@sightings.command("label")
def set_label(
    name: Name,
    label: Annotated[str, typer.Argument(help="drone, ours, bird, aircraft or other; none takes it off.")],
    folder: Folder = None,
) -> None:
    """Say what a sighting was. `evader train` learns from it."""
    open_log(folder).set_label(name, label, time.time())


@sightings.command("export")
def export_one(
    name: Name,
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    folder: Folder = None,
    operator: OperatorOption = None,
    reference: ReferenceOption = None,
) -> None:
    """Write one sighting as evidence, as `evader export` does."""
    session, sighting = open_log(folder).locate(name)
    export(session, out, sighting=sighting.number, operator=operator, reference=reference)
