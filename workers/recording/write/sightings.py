"""Tells sightings from the stream of tracks, and says in words why each was lost."""

from collections import defaultdict, deque
from dataclasses import dataclass

from workers.model.geometry import Box, Size
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.tracking import Track, TrackingReport, TrackStatus
from workers.recording.format.records import Lost, Sighted

LOST_AFTER_MS = 1000
FORGOTTEN_AFTER_MS = 60_000
CONTEXT_MS = 700  # what the camera was doing this long either side of the last sight
SMALL_PX = 8
TAKEN_OVER_MS, CLEARER = 300, 1.5
ENDED = "still in view when the recording ended"
DISMISSED, RETRACTED = "dismissed as not a drone", "taken back: Evader decided that it was not a drone"


@dataclass(slots=True)
class OpenSighting:
    sighting: int
    seen: Track  # as last observed
    seen_ms: int
    size: Size
    camera: str = ""  # the one with the best view of it, which speaks for it
    followed: bool = False
    latest: Track | None = None  # None once tracking has dropped it
    lost: bool = False
    disowned: str = ""  # why it no longer counts as a drone
    told: str = ""  # the last loss that was logged
    pictured_px: float = 0.0  # its length in its best thumbnail

    def see(self, track: Track, report: TrackingReport, t_ms: int) -> None:
        self.seen, self.seen_ms, self.size, self.camera = track, t_ms, report.size, report.camera_name
        self.lost, self.followed = False, report.followed == track.number

    def note_latest(self, track: Track | None) -> None:
        self.latest = track
        if track:
            self.disowned = {TrackStatus.CANDIDATE: RETRACTED, TrackStatus.IGNORED: DISMISSED}.get(track.status, "")

    def note_thumbnail(self) -> None:
        self.pictured_px = self.seen.box.length

    def lose(self, why: str) -> Lost:
        self.lost, self.told = True, why
        return Lost(self.seen_ms, self.sighting, why)


class SightingTracker:
    def __init__(self, last_number: int) -> None:
        self._last_number = last_number
        self._watched: dict[int, OpenSighting] = {}
        self._statuses: deque[tuple[int, ControlStatus]] = deque()
        self._frame_ms: dict[str, int] = defaultdict(int)  # these two by camera
        self._report_ms: dict[str, int] = defaultdict(int)

    @property
    def in_view(self) -> list[OpenSighting]:
        return [watched for watched in self._watched.values() if not watched.lost]

    @property
    def numbers(self) -> tuple[tuple[int, int], ...]:
        return tuple((track, watched.sighting) for track, watched in self._watched.items())

    def note_frame(self, camera: str, t_ms: int) -> None:
        self._frame_ms[camera] = t_ms

    def note_status(self, status: ControlStatus, t_ms: int) -> None:
        self._statuses.append((t_ms, status))
        while self._statuses[0][0] < t_ms - 2 * LOST_AFTER_MS - CONTEXT_MS:
            self._statuses.popleft()

    def note_report(self, report: TrackingReport, t_ms: int) -> list[Sighted]:
        camera, begun = report.camera_name, []
        self._report_ms[camera] = t_ms
        tracks = {track.number: track for track in report.tracks if track.box.usable}
        for number, track in tracks.items():
            if not (track.observed and track.status is TrackStatus.CONFIRMED):
                continue
            if (watched := self._watched.get(number)) is None:
                self._last_number += 1
                watched = self._watched[number] = OpenSighting(self._last_number, track, t_ms, report.size, lost=True)
            elif not _takes_over(camera, track, watched, t_ms):
                continue
            if watched.lost:
                begun.append(Sighted(t_ms, watched.sighting, number, track.picked))
            watched.see(track, report, t_ms)
        for number, watched in self._watched.items():
            if watched.camera == camera:
                watched.note_latest(tracks.get(number))
        return begun

    def losses(self, now_ms: int) -> list[Lost]:
        # Reports that are merely late, as after a stall of this process, are no loss: go by their own time.
        clock_ms = max([*self._report_ms.values(), now_ms - LOST_AFTER_MS])
        found = []
        for number, watched in list(self._watched.items()):
            unseen_ms = clock_ms - watched.seen_ms
            if watched.disowned not in ("", watched.told) if watched.lost else unseen_ms > LOST_AFTER_MS:
                found.append(watched.lose(watched.disowned or self._explain(watched)))
            elif unseen_ms > FORGOTTEN_AFTER_MS:
                del self._watched[number]
        return found

    def finish(self) -> list[Lost]:
        return [
            Lost(
                each.seen_ms, each.sighting, each.disowned or (ENDED if self._still_seen(each) else self._explain(each))
            )
            for each in self.in_view
        ]

    def _still_seen(self, watched: OpenSighting) -> bool:
        return self._report_ms[watched.camera] - watched.seen_ms < CONTEXT_MS / 2

    def _explain(self, watched: OpenSighting) -> str:
        if self._still_seen(watched):
            untracked_ms = self._frame_ms[watched.camera] - self._report_ms[watched.camera]
            return "the video stopped" if untracked_ms < CONTEXT_MS else "the tracker stopped"
        near = (status for t_ms, status in self._statuses if abs(t_ms - watched.seen_ms) <= CONTEXT_MS)
        statuses = [status for status in near if status.camera_name == watched.camera]
        if _left_picture(watched):
            return f"left the picture: {_why_camera_fell_behind(watched, statuses)}"
        if watched.seen.box.length < SMALL_PX:
            return f"became too small to see ({watched.seen.box.length:.0f} px)"
        return "vanished inside the picture: hidden, or too faint against its background"


def _takes_over(camera: str, track: Track, watched: OpenSighting, t_ms: int) -> bool:
    clearer = track.box.length > CLEARER * watched.seen.box.length
    return camera == watched.camera or clearer or t_ms - watched.seen_ms > TAKEN_OVER_MS


def _left_picture(watched: OpenSighting) -> bool:
    width, height = watched.size
    margin = 0.04 * width
    inside = Box(margin, margin, width - 2 * margin, height - 2 * margin)
    box = watched.seen.box
    if not (inside.contains((box.x, box.y)) and inside.contains((box.x + box.w, box.y + box.h))):
        return True
    # A fast object is last seen well short of the edge, but one that vanished in the middle was not carried out.
    central = Box(width / 4, height / 4, width / 2, height / 2).contains(box.centre)
    return not central and watched.latest is not None and not inside.contains(watched.latest.box.centre)


def _why_camera_fell_behind(watched: OpenSighting, statuses: list[ControlStatus]) -> str:
    if not any(status.link_up is not None for status in statuses):
        return "there was no camera to steer"
    if any(status.link_up is False for status in statuses):
        return "the control link was down"
    if any(status.mode is Mode.MANUAL for status in statuses):
        return "the operator was steering"
    if not watched.followed:
        return "the camera was not following it"
    if limits := [status.limited for status in statuses if status.limited]:
        return max(limits, key=limits.count)
    if any(status.manual_zoom for status in statuses):
        return "the operator held the zoom"
    return "it outran the camera"
