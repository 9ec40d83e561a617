"""The ways of finding a track in a new frame, surest first. None of them changes the track."""

from collections.abc import Callable
from dataclasses import dataclass

from workers.model.messages.tracking import TrackStatus
from workers.tracking.history import FrameHistory
from workers.tracking.locate.mosse import ALIKE, RATE, SAME_THING, UNMISTAKABLE, Match
from workers.tracking.locate.spots import CLEAR, LEAST_STRENGTH, find_spots
from workers.tracking.picture import GreyPyramid
from workers.tracking.track import MEASURABLE_PX, NEARBY_S, PROOF_LIFE_S, Location, Source, TrackState

WARY_S = 0.12


@dataclass(frozen=True, slots=True)
class Search:
    """One track, sought in one frame."""

    track: TrackState
    grey: GreyPyramid
    time_s: float
    previous_s: float  # the time of the frame before
    history: FrameHistory
    is_taken: Callable[[complex], bool]  # whether a place belongs to another track

    @property
    def expected(self) -> complex:
        return self.track.expected(self.time_s)

    @property
    def reach_px(self) -> float:
        """How far from the expected place it may be."""
        track = self.track
        surprise_px_s = (0.15 if track.sightings > 2 else 0.5) * self.grey.size[0] + abs(track.velocity) / 2
        camera_px = abs(track.place - track.place_in_picture)
        return 0.5 * track.extent + 3 + surprise_px_s * (self.time_s - track.seen_s) + 0.3 * camera_px

    @property
    def lost(self) -> bool:
        return self.previous_s - self.track.seen_s > NEARBY_S

    @property
    def wary(self) -> bool:
        """After a gap, any hole in a cloud may pass for it. If the detector knows it, that is left to the detector."""
        track = self.track
        unseen = self.previous_s - track.seen_s > WARY_S and not track.just_detected
        unseen &= track.recognised_s < self.previous_s
        return track.missed or (track.evidence.detectable and unseen)

    def is_free(self, place: complex) -> bool:
        return self.grey.holds(place) and not self.is_taken(place)


def by_contrast(search: Search) -> Location | None:
    track = search.track
    # Among trees, each gap of sky stands out more than a large drone does.
    hemmed_in = track.evidence.detectable and track.length >= 2 * MEASURABLE_PX and not track.evidence.isolated
    reach_px = min(search.reach_px, 0.25 * track.extent) if hemmed_in else search.reach_px
    return None if search.lost else _clear_spot(search, reach_px, search.wary or hemmed_in)


def after_a_jolt(search: Search) -> Location | None:
    """Over blank sky nothing says how the camera moved, but nothing else is there either."""
    if search.track.status is TrackStatus.CONFIRMED and search.track.evidence.isolated and not search.lost:
        return _clear_spot(search, search.reach_px + search.grey.size[0] / 10, True)
    return None


def _clear_spot(search: Search, reach_px: float, strict: bool) -> Location | None:
    track, strength = search.track, search.track.shape.strength
    clear, ratio = (2 * CLEAR, 1.7) if strict else (CLEAR, 2.5)
    for spot in find_spots(search.grey, search.expected, track.extent, reach_px, strength):
        alike = not strength or 1 / ratio < spot.strength / strength < ratio
        if spot.clearance >= clear and alike and search.is_free(spot.centre):
            rate = 0.0 if track.sightings % 3 else 0.5  # the filter is kept ready for when it crosses something
            return Location(spot.centre + track.shape.lean * track.length, Source.CONTRAST, spot, learning_rate=rate)
    return None


def by_motion(search: Search) -> Location | None:
    track, expected = search.track, search.expected
    arrived = search.history.without(track.number, expected, 1.2 * track.length, search.grey)
    if arrived is None or search.lost or (track.missed and not track.chosen):
        return None
    # Anything that moves will pass this test, so it is made only close by.
    reach_px = min(search.reach_px, 1.5 * track.length + 6, 0.15 * track.length + 20 + abs(expected - track.place) / 2)
    for spot in find_spots(arrived, expected, track.length, reach_px):
        whole = spot.length > 0.3 * track.extent and spot.strength > 2 * LEAST_STRENGTH
        whole &= abs(spot.centre - arrived.ghost) > 0.7 * track.length and abs(spot.centre - expected) < reach_px
        if spot.clearance >= CLEAR and whole and search.is_free(spot.centre):
            # Part of it may match what it hides, so the filter has the better centre where the two agree.
            match = track.mosse.find(search.grey, spot.centre, track.extent)
            agree = match.likeness > SAME_THING and abs(match.centre - spot.centre) < 0.2 * track.length
            centre = (match.centre + spot.centre) / 2 if agree else spot.centre
            return Location(centre, Source.MOTION, learning_rate=0.25)
    return None


def by_correlation(search: Search) -> Location | None:
    track, grey = search.track, search.grey
    if search.wary and not track.chosen:
        return None
    match = track.mosse.find(grey, search.expected, track.extent)
    if match.likeness < SAME_THING:
        wider = track.mosse.search(grey, search.expected, track.extent, search.reach_px)
        match = wider if wider.likeness > match.likeness + 0.1 else match
    if not _is_plausible(search, match) or not search.is_free(match.centre):
        return None
    # Things change gradually. A sudden change where nothing moves is the scenery that the object has left.
    usual, moving = track.usual_likeness, abs(track.velocity) > track.extent
    changed = match.likeness < usual - max(0.1, 1 - usual) and not moving
    # A filter will hold on to a bush for ever. It needs a place where something has arrived, or recent proof.
    arrived = search.history.without(track.number, match.centre, track.length, grey)
    if not (arrived.holds_something(match.centre, track.extent) if arrived else _is_vouched_for(search, changed)):
        return None
    return Location(match.centre, Source.MOSSE, likeness=match.likeness, learning_rate=0.0 if changed else RATE)


def _is_plausible(search: Search, match: Match) -> bool:
    track, expected = search.track, search.expected
    far = abs(match.centre - expected) > track.extent or search.time_s - track.seen_s > PROOF_LIFE_S
    # Nothing stops dead from speed: such a match is what the object has just passed.
    fast = abs(track.velocity) > 3 * track.extent
    stopped = fast and abs(match.centre - track.place) < 0.25 * abs(expected - track.place)
    return match.likeness >= (UNMISTAKABLE if search.lost else SAME_THING if far else ALIKE) and not stopped


def _is_vouched_for(search: Search, changed: bool) -> bool:
    track, time_s = search.track, search.time_s
    if track.chosen and not track.missed and (not changed or time_s - track.unchanged_s <= PROOF_LIFE_S):
        return True
    awaited = not changed and track.denied_s < track.proved_s  # the detector is slow to answer
    return time_s - track.proved_s <= (NEARBY_S if awaited else PROOF_LIFE_S)


def while_crossed(search: Search) -> Location | None:
    """Neither learn nor measure anything of the other."""
    track = search.track
    match = track.mosse.find(search.grey, search.expected, track.extent)
    unmoved = match.likeness >= SAME_THING and abs(match.centre - search.expected) < 0.25 * track.extent
    return Location(match.centre, Source.MOSSE) if unmoved else None


LOCATORS = (by_contrast, by_motion, by_correlation, after_a_jolt)


def locate(search: Search) -> Location | None:
    if (search.lost and not search.track.chosen) or not search.grey.holds(search.expected, search.reach_px):
        return None
    if search.track.is_crossed(search.time_s):
        return while_crossed(search)
    return next(filter(None, (locator(search) for locator in LOCATORS)), None)
