"""One camera's targeting: turns each of tracking's updates into the report that the rest of the station goes by."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from workers.model.geometry import Pose, Size
from workers.model.messages.control import ControlStatus, PoseForecast
from workers.model.messages.operator import UseSite
from workers.model.messages.tracking import CueAim, Priorities, Track, TrackingReport, TrackUpdate
from workers.model.site import Site
from workers.model.stage import Message
from workers.targeting.selector import TargetSelector

REPEAT_S = 1.0  # priorities that were sent while tracking restarted may have reached nobody


class TargetingStage:
    """A camera that is not `steered` is fixed, and looks where the site's watch position says."""

    def __init__(self, site: Site, steered: bool = False) -> None:
        self._site, self._steered = site, steered
        self.selector = TargetSelector()
        self._forecast: PoseForecast | None = None
        self._delay_s = 0.0
        self._aim: CueAim | None = None
        self._resumed_at: int | None = None  # the last frame that was reported before a restart
        self._told, self._told_s = Priorities(), -math.inf

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        for message in inbox:
            self.take(message, now_s)
        outbox: list[Message] = []
        for update in inbox:
            if isinstance(update, TrackUpdate) and update.frame != self._resumed_at:
                notices = self.selector.see(update, self._site.auto, now_s)
                outbox += [self._report(update), *notices]
        if (priorities := self.selector.priorities) != self._told or now_s - self._told_s >= REPEAT_S:
            self._told, self._told_s = priorities, now_s
            outbox.append(priorities)
        return outbox

    def close(self) -> None:
        """It holds nothing."""

    def take(self, message: Message, now_s: float) -> None:
        match message:
            case PoseForecast():
                self._forecast = message if message.usable else None
            case UseSite():
                self._site = message.site
            case ControlStatus(delay_s=float(delay_s)):
                self._delay_s = delay_s
            case TrackingReport():
                self._resumed_at = message.frame
        self.selector.on_message(message, now_s)

    def cue(self, aim: CueAim | None, tracks: frozenset[int] = frozenset()) -> None:
        """Send the camera there, until further notice. `tracks` may be what it is sent for."""
        self._aim = aim
        self.selector.note_cue(tracks if aim else None)

    def pose_at(self, frame_time_s: float) -> Pose | None:
        if not self._steered:
            return self._site.watch
        return self._forecast.at(frame_time_s) if self._forecast else None

    def _report(self, update: TrackUpdate) -> TrackingReport:
        pose, priorities = self.pose_at(update.time_s), self.selector.priorities
        return TrackingReport(
            update.frame,
            update.time_s,
            update.size,
            tuple(_with_direction(track, pose, update.size) for track in self.selector.tracks),
            priorities.followed,
            update.motion,
            update.searched_s,
            update.moving_points,
            update.glimpsed,
            update.renumbered,
            priorities.inspected,
            update.time_s - self._delay_s,
            self._aim,
        )


def _with_direction(track: Track, pose: Pose | None, size: Size) -> Track:
    return replace(track, direction=pose.bearing_of(track.box.centre, size)) if pose and track.box.usable else track
