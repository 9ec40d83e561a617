"""A session being reviewed. It holds no link to a station, so it cannot steer."""

from pathlib import Path

from evader_gui.models.graph_history import SPAN_S, GraphHistory
from evader_gui.models.view_state import ViewState
from workers.model.overlay import Overlay, span_text
from workers.recording.read.player import Player
from workers.recording.read.timeline import Entry, Span, Timeline
from workers.recording.reader import Session

SKIP_S = 5.0
TOLD_S = 4.0  # how long the words for an event stay up


def story(timeline: Timeline) -> list[Entry]:
    """Marks, losses with their reasons, and notices, in order."""
    losses = [
        Entry(loss.time_s, loss.kind, f"Lost {sighting.track}: {loss.text}")
        for sighting in timeline.sightings
        for loss in sighting.losses
    ]
    marks = [Entry(mark.time_s, mark.kind, f"Mark: {mark.text}" if mark.text else "Mark") for mark in timeline.marks]
    return sorted([*losses, *marks, *timeline.notices], key=lambda entry: entry.time_s)


class Replay:
    def __init__(self, folder: Path, span: Span | None = None) -> None:
        self.session = Session(folder)
        self.player = Player(self.session)
        self.span = span  # chosen for export
        self.story = story(self.session.timeline)

    def scene(self) -> ViewState:
        moment, gap = self.player.moment, self.player.gap
        state = f"REPLAY {self.player.speed:g}x" if self.player.playing else "REPLAY paused"
        notice = ("No video here", gap.text) if gap else () if moment else ("This session holds no video",)
        overlay = moment.overlay if moment else Overlay()
        return ViewState(
            frame=moment.frame if moment else None,
            overlay=overlay,
            selected=overlay.followed.number if overlay.followed else None,
            replay=True,
            badges=(state, "SIMULATED") if self.session.manifest.simulated else (state,),
            prompt=self._happening(),
            notice=notice,
        )

    def _happening(self) -> str:
        recent = [entry for entry in self.story if 0 <= self.player.position_s - entry.time_s < TOLD_S]
        # Why it was lost matters more than the announcements that follow.
        return max(reversed(recent), key=lambda entry: entry.kind == "loss").text if recent else ""

    def history(self) -> GraphHistory:
        return GraphHistory(self.session.history.statuses(self.player.position_s - SPAN_S, self.player.position_s))

    @property
    def position_text(self) -> str:
        return f"{span_text(self.player.position_s)} / {span_text(self.session.duration_s)}"

    def skip(self, direction: int) -> None:
        self.player.seek(self.player.position_s + direction * SKIP_S)

    def start_span(self) -> None:
        here_s = self.player.position_s
        self.span = Span(here_s, self.span.end_s if self.span and self.span.end_s > here_s else self.session.duration_s)

    def end_span(self) -> None:
        here_s = self.player.position_s
        self.span = Span(self.span.start_s if self.span and self.span.start_s < here_s else 0.0, here_s)
