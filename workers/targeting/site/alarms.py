"""One alarm for each drone, however many cameras see it."""

from collections.abc import Iterable

from workers.model.messages.health import Notice, Tone
from workers.model.messages.tracking import Track, TrackStatus


class SharedAlarms:
    def __init__(self) -> None:
        self._tracks: dict[str, dict[int, TrackStatus]] = {}
        self._raised: set[int] = set()

    def note(self, camera: str, tracks: Iterable[Track], notices: Iterable[Notice] = ()) -> list[Notice]:
        """Take one camera's tracks, and give those of its notices that are news to the site."""
        before = self._tracks.get(camera, {})
        now = self._tracks[camera] = {track.number: track.status for track in tracks}
        confirmed = set().union(*map(_confirmed, self._tracks.values()))
        retracted = (_confirmed(before) & now.keys()) - _confirmed(now)
        known = {Tone.SIGHTING: self._raised, Tone.INFO: retracted & confirmed}
        news = [notice for notice in notices if notice.track not in known.get(notice.tone, ())]
        listed = {number for each in self._tracks.values() for number in each}
        self._raised = (self._raised - retracted) & listed | confirmed
        return news


def _confirmed(tracks: dict[int, TrackStatus]) -> set[int]:
    return {number for number, status in tracks.items() if status is TrackStatus.CONFIRMED}
