"""From every camera's bearings, and the broadcasts, to the objects that are there."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workers.model.geodesy import Place
from workers.model.geometry import Bearing
from workers.model.messages.health import Notice
from workers.model.messages.situation import Position, SightLine, SiteObject
from workers.model.messages.tracking import Track, TrackStatus
from workers.targeting.site.association import Associator, Group
from workers.targeting.site.bearings import CameraBearings, TrackId
from workers.targeting.site.broadcasts import Broadcasts, Sender, SenderId
from workers.targeting.site.claims import Claims
from workers.targeting.site.numbering import Numbering, Renumbering
from workers.targeting.site.positions import Flightpath, claimed_position
from workers.targeting.site.rays import Fix, Ray, triangulate


class FusedObject(NamedTuple):
    number: int
    rays: dict[str, Ray]  # these two by camera
    tracks: dict[str, Track]
    fix: Fix | None
    position: Position | None

    @property
    def confirmed(self) -> bool:
        return any(track.status is TrackStatus.CONFIRMED for track in self.tracks.values())


class Fusion:
    """After each `update`, it describes the moment `time_s`: the newest that every live camera has shown."""

    def __init__(self, origin: Place) -> None:
        self.origin, self.time_s = origin, 0.0
        self.objects: dict[int, FusedObject] = {}
        self.senders: dict[SenderId, Sender] = {}
        self.broadcasts, self.claims = Broadcasts(origin), Claims()
        self._associator = Associator()
        self._paths: dict[frozenset[TrackId], Flightpath] = {}

    def update(self, cameras: Sequence[CameraBearings], numbering: Numbering, now_s: float) -> list[Renumbering]:
        live = [camera for camera in cameras if camera.live(now_s)]
        self.time_s = min((camera.exposed_s for camera in live), default=now_s)
        rays = {
            key: ray for camera in live for key, ray in camera.rays(self.time_s).items() if key in numbering.numbers
        }
        tracks = {key: each.track for camera in live for key, each in camera.tracks.items()}
        groups = self._associator.group(rays, numbering.numbers, numbering.confirmed, now_s)
        changes = numbering.regroup(group.members for group in groups)
        self._paths = {group.members: self._paths.get(group.members) or Flightpath() for group in groups if group.sure}
        objects = (self._fuse(numbering.numbers[min(group.members)], group, rays, tracks) for group in groups)
        self.objects = {each.number: each for each in objects}
        self.senders = dict(self.broadcasts.believed(now_s))
        seen = {number: list(each.rays.values()) for number, each in self.objects.items()}
        self.claims.match(seen, self.senders, self.time_s, now_s)
        return changes

    def sender_of(self, number: int) -> Sender | None:
        return self.senders[self.claims.of[number]] if number in self.claims.of else None

    def news(self, now_s: float) -> list[Notice]:
        return self.claims.news([each.number for each in self.objects.values() if each.confirmed], self.senders, now_s)

    def shown(self) -> tuple[SiteObject, ...]:
        """Those that are worth the operator's attention."""
        return tuple(
            self._described(each)
            for each in self.objects.values()
            if each.confirmed or each.number in self.claims.of or any(t.worth_a_look for t in each.tracks.values())
        )

    def _fuse(
        self, number: int, group: Group, rays: Mapping[TrackId, Ray], tracks: Mapping[TrackId, Track]
    ) -> FusedObject:
        members = sorted(group.members)
        fix = triangulate([rays[key] for key in members]) if group.sure else None
        position = fix and self._paths[group.members].position(fix, self.time_s, self.origin)
        own_rays, own_tracks = {key.camera: rays[key] for key in members}, {key.camera: tracks[key] for key in members}
        return FusedObject(number, own_rays, own_tracks, fix, position)

    def _described(self, item: FusedObject) -> SiteObject:
        lines = tuple(SightLine(camera, Bearing.of(*ray.direction.tolist())) for camera, ray in item.rays.items())
        if (sender := self.sender_of(item.number)) is None:
            return SiteObject(item.number, item.confirmed, lines, item.position)
        position = item.position or claimed_position(sender, self.time_s, self.origin)
        return SiteObject(item.number, item.confirmed, lines, position, sender.cue.name)
