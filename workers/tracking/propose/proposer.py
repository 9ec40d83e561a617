"""Starts tracks: on what the scanning network finds, and on dots that appear in the sky."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from workers.model.geometry import Box
from workers.model.messages.detection import Detection, DetectionJob
from workers.tracking.history import Past
from workers.tracking.locate.spots import CLEAR, find_spots
from workers.tracking.picture import GreyPyramid, carry, centre_of, pair
from workers.tracking.propose.change import ChangeDetector
from workers.tracking.propose.tiles import TileScanner
from workers.tracking.store import TrackStore
from workers.tracking.track import Source, TrackState

# Each while searching, and while locked.
SCAN_PIXELS_PER_S = (3.2e6, 0.7e6)
SCAN_EVERY_S = (0.5, 1.5)  # at full resolution; coarser tiles come oftener
CHANGE_EVERY_S = (0.13, 0.5)

PROPOSAL = 0.25  # the least score that starts a track
PROPOSAL_RISE = 0.015  # for each doubtful track that is not far smaller: busy scenery must not crowd a drone out
OTHER_SHARE = 0.6  # of its score as another flier: far drones are often taken for birds
SPOT_LENGTHS_PX = (6.0, 14.0)


class Proposer:
    def __init__(self, store: TrackStore, is_ignored: Callable[[complex], bool]) -> None:
        self._store, self._is_ignored = store, is_ignored
        self._changes = ChangeDetector()
        self._scanner: TileScanner | None = None
        self._proposed_s = -math.inf

    def watch(self, grey: GreyPyramid, time_s: float, warp: np.ndarray) -> list[complex]:
        """Call for every frame. Returns the places at which something new was seen."""
        self._changes.carry(warp)
        if time_s - self._proposed_s < CHANGE_EVERY_S[self._store.locked(time_s)]:
            return []
        self._proposed_s, places = time_s, self._changes.propose(grey, time_s)
        for place, _ in places:
            if self._store.is_tracked(place, time_s) or self._is_ignored(place):
                continue
            spots = (spot for length in SPOT_LENGTHS_PX for spot in find_spots(grey, place, length, 4))
            if spot := next((spot for spot in spots if spot.clearance >= 1.5 * CLEAR), None):
                box = Box.around(pair(spot.centre), spot.length + 3, spot.length + 3)
                self._store.add(box, grey, time_s, Source.MOTION)
        return [place for place, distinct in places if distinct]

    def jobs(self, grey: GreyPyramid, time_s: float) -> list[DetectionJob]:
        if self._scanner is None or self._scanner.size != grey.size:
            self._scanner = TileScanner(grey.size)
        locked = self._store.locked(time_s)
        return self._scanner.jobs(grey, time_s, SCAN_PIXELS_PER_S[locked], SCAN_EVERY_S[locked])

    def take(self, found: Iterable[Detection], then: Past, grey: GreyPyramid) -> None:
        """Start a track on each detection that is not already accounted for."""
        for detection in sorted(found, key=_promise, reverse=True):
            doubtful = sum(not one.verdict.is_flier and 3 * one.length > detection.box.length for one in self._store)
            if _promise(detection) < PROPOSAL + PROPOSAL_RISE * doubtful:
                continue
            box, now = detection.box, carry(then.warp, centre_of(detection.box))
            known = any(_accounts_for(track, box, then) for track in self._store)
            if not known and not self._store.clutter.holds(now, box.length) and not self._is_ignored(now):
                track = self._store.add(box, then.grey, then.time_s, Source.SCAN)
                track.evidence.add_look(detection, track.extent)
                then.places[track.id] = track.place
                track.carry(then.warp, grey)


def _promise(detection: Detection) -> float:
    return max(detection.drone, OTHER_SHARE * detection.other)


def _accounts_for(track: TrackState, box: Box, then: Past) -> bool:
    was = then.places.get(track.id)
    if was is None or then.time_s - track.seen_s > 0.25 or not track.covers(box.length):
        return False
    if track.is_outgrown_by(box.length, then.time_s):
        return False
    # A rotor or a leg may be tracked as if it were the drone; but a thing with sky all round it is whole.
    whole = box.length < 2 * track.length or track.evidence.isolated or track.chosen
    return whole and abs(was - centre_of(box)) < 0.6 * max(box.length, track.length)
