"""The recorder: takes every message, and keeps the session on disk no more than a moment behind."""

import math
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import av

from workers.config.folders import new_name
from workers.model.address import scheme_of
from workers.model.camera import CameraCalibration
from workers.model.errors import BadInput
from workers.model.frame import Frames
from workers.model.geometry import Box
from workers.model.messages.control import CalibrationStatus, ControlStatus, Mode
from workers.model.messages.detection import DetectionResult
from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import Mark, Reject, SetRecording, UseCamera, UseSite
from workers.model.messages.recording import RecordingStatus
from workers.model.messages.situation import Situation
from workers.model.messages.tracking import TrackingReport
from workers.model.messages.video import FrameReady, VideoPacket, VideoStatus
from workers.model.secret import redact
from workers.model.site import Site
from workers.model.stage import Message
from workers.recording.format import records, translate
from workers.recording.format.folder import claim, is_session, read_manifest, still_path, thumbnail_path
from workers.recording.format.journal import Journal
from workers.recording.format.packets import Packet
from workers.recording.format.situations import record_of
from workers.recording.read.footage import Footage
from workers.recording.read.timeline import Timeline, survey
from workers.recording.write import provenance
from workers.recording.write.backlog import Backlog
from workers.recording.write.idle import IdleSamples
from workers.recording.write.packet_ingest import PacketIngest
from workers.recording.write.sightings import SightingTracker
from workers.recording.write.store import Store, free_bytes

TEND_MS, STATUS_MS = 90, 250
MARGIN_MS = 30_000  # kept before and after a sighting or mark, where only those are kept
LONGEST_LEAD_MS = 10_000  # from the keyframe before that margin
NO_VIDEO_MS = 2000
EMPTY_SKY_MS = 1000  # between situations that hold nothing but the cameras
CLOCK_TOLERANCE_S = 0.1
RATE_MEMORY_S = 10.0
RECENT_FRAMES = 60
THUMBNAIL = (192, 144)
SWITCHED_OFF, STANDING_BY = "Recording was switched off.", "Video is kept only round sightings."


def _recorded_so_far(folder: Path) -> Timeline | None:
    return survey(folder, read_manifest(folder), Journal(folder), Footage(folder)) if is_session(folder) else None


