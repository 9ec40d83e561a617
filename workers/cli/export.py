"""`evader export`: a session, or part of one, as evidence that opens without Evader."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workers.cli.common import complain, progress_bar
from workers.model.errors import BadInput

if TYPE_CHECKING:
    from workers.recording.read.timeline import Span, Timeline


def export(
    session: Annotated[Path, typer.Argument(help="A session's folder.")],
    out: Annotated[Path | None, typer.Option(help="The folder to write. Nothing in it is overwritten.")] = None,
    sighting: Annotated[int | None, typer.Option(help="Only this sighting, by its number in --list.")] = None,
    start: Annotated[str | None, typer.Option(help="Only from here: seconds or H:MM:SS into the session.")] = None,
    end: Annotated[str | None, typer.Option(help="Only up to here.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the sightings.")] = False,
) -> None:
    """Write a session's video, a captioned copy, its track, stills, a report and checksums."""
    from workers.recording.export import evidence
    from workers.recording.reader import Session

    if out is None and not listing:
        raise BadInput("Name the folder to write with --out, or see the sightings with --list.")
    opened = Session(session)
    if listing:
        _list(opened.timeline)
    if out is not None:
        span = _span(opened.timeline, sighting, start, end)
        with progress_bar() as bar:
            task = bar.add_task(session.name, total=1.0)
            done = evidence.export(opened, out, span, lambda share: bar.update(task, completed=share))
        video = f"{done.frame_count} frames" if done.frame_count else "the log (there is no video in that span)"
        typer.echo(f"Exported {video} to {out}, and read it all back.")
    for sentence in opened.damage:
        complain(f"The session is damaged: {sentence}")


def _list(timeline: Timeline) -> None:
    from workers.model.overlay import span_text, utc_text

    typer.echo(f"{span_text(timeline.duration_s)} long. Sightings: {len(timeline.sightings)}")
    for item in timeline.sightings:
        when = f"{utc_text(timeline.utc_s(item.start_s), 'seconds')}  {span_text(item.start_s):>7}"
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
