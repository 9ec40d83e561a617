"""A session being reviewed. It holds no link to a station, so it cannot steer."""

from collections.abc import Sequence

from evader_gui.models.graph_history import SPAN_S, GraphHistory
from evader_gui.models.playback.time_window import TimeWindow
from evader_gui.models.station.condition import Headline
from evader_gui.models.view_state import ViewState
from workers.control.camera_link import UNBOUNDED
from workers.model.frame import Frame
from workers.model.messages.situation import Situation
from workers.model.overlay import Overlay, span_text
from workers.recording.read.player import PIXELS_PER_ADVANCE, Player
from workers.recording.read.timeline import Entry, Span, Timeline
from workers.recording.reader import Session

SKIP_S = 5.0
TOLD_S = 4.0  # how long the words for an event stay up


def story(timeline: Timeline) -> list[Entry]:
    """Marks, losses with their reasons, and notices, in order."""
    losses = [
        Entry(loss.time_s, loss.kind, f"Sighting {sighting.number} ended: {loss.text}")
        for sighting in timeline.sightings
        for loss in sighting.losses
    ]
    marks = [Entry(mark.time_s, mark.kind, f"Mark: {mark.text}" if mark.text else "Mark") for mark in timeline.marks]
    notices = [each for each in timeline.notices if not (timeline.manifest.simulated and each.text == UNBOUNDED)]
    return sorted([*losses, *marks, *notices], key=lambda entry: entry.time_s)


class Replay:
    def __init__(self, session: Session, span: Span | None = None, parts: Sequence[Session] = ()) -> None:
        """`parts` are those of all the site's cameras, if `session` is not the first of them."""
        self._parts = {each.manifest.camera_name: each for each in parts or (session, *session.others()[0])}
        self.session, self.player, self.time_window = session, Player(session), TimeWindow()
        self.span = span  # chosen for export
        self.steered = False  # some frame that has been shown had a camera to steer
        self.story = story(self.session.timeline)

    @property
    def whole(self) -> Span:
        return self.session.whole

    @property
    def others(self) -> list[str]:
        index = (names := list(self._parts)).index(self.session.manifest.camera_name)
        return names[index + 1 :] + names[:index]

    @property
    def situation(self) -> Situation | None:
        return self.session.history.situation(self.player.position_s)

    def glance(self, camera: str) -> tuple[Frame | None, Headline]:
        """Another camera at the same moment."""
        part = self._parts[camera]
        time_s = self.session.time_in(part, self.player.position_s)
        if part.timeline.gap_at(time_s) or (moment := part.moment(time_s, PIXELS_PER_ADVANCE)) is None:
            return None, Headline("NO VIDEO")
        return moment.frame, Headline(moment.status.mode.upper() if moment.status else "")

    def seen_by(self, camera: str) -> Replay:
        part = self._parts[camera]
        replay = Replay(part, parts=list(self._parts.values()))
        if self.player.playing:
            replay.player.play()
        replay.player.seek(self.session.time_in(part, self.player.position_s))
        return replay

    @property
    def unsearched(self) -> Span | None:
        """Only a video file has such a part."""
        return None

    def clock_offset_s(self, time_s: float) -> float | None:
        """UTC less the session's own time."""
        return self.session.timeline.utc_s(time_s) - time_s

    def refresh(self) -> None:
        for part in self._parts.values():
            part.refresh()
        self.story = story(self.session.timeline)

    @property
    def motion_text(self) -> str:
        if self.player.playing:
            return "PLAYING" if self.player.speed == 1 else f"PLAYING {self.player.speed:g}x"
        return "ENDED" if self.player.position_s >= self.whole.end_s else "PAUSED"

    def scene(self) -> ViewState:
        moment, gap = self.player.moment, self.player.gap
        notice = ("No video here", gap.text) if gap else () if moment else ("This session holds no video",)
        overlay = moment.overlay if moment else Overlay()
        self.steered |= overlay.zoom is not None
        return ViewState(
            frame=moment.frame if moment else None,
            overlay=overlay,
            selected=overlay.followed.number if overlay.followed else None,
            replay=True,
            badges=tuple(
                filter(None, (self.session.manifest.camera_name, "SIMULATED" * self.session.manifest.simulated))
            ),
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
        return f"{span_text(self.player.position_s - self.whole.start_s)} / {span_text(self.whole.length_s)}"

    def zoom(self, factor: float, about_s: float | None = None) -> None:
        self.time_window.zoom(factor, self.player.position_s if about_s is None else about_s, self.whole)

    def skip(self, direction: int) -> None:
        self.player.seek(self.player.position_s + direction * SKIP_S)

    def start_span(self) -> None:
        here_s = self.player.position_s
        self.span = Span(here_s, self.span.end_s if self.span and self.span.end_s > here_s else self.session.duration_s)

    def end_span(self) -> None:
        here_s = self.player.position_s
        self.span = Span(self.span.start_s if self.span and self.span.start_s < here_s else 0.0, here_s)