class RecordingStage:
    """`utc_offset_s` gives UTC less the station's clock. It is asked again and again, since a wall clock can jump.

    It records one camera. Of the site's `others` it keeps only what they sight.
    """

    def __init__(
        self,
        folder: Path,
        frames: Frames,
        site: Site,
        *,
        source: str,
        camera: CameraCalibration | None = None,
        utc_offset_s: Callable[[], float],
        resume: bool = False,
        free: Callable[[Path], int] = free_bytes,
        name: str = "",
        others: Mapping[str, Frames] | None = None,
    ) -> None:
        self._others = others or {}
        self._name = name if others else ""
        self._frames, self._site, self._camera, self._free = frames, site, camera, free
        self._source = redact(source).encode(errors="replace").decode()  # a file's name need not be valid text
        self._utc_offset_s = utc_offset_s
        self._on = True
        self._open(folder, resume)

    def _open(self, folder: Path, resume: bool) -> None:
        self._lock, self._folder = claim(folder, resume), folder
        self._earlier = _recorded_so_far(folder)
        self._first_ms = round(self._earlier.duration_s * 1000) + 1 if self._earlier else 0
        self._store, self._backlog = Store(folder, self._free), Backlog()
        self._idle = IdleSamples(MARGIN_MS + LONGEST_LEAD_MS)
        self._log = self._store.journal.add
        self._ingest = PacketIngest(self._frames, self._first_ms - 1)
        self._sightings = SightingTracker(
            max((s.number for s in self._earlier.sightings), default=0) if self._earlier else 0
        )
        self._origin_s = self._logged_offset_s = math.nan
        self._now_ms = self._tended_ms = self._told_ms = self._keep_until_ms = self._situation_ms = -1
        self._zone: tuple[str, int] | None = None
        self._recent: deque[tuple[int, int]] = deque(maxlen=RECENT_FRAMES)  # number, and time in the video
        self._mode: Mode | None = None
        self._taken_bytes, self._told_bytes, self._bytes_per_s = 0, 0, 0.0

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        notices = self._renew(now_s) if self._store.take_removal() else []
        beginning = math.isnan(self._origin_s)
        if beginning:
            self._begin(now_s, inbox)
        self._now_ms, numbers = self._stamp(now_s), self._sightings.numbers
        self._watch_clock(now_s)
        for message in (*notices, *inbox):
            self._take(message)
        if beginning or self._now_ms - self._tended_ms >= TEND_MS:
            self._tended_ms = self._now_ms
            self._log(*self._sightings.losses(self._now_ms), *self._ingest.retimer.take_delays())
            self._store.tend(self._now_ms)
        due = beginning or self._now_ms - self._told_ms >= STATUS_MS or numbers != self._sightings.numbers
        return [*notices, self._status(now_s)] if due else []

    def close(self) -> None:
        if self._lock.is_locked and not math.isnan(self._origin_s):
            self._keep(self._ingest.end_stream())
            self._log(*self._sightings.finish(), *self._ingest.retimer.take_delays())
            self._store.close(self._now_ms)
        self._lock.release()

    def _renew(self, now_s: float) -> list[Message]:
        """A new session in the place of one that was removed, or beside whatever has taken that place."""
        lock, store = self._lock, self._store
        for folder in (self._folder, new_name(self._folder.parent, self._folder.name)):
            with suppress(BadInput):
                self._open(folder, resume=False)
                store.close(0)
                lock.release()
                return [Notice(now_s, Tone.FAULT, f"The session's folder was removed. Recording goes on in {folder}.")]
        return []

    def _begin(self, now_s: float, inbox: Sequence[Message]) -> None:
        first_s = min([now_s, *(message.time_s for message in inbox if isinstance(message, VideoPacket | FrameReady))])
        utc_s = first_s + self._utc_offset_s()
        if self._earlier:
            # The station's clock may have started again, so only UTC can tell how long the break was.
            self._first_ms += max(0, round(1000 * (utc_s - self._earlier.utc_s(self._earlier.duration_s))))
            self._earlier = None
        else:
            simulated = scheme_of(self._source) == "sim"
            self._store.begin(
                records.Manifest(records.FORMAT, records.VERSION, round(utc_s, 3), self._source, simulated, self._name)
            )
        self._origin_s = first_s - self._first_ms / 1000
        self._log(provenance.started(self._first_ms, self._source, self._camera, self._site))
        self._log(translate.settings_of(self._site, self._first_ms))
        self._watch_clock(first_s)
        self._store.tend(self._first_ms)

    def _stamp(self, time_s: float) -> int:
        return max(self._first_ms, round(1000 * (time_s - self._origin_s))) if math.isfinite(time_s) else self._first_ms

    def _video_ms(self, frame: int, time_s: float) -> int:
        """Events take their frame's time in the video, so that going to one shows that very frame."""
        return next((t_ms for number, t_ms in reversed(self._recent) if number == frame), self._stamp(time_s))

    def _watch_clock(self, now_s: float) -> None:
        offset_s = self._utc_offset_s()
        local, jump_s = time.localtime(now_s + offset_s), offset_s - self._logged_offset_s
        if not abs(jump_s) < CLOCK_TOLERANCE_S or self._zone != (local.tm_zone, local.tm_gmtoff):
            self._logged_offset_s, self._zone = offset_s, (local.tm_zone, local.tm_gmtoff)
            self._log(records.Clock(self._stamp(now_s), round(now_s + offset_s, 3), *self._zone))
            self._ingest.retimer.note_sleep(1000 * jump_s if jump_s > 0 else 0.0)

    def _sample(self, record: records.AnyRecord) -> None:
        flowing = bool(self._recent) and self._now_ms - self._recent[-1][1] < NO_VIDEO_MS
        storing = self._store.rolling or (self._on and not self._store.trouble and not self._standing_by)
        if self._sightings.in_view or (flowing and storing):
            self._log(*self._idle.release(), record)
        else:
            self._log(*self._idle.hold(record))

    def _take(self, message: Message) -> None:
        match message:
            case FrameReady() | TrackingReport() | ControlStatus() if message.camera_name in self._others:
                self._witness(message)
            case VideoPacket():
                self._keep(self._ingest.packet(message, self._stamp(message.time_s)))
            case FrameReady():
                self._take_frame(message)
            case TrackingReport():
                self._take_report(message)
            case ControlStatus():
                self._take_status(message)
            case DetectionResult():
                self._sample(translate.detections_of(message, self._stamp))
            case Situation():
                self._take_situation(message)
            case Notice():
                whose = f"{message.camera_name}: " if self._others and message.camera_name else ""
                self._log(records.Announced(self._stamp(message.time_s), message.tone.value, whose + message.text))
            case Mark():
                self._mark(message)
            case Reject():
                self._log(records.Rejected(self._now_ms, message.track, message.undo))
            case UseSite():
                self._site = message.site
                self._log(translate.settings_of(message.site, self._now_ms))
            case RecordingStatus():
                pass  # its predecessor's last, handed over on a restart
            case _:
                self._log(translate.action_of(message, self._now_ms))
                self._heed(message)

    def _heed(self, message: Message) -> None:
        match message:
            case SetRecording(on=on) if on != self._on:
                self._on = on
                if not on:
                    self._store.stop_video()
                    self._log(records.Interrupted(self._now_ms, SWITCHED_OFF))
            case VideoStatus(connected=False):
                self._keep(self._ingest.end_stream())
                self._store.stop_video()
                text = message.text or ("The video file ended." if message.ended else "The video stopped.")
                self._log(records.Interrupted(self._stamp(message.time_s), text))
            case UseCamera(calibration=calibration) if calibration.calibrated:
                self._camera = calibration
                self._log(records.Calibrated(self._now_ms, calibration.name))
            case CalibrationStatus(finished=True):
                self._log(records.Announced(self._now_ms, "info", message.text))

    def _take_frame(self, ready: FrameReady) -> None:
        arrived_ms = self._stamp(ready.time_s)
        t_ms, packets = self._ingest.frame(ready, arrived_ms, wanted=self._on and not self._store.trouble)
        t_ms = max(t_ms, self._first_ms)
        self._recent.append((ready.frame, t_ms))
        file_ms = None if ready.file_s is None else max(0, round(1000 * ready.file_s))
        self._sample(records.Picture(t_ms, ready.frame, arrived_ms, file_ms))
        self._sightings.note_frame(ready.camera_name, arrived_ms)
        self._keep(packets)

    def _witness(self, message: FrameReady | TrackingReport | ControlStatus) -> None:
        t_ms = self._stamp(message.time_s)
        if isinstance(message, TrackingReport):
            self._note_sightings(message, self._others[message.camera_name], t_ms)
        elif isinstance(message, ControlStatus):
            self._sightings.note_status(message, t_ms)
        else:
            self._sightings.note_frame(message.camera_name, t_ms)

    def _take_situation(self, situation: Situation) -> None:
        record = record_of(situation, self._stamp)
        if record.objects or record.cues or record.t_ms - self._situation_ms >= EMPTY_SKY_MS:
            self._situation_ms = record.t_ms
            self._sample(record)

    def _take_report(self, report: TrackingReport) -> None:
        self._note_sightings(report, self._frames, self._video_ms(report.frame, report.time_s))
        self._sample(translate.tracks_of(report, self._stamp))

    def _note_sightings(self, report: TrackingReport, frames: Frames, t_ms: int) -> None:
        self._log(*self._sightings.note_report(report, t_ms))
        for watched in self._sightings.in_view:
            self._keep_until_ms = max(self._keep_until_ms, watched.seen_ms + MARGIN_MS)
            box = watched.seen.box
            fresh = (watched.camera, watched.seen_ms) == (report.camera_name, t_ms)
            better = fresh and min(box.length, THUMBNAIL[0]) > 1.5 * watched.pictured_px
            if better and self._on and (frame := frames.get(report.frame)):
                width = max(2.5 * box.length, THUMBNAIL[0] / 3)
                close_up = frame.bgr(Box.around(box.centre, width, width * THUMBNAIL[1] / THUMBNAIL[0]), THUMBNAIL)
                self._store.save_picture(thumbnail_path(self._folder, watched.sighting, t_ms), close_up, t_ms)
                self._log(records.Thumbnail(t_ms, watched.sighting))
                watched.note_thumbnail()

    def _take_status(self, status: ControlStatus) -> None:
        record = translate.pointing_of(status, self._stamp)
        self._sample(record)
        self._sightings.note_status(status, record.t_ms)
        if status.mode is not self._mode:
            self._mode = status.mode
            self._log(records.Steering(record.t_ms, record.mode))

    def _mark(self, mark: Mark) -> None:
        seen = None if mark.frame is None else self._frames.get(mark.frame)
        frame = seen or (self._frames.get(self._recent[-1][0]) if self._recent else None)
        # With the video stalled, the picture on the screen is old, and is no still of this moment.
        if frame and self._now_ms - (t_ms := self._video_ms(frame.number, frame.time_s)) < 1000:
            self._store.save_picture(still_path(self._folder, t_ms), frame.bgr(), t_ms)
        else:
            t_ms = self._now_ms
        self._log(records.Marked(t_ms, mark.note))
        self._keep_until_ms = self._now_ms + MARGIN_MS
        self._store.sync_soon()
        self._tended_ms = -TEND_MS

    @property
    def _standing_by(self) -> bool:
        return self._site.sightings_only and self._now_ms > self._keep_until_ms

    def _keep(self, packets: list[Packet]) -> None:
        store, keep_ms = self._store, MARGIN_MS if self._on and self._site.sightings_only else 0
        for packet in packets:
            self._taken_bytes += len(packet.data)
            # Standing by begins at a keyframe, so that the backlog joins on if another sighting comes soon.
            if self._standing_by and store.rolling and packet.coding:
                store.stop_video()
                self._log(records.Interrupted(packet.t_ms, STANDING_BY))
            if not self._on or store.trouble or (self._standing_by and not store.rolling):
                self._backlog.hold(packet, keep_ms)
                continue
            try:
                for ready in self._backlog.release(packet, keep_ms):
                    store.write(ready, self._now_ms)
            except av.FFmpegError:
                store.stop_video()
                self._ingest.give_up_copying()
            if not store.rolling:
                self._ingest.await_keyframe()

    def _status(self, now_s: float) -> RecordingStatus:
        store, elapsed_s = self._store, (self._now_ms - self._told_ms) / 1000
        total_bytes = self._taken_bytes + store.journal.written_bytes
        memory_s = min(RATE_MEMORY_S, max(1.0, (self._now_ms - self._first_ms) / 1000))
        if elapsed_s > 0:
            rate = (total_bytes - self._told_bytes) / elapsed_s
            self._bytes_per_s += min(1.0, elapsed_s / memory_s) * (rate - self._bytes_per_s)
        self._told_ms, self._told_bytes = self._now_ms, total_bytes
        standby = self._on and self._standing_by and not store.rolling and not store.trouble
        text = store.trouble or ("" if self._on else SWITCHED_OFF) or (STANDING_BY if standby else "")
        last_write_s = None if store.last_write_ms is None else self._origin_s + store.last_write_ms / 1000
        folder, numbers = str(self._folder), self._sightings.numbers
        return RecordingStatus(now_s, folder, last_write_s, store.free_bytes, self._bytes_per_s, text, standby, numbers)
