"""Records a long watch as a session a day, and has old video deleted meanwhile."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from pathlib import Path

from workers.archive.retention import MARGIN_S, Retention
from workers.config.folders import name_at, new_name
from workers.model.errors import BadInput
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import Mark, SetRecording, UseCamera, UseSite
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.tracking import TrackingReport, TrackStatus
from workers.model.messages.video import VideoPacket
from workers.model.site import Site
from workers.model.stage import Message, Stage

SHORTEST_S = 3600.0  # a watch that began just before midnight is not cut in two at once
LATEST_S = 3600.0  # how long a sighting can put the new session off
KEYFRAME_S = 60.0
RETRY_S, STATUS_S, TIDY_S = 3.0, 0.25, 60.0
_STANDING = UseSite | UseCamera | SetRecording

OpenRecorder = Callable[[Path, bool], Stage]  # from a session's folder, and whether to carry on in it


class DailyRecorder:
    """The first session is `folder`, and later ones lie beside it. A disk that takes none is tried again for ever."""

    def __init__(
        self,
        open_recorder: OpenRecorder,
        folder: Path,
        resume: bool,
        site: Site,
        utc_offset_s: Callable[[], float],
        retention: Retention | None = None,
    ) -> None:
        self._open_recorder, self._folder, self._resume = open_recorder, folder, resume
        self._site, self._utc_offset_s = site, utc_offset_s
        self._recorder: Stage | None = None
        self._standing_orders: dict[tuple[str, type[Message]], Message] = {}
        self._day, self._due_s = date.min, math.inf
        self._opened_s = self._quiet_s = self._packet_s = self._retry_s = self._told_s = self._tidied_s = -math.inf
        self._refusal = self._complaint = ""
        self._bytes_per_s = 0.0
        self._retention, self._pool = retention or Retention(folder.parent), ThreadPoolExecutor(1, "retention")
        self.tidying: Future[None] | None = None

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        for message in inbox:
            self._note(message, now_s)
        outbox: list[Message] = []
        cut = self._cut(now_s, inbox) if self._recorder else 0
        if cut is not None and now_s >= self._retry_s and (recorder := self._open(now_s)):
            if self._recorder:
                self._recorder.step(now_s, inbox[:cut])
                self._recorder.close()
            later = [message for message in inbox[cut:] if not isinstance(message, _STANDING)]
            self._recorder, inbox = recorder, [*self._standing_orders.values(), *later]
        if self._recorder:
            outbox = self._recorder.step(now_s, inbox)
        elif now_s - self._told_s >= STATUS_S:
            self._told_s, outbox = now_s, [RecordingStatus(now_s, "", text=self._refusal)]
        self._bytes_per_s = next((m.bytes_per_s for m in outbox if isinstance(m, RecordingStatus)), self._bytes_per_s)
        return outbox + self._tidy(now_s)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
        self._pool.shutdown(wait=False)

    def _note(self, message: Message, now_s: float) -> None:
        match message:
            case VideoPacket():
                self._packet_s = now_s
            case TrackingReport() if any(track.status is TrackStatus.CONFIRMED for track in message.tracks):
                self._quiet_s = now_s + MARGIN_S
            case Mark():
                self._quiet_s = now_s + MARGIN_S
            case _ if isinstance(message, _STANDING):
                self._standing_orders[message.camera_name, type(message)] = message
                self._site = message.site if isinstance(message, UseSite) else self._site
            case RecordingStatus() if message.folder:  # its predecessor's last, handed over on a restart
                self._folder = Path(message.folder)

    def _cut(self, now_s: float, inbox: Sequence[Message]) -> int | None:
        """Where in `inbox` the next session begins, if it is time: after local midnight, at a keyframe."""
        if now_s - self._opened_s < SHORTEST_S or date.fromtimestamp(now_s + self._utc_offset_s()) == self._day:
            return None
        self._due_s = min(self._due_s, now_s)
        if now_s < min(self._quiet_s, self._due_s + LATEST_S):
            return None
        keys = (index for index, message in enumerate(inbox) if isinstance(message, VideoPacket) and message.format)
        none_to_come = now_s - self._packet_s > KEYFRAME_S or now_s > self._due_s + LATEST_S + KEYFRAME_S
        return next(keys, 0 if none_to_come else None)

    def _open(self, now_s: float) -> Stage | None:
        utc_s = now_s + self._utc_offset_s()
        for given in (False,) if self._recorder else (True, False):
            try:
                folder = self._folder if given else new_name(self._folder.parent, name_at(utc_s))
                recorder = self._open_recorder(folder, given and self._resume)
            except (BadInput, OSError) as problem:
                self._refusal, self._retry_s = str(problem), now_s + RETRY_S
            else:
                self._folder, self._opened_s = folder, now_s
                self._day, self._due_s = date.fromtimestamp(utc_s), math.inf
                return recorder
        return None

    def _tidy(self, now_s: float) -> list[Message]:
        keep_days, last = self._site.keep_days, self.tidying
        if not (keep_days and self._site.name) or now_s - self._tidied_s < TIDY_S or (last and not last.done()):
            return []
        arguments = self._site.name, keep_days, now_s + self._utc_offset_s(), self._bytes_per_s
        self._tidied_s, self.tidying = now_s, self._pool.submit(self._retention.tidy, *arguments)
        before, error = self._complaint, last and last.exception()
        self._complaint = f"Old video cannot be deleted: {getattr(error, 'strerror', error)}." if error else ""
        return [Notice(now_s, Tone.FAULT, self._complaint)] if self._complaint not in ("", before) else []
