"""An export that runs beside the watch."""

import threading
from pathlib import Path

from workers.config.folders import new_name
from workers.model.errors import BadInput
from workers.model.overlay import span_text
from workers.recording.export.particulars import Particulars
from workers.recording.read.timeline import Sighting, Span
from workers.recording.reader import Session


def describe(session: Path, span: Span | None) -> str:
    if isinstance(span, Sighting):
        return f"Sighting {span.number} of {session.name}, {span_text(span.length_s)} long"
    return f"{session.name}, {span_text(span.start_s)} to {span_text(span.end_s)}" if span else f"All of {session.name}"


def find_sighting(session: Path | None, number: int | None) -> tuple[Path, Sighting]:
    for sighting in Session(session).timeline.sightings if session else ():
        if session and sighting.number == number:
            return session, sighting
    raise BadInput("That sighting is not on disk yet. Check that Evader is recording, and try again.")


class Exporting:
    def __init__(self, session: Path, span: Span | None, destination: Path, particulars: Particulars) -> None:
        self.damage: list[str] = []
        part = f"-sighting-{span.number}" if isinstance(span, Sighting) else "-part" if span else ""
        self.out = new_name(destination, f"evader-{session.name}{part}")
        self.progress = 0.0
        self.problem: str | None = "The export failed."  # until it has been read back
        self._cancelled = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(session, span, particulars), name="export")
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        """It returns once the unfinished files are gone."""
        self._cancelled.set()
        self._thread.join()

    def _run(self, session: Path, span: Span | None, particulars: Particulars) -> None:
        from workers.recording.export.evidence import export

        try:
            self.damage = export(Session(session), self.out, span, self._advance, particulars).damage
            self.problem = None
        except BadInput as problem:
            self.problem = str(problem)

    def _advance(self, share: float) -> None:
        self.progress = share
        if self._cancelled.is_set() and share < 1:
            raise BadInput("The export was cancelled.")
