"""Sends one PTZ, while it is free, to what other cameras see or broadcasts claim."""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial

from workers.model.messages.control import Mode
from workers.model.messages.operator import GoHome, HandBack, LetGo, Reject
from workers.model.messages.tracking import CueAim, Track
from workers.model.stage import Message
from workers.targeting.inspection import POSSIBLE
from workers.targeting.site.agreement import GATE
from workers.targeting.site.aiming import aim_along, aim_at_point
from workers.targeting.site.bearings import CameraBearings
from workers.targeting.site.broadcasts import Sender
from workers.targeting.site.camera import SiteCamera
from workers.targeting.site.dispatch import Dispatcher, Lead, Urgency
from workers.targeting.site.fusion import FusedObject, Fusion

VISIBLE_M = 3000.0  # no lens finds a drone that is further away
SLEW_S = 0.5  # a broadcast grows older while the camera turns
_FREE = Mode.WATCHING, Mode.CUED, Mode.LOOKING, Mode.SEARCHING


class Cueing:
    def __init__(self, camera: SiteCamera) -> None:
        self.camera, self._dispatcher = camera, Dispatcher()
        self._judged: set[int] = set()  # candidates that this camera has seen to be no drones

    def attends_to(self, key: Hashable) -> bool:
        return key in (self.camera.followed, self._dispatcher.looking_for)

    def on_command(self, command: Message, fusion: Fusion, now_s: float) -> None:
        """Call it before the camera's selector has the command."""
        match command:
            case LetGo() | HandBack(track=None):
                dropped = [self.camera.followed, self._dispatcher.looking_for]
            case Reject(track=number, undo=False):
                dropped = [number]
            case GoHome() | Reject():
                self._dispatcher.recall()
                return
            case _:
                return
        senders = [sender for number, sender in fusion.claims.of.items() if number in dropped]
        for key in (*dropped, *senders):
            if key is not None:
                self._dispatcher.dismiss(key, now_s)

    def update(self, fusion: Fusion, peers: Sequence[Cueing], now_s: float) -> None:
        camera, bearings, dispatcher = self.camera, self.camera.bearings, self._dispatcher
        dispatcher.note(fusion.objects.keys() | fusion.senders.keys(), now_s)
        self._judged = (self._judged | camera.stage.selector.priorities.ignored) & fusion.objects.keys()
        able = camera.site.auto and camera.control.link_up and camera.control.mode in _FREE
        if not (able and bearings and bearings.live(now_s)):
            dispatcher.stand_down(camera.followed)
            camera.stage.cue(None)
            return
        leads = {key: lead for key, lead in self._leads(fusion, bearings, peers, now_s) if self._wants(key, lead)}
        camera.stage.cue(*dispatcher.choose(leads, now_s) or (None, frozenset()))

    def _wants(self, key: Hashable, lead: Lead) -> bool:
        camera = self.camera
        if camera.site.limits and not camera.site.limits.contains(lead.aim(0.0).bearing):
            return False
        if camera.followed is not None:  # it is searching, and other drones wait their turn
            return key == camera.followed
        busy = camera.control.mode is Mode.LOOKING and key != self._dispatcher.looking_for
        return not busy or lead.urgency is Urgency.DRONE

    def _leads(
        self, fusion: Fusion, bearings: CameraBearings, peers: Sequence[Cueing], now_s: float
    ) -> Iterator[tuple[Hashable, Lead]]:
        name, others = self.camera.name, [peer for peer in peers if peer is not self]
        steered = {peer.camera.name for peer in peers}
        spoken_for = set()
        for number, item in fusion.objects.items():
            taken = any(peer.attends_to(number) for peer in others)
            spoken_for.add(fusion.claims.of.get(number) if taken else None)
            if item.confirmed:
                urgency: Urgency | None = Urgency.SECOND_VIEW if taken else Urgency.DRONE
            else:
                dots = [track for camera, track in item.tracks.items() if camera not in steered]
                urgency = None if taken or number in self._judged else _urgency_of(dots)
            if urgency and item.rays.keys() - {name}:
                yield number, self._object_lead(item, urgency, fusion, bearings)
        for key, sender in fusion.senders.items():
            near = math.dist(sender.point_m, bearings.stand.at_m) < VISIBLE_M
            taken = key in spoken_for or any(peer.attends_to(key) for peer in others)
            if near and not (sender.cue.crewed or taken):
                aim = partial(_aim_at_sender, sender, bearings, now_s)
                yield key, Lead(Urgency.BROADCAST, key.link, _passing(fusion, name, sender), aim)

    def _object_lead(self, item: FusedObject, urgency: Urgency, fusion: Fusion, bearings: CameraBearings) -> Lead:
        ray = next(ray for camera, ray in item.rays.items() if camera != self.camera.name)
        stand, time_s = bearings.stand, fusion.time_s

        def aim(looked_s: float) -> CueAim:
            if item.fix is None:
                return aim_along(stand, ray, time_s, looked_s, bearings.aspect)
            velocity_mps = ray.rate * math.dist(item.fix.point_m, ray.origin_m)
            return aim_at_point(stand, item.fix.point_m, velocity_mps, item.fix.error_m() / 2, time_s, bearings.aspect)

        return Lead(urgency, urgency.name, frozenset([item.number]), aim)


def _urgency_of(dots: Sequence[Track]) -> Urgency | None:
    if any(dot.confidence > POSSIBLE or (dot.worth_a_look and not dot.birdlike) for dot in dots):
        return Urgency.CANDIDATE
    return Urgency.BIRDLIKE if any(dot.worth_a_look for dot in dots) else None


def _aim_at_sender(sender: Sender, bearings: CameraBearings, now_s: float, looked_s: float) -> CueAim:
    error_m = sender.error_m(now_s + SLEW_S)
    return aim_at_point(bearings.stand, sender.at(now_s), sender.velocity_mps, error_m, now_s, bearings.aspect)


def _passing(fusion: Fusion, camera: str, sender: Sender) -> frozenset[int]:
    """That camera's tracks which lie where the sender claims to be."""
    point_m, error_m = sender.at(fusion.time_s), sender.error_m(fusion.time_s)
    rays = {number: each.rays[camera] for number, each in fusion.objects.items() if camera in each.rays}
    return frozenset(number for number, ray in rays.items() if ray.miss(point_m, error_m) < GATE)
