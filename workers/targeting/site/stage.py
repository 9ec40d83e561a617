"""Targeting for a whole site: each camera's own, under one numbering, with positions and cues."""

import math
from collections.abc import Iterable, Sequence

from workers.model.messages.health import Notice, Tone
from workers.model.messages.operator import Reject, UseSite
from workers.model.messages.situation import CuesHeard, NumbersGiven, Situation
from workers.model.messages.tracking import Priorities, TrackingReport, TrackUpdate
from workers.model.site import Site
from workers.model.stage import Message
from workers.targeting.selector import REPLACED_AFTER_S
from workers.targeting.site.alarms import SharedAlarms
from workers.targeting.site.camera import SiteCamera
from workers.targeting.site.cueing import Cueing
from workers.targeting.site.fusion import Fusion
from workers.targeting.site.numbering import Numbering

FUSION_S, SITUATION_S = 0.09, 0.19
UNSITED = "This camera lacks its position, height, north or view, so it works alone, with no cues."


class SiteTargetingStage:
    """Each camera is its name, its site and whether it is steered. One that is not sited works by itself."""

    def __init__(self, cameras: Iterable[tuple[str, Site, bool]]) -> None:
        self._cameras = {name: SiteCamera(name, site, steered) for name, site, steered in cameras}
        self._cueings = [Cueing(camera) for camera in self._cameras.values() if camera.steered]
        self._numbering, self._alarms = Numbering(alone=len(self._cameras) == 1), SharedAlarms()
        self._given = self._numbering.given
        self._fusion: Fusion | None = None
        self._fused_s = self._told_s = -math.inf
        self._unsited: set[str] = set()
        self._locate()

    def step(self, now_s: float, inbox: Sequence[Message]) -> list[Message]:
        outbox = self._siting_news(any(isinstance(message, CuesHeard) for message in inbox), now_s)
        updates: list[tuple[SiteCamera, TrackUpdate]] = []
        for message in sorted(inbox, key=lambda each: not isinstance(each, NumbersGiven)):
            if isinstance(message, TrackUpdate):
                updates.append((self._cameras[message.camera_name], message))
            else:
                outbox += self._take(message, now_s)
        for camera, update in updates:
            newly_confirmed = self._numbering.admit(camera.name, update, camera.followed, now_s)
            camera.take_bearings(update)
            if newly_confirmed or now_s - self._fused_s >= FUSION_S:
                outbox += self._fuse(now_s)
            outbox += self._pass_on(camera, [self._numbering.to_site(camera.name, update)], now_s)
        if now_s - self._fused_s >= SITUATION_S:  # broadcasts are shown even with no video
            outbox += self._fuse(now_s)
        for camera in self._cameras.values():
            outbox += self._pass_on(camera, [], now_s)
        if updates and len(self._cameras) > 1 and (given := self._numbering.given) != self._given:
            self._given = given
            outbox.append(given)
        return outbox

    def close(self) -> None:
        """It holds nothing."""

    def _take(self, message: Message, now_s: float) -> list[Message]:
        match message:
            case CuesHeard():
                return [*self._fusion.broadcasts.hear(message, now_s)] if self._fusion else []
            case NumbersGiven():  # this and the next two are our own last, from before a restart
                self._numbering.resume(message, now_s)
            case Priorities():
                message = self._numbering.translate(message.camera_name, message, to_site=True)
            case TrackingReport():
                self._alarms.note(message.camera_name, message.tracks)
        everywhere = not message.camera_name or isinstance(message, Reject)
        cameras = [each for name, each in self._cameras.items() if everywhere or name == message.camera_name]
        for cueing in self._cueings:
            if self._fusion and cueing.camera in cameras:
                cueing.on_command(message, self._fusion, now_s)
        for camera in cameras:
            camera.take(message, now_s)
        if isinstance(message, UseSite):
            self._locate()
        return []

    def _pass_on(self, camera: SiteCamera, inbox: Sequence[Message], now_s: float) -> list[Message]:
        said = camera.step(now_s, inbox)
        outbox: list[Message] = [
            self._numbering.translate(camera.name, each, to_site=False) if isinstance(each, Priorities) else each
            for each in said
            if not isinstance(each, Notice)
        ]
        for report in (each for each in said if isinstance(each, TrackingReport)):
            outbox += self._alarms.note(camera.name, report.tracks, [each for each in said if isinstance(each, Notice)])
        return outbox

    def _locate(self) -> None:
        origin = next((each.stand.place for each in self._cameras.values() if each.stand), None)
        if origin != (self._fusion and self._fusion.origin):
            self._fusion = Fusion(origin) if origin else None
        for camera in self._cameras.values():
            camera.locate(origin)

    def _siting_news(self, cued: bool, now_s: float) -> list[Message]:
        if len(self._cameras) == 1 and not cued:
            return []
        told, self._unsited = self._unsited, {name for name, each in self._cameras.items() if each.bearings is None}
        return [Notice(now_s, Tone.INFO, UNSITED, camera_name=name) for name in sorted(self._unsited - told)]

    def _fuse(self, now_s: float) -> list[Message]:
        self._fused_s = now_s
        if (fusion := self._fusion) is None:
            return []
        sited = [camera.bearings for camera in self._cameras.values() if camera.bearings]
        for track, old, new in fusion.update(sited, self._numbering, now_s):
            self._cameras[track.camera].stage.selector.renumber(old, new)
        self._hand_over(now_s)
        for cueing in self._cueings:
            cueing.update(fusion, self._cueings, now_s)
        outbox: list[Message] = [*fusion.news(now_s)]
        if now_s - self._told_s >= SITUATION_S:
            self._told_s = now_s
            views = tuple(view for camera in self._cameras.values() if (view := camera.view(now_s)))
            cues = tuple(sender.cue for sender in fusion.senders.values())
            outbox.append(Situation(fusion.time_s, views, fusion.shown(), cues))
        return outbox

    def _hand_over(self, now_s: float) -> None:
        """Of the cameras that follow one drone, only the best placed searches for it, and reports it lost."""
        holders: set[int | None] = set()
        for camera in sorted(self._cameras.values(), key=lambda each: not each.steered):
            target = camera.find(camera.followed)
            if target and target.number in holders and now_s - target.seen_s > REPLACED_AFTER_S:
                camera.stage.selector.hand_over()
            holders.add(camera.followed)
