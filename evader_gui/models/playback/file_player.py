"""A video file in the player. The station searches it at its own speed, and the operator moves about freely."""

import math
from pathlib import Path

from evader_gui.models.playback.file_session import FileSession
from evader_gui.models.playback.replay import Replay
from evader_gui.models.view_state import ViewState
from workers.capture.clip import Clip
from workers.recording.read.timeline import Span

CATCH_UP_S = 1.0
UNSETTLED_S = 3.0  # the session is written this far behind the search at most


class FilePlayer(Replay):
    """Raises BadInput until the station has begun its session."""

    session: FileSession

    def __init__(self, folder: Path, path: Path) -> None:
        self._clip = Clip(path)
        try:
            super().__init__(FileSession(folder, self._clip))
        except BaseException:
            self.close()
            raise
        self._caught_up_s, self._ended_s = -math.inf, math.inf

    def close(self) -> None:
        self._clip.close()

    @property
    def whole(self) -> Span:
        return Span(self.session.footage.first_ms / 1000, self.session.duration_s)

    @property
    def unsearched(self) -> Span | None:
        footage = self.session.footage
        return Span(footage.recorded_ms / 1000, self.whole.end_s) if footage.last_ms > footage.recorded_ms else None

    def clock_offset_s(self, time_s: float) -> None:
        """A file tells no time of day."""

    def catch_up(self, ended: bool, now_s: float) -> None:
        """Take in what the search has found since."""
        self._ended_s = min(self._ended_s, now_s) if ended else math.inf
        if now_s - self._caught_up_s < CATCH_UP_S or self._caught_up_s > self._ended_s + UNSETTLED_S:
            return
        self._caught_up_s, player = now_s, self.player
        at_end = player.position_s >= self.session.duration_s
        if now_s > self._ended_s + CATCH_UP_S:
            self.session.footage.end_search()
        self.refresh()
        if at_end and not player.playing:
            player.scrub(self.session.duration_s)
        if player.moment and player.moment.report is None and player.moment.time_s * 1000 <= self._recorded_ms:
            player.reread()

    @property
    def _recorded_ms(self) -> int:
        return self.session.footage.recorded_ms

    def scene(self) -> ViewState:
        moment, ahead_s = self.player.moment, self.player.position_s - self._recorded_ms / 1000
        if moment is None:
            return ViewState(notice=("No picture here",))
        overlay = moment.overlay
        return ViewState(
            frame=moment.frame,
            overlay=overlay,
            selected=overlay.followed.number if overlay.followed else None,
            prompt="Not searched for drones this far yet" if ahead_s > UNSETTLED_S else "",
        )
