"""One of a site's cameras, as targeting knows it."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from workers.model.geodesy import Place, Stand
from workers.model.messages.control import ControlStatus, Mode
from workers.model.messages.operator import UseSite
from workers.model.messages.situation import CameraView
from workers.model.messages.tracking import Track, TrackUpdate
from workers.model.site import Site
from workers.model.stage import Message
from workers.targeting.site.bearings import CameraBearings
from workers.targeting.stage import TargetingStage


class SiteCamera:
    """Its own targeting goes by the site's numbers."""

    def __init__(self, name: str, site: Site, steered: bool) -> None:
        self.name, self.site, self.steered = name, site, steered
        self.stage = TargetingStage(site, steered)
        self.control = ControlStatus(-math.inf, Mode.WATCHING)
        self.bearings: CameraBearings | None = None  # None until it is sited

    @property
    def followed(self) -> int | None:
        return self.stage.selector.priorities.followed

    @property
    def stand(self) -> Stand | None:
        """In its own frame. None until it is sited."""
        return Stand.of(self.site) if self.steered or self.site.watch else None

    def find(self, number: int | None) -> Track | None:
        return next((track for track in self.stage.selector.tracks if track.number == number), None)

    def locate(self, origin: Place | None) -> None:
        stand = Stand.of(self.site, origin) if self.stand else None
        self.bearings = CameraBearings(self.name, stand, self.steered) if stand else None
        self.stage.cue(None)

    def take(self, message: Message, now_s: float) -> None:
        if isinstance(message, ControlStatus):
            self.control = message
        elif isinstance(message, UseSite):
            self.site = message.site
        self.stage.take(message, now_s)

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        return [replace(message, camera_name=self.name) for message in self.stage.step(now_s, inbox)]

    def take_bearings(self, update: TrackUpdate) -> None:
        if self.bearings and (pose := self.stage.pose_at(update.time_s)):
            self.bearings.see(update, pose, self.control.delay_s)

    def view(self, now_s: float) -> CameraView | None:
        if self.bearings is None:
            return None
        stand, pose, limits = self.bearings.stand, self.bearings.pose, self.site.limits
        view = CameraView(self.name, stand.place)
        if limits and self.steered and self.site.north_deg is not None:
            view = replace(view, limits_deg=(limits.left_deg + self.site.north_deg, limits.width_deg))
        if pose and self.bearings.live(now_s):
            view = replace(view, heading_deg=stand.compass(pose.bearing).pan_deg, fov_deg=pose.fov_deg)
        return view
