"""`evader export`: a session, or part of one, as evidence that opens without Evader."""

import math
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workers.cli.common import complain, progress_bar
from workers.model.errors import BadInput

if TYPE_CHECKING:
    from workers.recording.read.timeline import Span, Timeline

OperatorOption = Annotated[str | None, typer.Option(help="Who watched, for the report.")]
ReferenceOption = Annotated[str | None, typer.Option(help="The case or incident number, for the report.")]


def export(
    session: Annotated[Path, typer.Argument(help="A session's folder.")],
    out: Annotated[Path | None, typer.Option(help="The folder to write. Nothing in it is overwritten.")] = None,
    sighting: Annotated[int | None, typer.Option(help="Only this sighting, by its number in --list.")] = None,
    start: Annotated[str | None, typer.Option(help="Only from here: seconds or H:MM:SS into the session.")] = None,
    end: Annotated[str | None, typer.Option(help="Only up to here.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the sightings.")] = False,
    operator: OperatorOption = None,
    reference: ReferenceOption = None,
    site_name: Annotated[str | None, typer.Option(help="The place, if the session does not name it.")] = None,
) -> None:
    """Write a session's video, a captioned copy, its track, stills, a report and checksums.

    The exit status is 1 if the session has been damaged or changed. All that can be read is exported even so.
    """
    from workers.recording.export import evidence
    from workers.recording.export.particulars import Particulars
    from workers.recording.reader import Session

    if out is None and not listing:
        raise BadInput("Name the folder to write with --out, or see the sightings with --list.")
    opened = Session(session)
    if listing:
        _list(opened.timeline)
    damage = opened.damage
    if out is not None:
        span = _span(opened.timeline, sighting, start, end)
        place = site_name or opened.timeline.site(span.start_s).name or None
        particulars = Particulars(_asked("Operator", operator), _asked("Reference", reference), _asked("Site", place))
        with progress_bar() as bar:
            task = bar.add_task(session.name, total=1.0)
            done = evidence.export(opened, out, span, lambda share: bar.update(task, completed=share), particulars)
        video = f"{done.frame_count} frames" if done.frame_count else "the log (there is no video in that span)"
        typer.echo("\n".join([f"Exported {video} to {out}. Every file has been checked.", *done.remarks]))
        damage = done.damage
    for sentence in damage:
        complain(f"The session is damaged: {sentence}")
    raise typer.Exit(1 if damage else 0)


def _asked(question: str, given: str | None) -> str:
    """Only a person at a terminal is asked, so that a script never waits."""
    if given is None and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        return typer.prompt(f"{question} (Enter for none)", default="", show_default=False).strip()
    return given or ""


def _list(timeline: Timeline) -> None:
    from workers.model.overlay import span_text, utc_text

    typer.echo(f"{span_text(timeline.duration_s)} long. Sightings: {len(timeline.sightings)}")
    for item in timeline.sightings:
        utc = "" if timeline.from_file else utc_text(timeline.utc_s(item.start_s), "seconds")
        when = f"{utc}  {span_text(item.start_s):>7}"
        typer.echo(f"{item.number:>3}  {when}  {item.length_s:6.1f} s  {item.ending}")


def _span(timeline: Timeline, number: int | None, start: str | None, end: str | None) -> Span:
    from workers.recording.read.timeline import Span

    if number is None:
        return Span(0.0 if start is None else _seconds(start), math.inf if end is None else _seconds(end))
    if start is not None or end is not None:
        raise BadInput("Choose either --sighting, or --start and --end.")
    for sighting in timeline.sightings:
        if sighting.number == number:
            return sighting
    raise BadInput(f"There is no sighting {number}: the session has {len(timeline.sightings)}.")


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,9}(:[0-5]?[0-9]){0,2}(\.[0-9]*)?", text.strip()):
        raise BadInput(f"{text!r} is not a time in the session: give seconds such as 75.5, or 1:15.5.")
    return sum(float(piece) * 60**power for power, piece in enumerate(reversed(text.split(":"))))
