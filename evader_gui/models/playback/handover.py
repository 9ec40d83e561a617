"""What the next shift needs to know of a session, in words."""

from dataclasses import dataclass
from pathlib import Path

from evader_gui.models.playback.replay import story
from workers.archive.sessions import sessions_in
from workers.model.errors import BadInput
from workers.model.overlay import span_text, utc_text
from workers.recording.read.timeline import Sighting
from workers.recording.reader import Session

MOST_LISTED = 200


@dataclass(frozen=True, slots=True)
class Handover:
    sightings: tuple[tuple[Sighting, str], ...] = ()
    log: tuple[tuple[float | None, str], ...] = ()  # notes, then events, newest first; each with its time if any
    closed: bool = False
    problem: str = ""


def recent_sessions(folder: Path) -> list[Path]:
    return sessions_in(folder)[::-1][:MOST_LISTED]


def read_handover(folder: Path) -> Handover:
    try:
        session = Session(folder)
    except BadInput as problem:
        return Handover(problem=str(problem))
    timeline = session.timeline

    def clock(time_s: float) -> str:
        return utc_text(timeline.utc_s(time_s), "seconds").split()[1]

    sightings = tuple(
        (
            each,
            f"Sighting {each.number}, {clock(each.start_s)} UTC, for {span_text(each.length_s)}\n"
            f"{each.ending or 'in view'}",
        )
        for each in timeline.sightings
    )
    notes = [
        (
            None if note.t_ms is None else note.t_ms / 1000,
            f"Note of {utc_text(note.written_utc_s, 'seconds')}: {note.text}",
        )
        for note in session.notes
    ]
    events = [(entry.time_s, f"{clock(entry.time_s)}  {entry.text}") for entry in story(timeline)[-MOST_LISTED:]]
    return Handover(sightings, (*reversed(notes), *reversed(events)), timeline.closed)
