"""One object in the picture, and how it is found again in each frame."""

import math
from collections.abc import Callable
from weakref import WeakSet

import numpy as np

from workers.model.geometry import Box, clamp
from workers.model.messages.tracking import TrackStatus
from workers.tracking.evidence import Evidence
from workers.tracking.filmstrip import Filmstrip
from workers.tracking.flight import Step
from workers.tracking.mosse import Match, Mosse
from workers.tracking.picture import STILL, Grey, carry, centre_of, pair, stretch
from workers.tracking.recall import Difference, Past, Recall
from workers.tracking.spots import LEAST_LENGTH_PX, LEAST_STRENGTH, Spot, find_spots

CLEAR = 2.2  # a spot this much stronger than its surroundings is a thing by itself
ALIKE = 0.55
SAME_THING = 0.8  # the likeness needed where nothing else vouches for a match
UNMISTAKABLE = 0.92  # and after a loss, when so much is searched that some bush will come close
PROOF_LIFE_S = 0.3
WARY_S = 0.15
CROSSED_S = 0.1
MEASURABLE_PX = 24.0
OUTGROWN = 1.35
COAST_S = 2.0
NEARBY_S = 1.0  # for how long it is sought where it should be; after that it must turn up as a new candidate
LEAST_FILL = 1 / 3
SPOT_MARGIN = 1.3

Taken = Callable[[complex], bool]  # whether a place belongs to another contact


class Contact:
    """Its place is kept as of its last sighting, and moves with the scenery until the next."""

    def __init__(self, number: int, box: Box, grey: Grey, time_s: float, source: str) -> None:
        self.number = number  # changes if it proves to be a lost track
        self.id = number  # never changes
        self.status = TrackStatus.CANDIDATE
        self.chosen = False  # by the operator, so that the detector's opinion does not count
        self.shown = False
        self.evidence = Evidence(time_s)
        self.filmstrip = Filmstrip()
        self.beside: WeakSet[Contact] = WeakSet()  # seen in the same frame as this one, and so not this one
        self.source = source
        self.place = self.place_in_picture = self._first_place = centre_of(box)
        self.width, self.height = box.w, box.h
        self.velocity = 0j  # pixels a second, against the scenery
        self.seen_s = self.sought_s = time_s
        self.proved_s = time_s  # by something other than the filter
        self.asked_s = self.denied_s = -math.inf  # when the detector was last asked, and last saw nothing here
        self.crossed_s = self._sized_s = -math.inf
        self._unchanged_s = self._fitted_s = time_s
        self._sightings = 1
        self._just_detected = False
        self._anchored = True  # the scenery's motion has been measured ever since the last sighting
        self._fill = 1.0  # the share of the box that the object takes up: boxes are often drawn loosely
        self._lean = 0j  # from the centre of its contrast to that of the detector's box, in lengths
        self._fullest = 0.0  # its greatest length of late: against scenery the detector may see only a part
        self._strength = 0.0
        self._usual_likeness = SAME_THING
        self._fit(grey, time_s)
        self._mosse = Mosse(grey, self.place, self.width * self._fill, self.height * self._fill)

    @property
    def length(self) -> float:
        return max(self.width, self.height)

    @property
    def extent(self) -> float:
        """The length of the object itself."""
        return self.length * self._fill

    @property
    def stands_clear(self) -> bool:
        return self._strength > 0

    def covers(self, length: float) -> bool:
        """Whether something of this length within its box is a part of it, and not a flier in front of it."""
        return self.length < 3 * length or self.evidence.afloat or self.chosen or self.evidence.is_solid_flier

    @property
    def held_s(self) -> float:
        """When it was last surely seen. A drone that only the filter still sees may be a bush by now."""
        # Among scenery a branch moves and stands out too, so there only the detector's word is proof.
        sure_s = self.proved_s if self.evidence.afloat else self._sized_s
        return sure_s if self.evidence.detectable and self.denied_s > sure_s > -math.inf else self.seen_s

    @property
    def _missed(self) -> bool:
        """The detector knows it, and has just failed to see it at a size that it could not have overlooked."""
        return self.evidence.detectable and self.length >= 2 * MEASURABLE_PX and self.denied_s > self._sized_s

    def is_crossed(self, time_s: float) -> bool:
        return time_s - self.crossed_s < CROSSED_S

    def is_outgrown_by(self, length: float, time_s: float) -> bool:
        """Whether a box of this length is too much larger to be this object, which had a known size just now."""
        known = self.evidence.recognised and self.length >= MEASURABLE_PX
        return known and length > max(self.length, self._fullest) * (OUTGROWN + 0.1 * (time_s - self._sized_s))

    def expected(self, time_s: float) -> complex:
        return self.place + self.velocity * clamp(time_s - self.seen_s, -COAST_S, COAST_S)

    def box(self, time_s: float) -> Box:
        return Box.around(pair(self.expected(time_s)), self.width, self.height)

    def carry(self, warp: np.ndarray, grey: Grey, measured: bool = False) -> None:
        self._anchored &= measured
        if warp is STILL:
            return
        if grey.holds(self.place, grey.size[0]):
            change = stretch(warp, self.place)
            self.velocity *= change
        else:  # far outside the picture, perspective stretches things without bound
            change = abs(stretch(warp, complex(*grey.size) / 2))
        self.place, self._first_place = carry(warp, self.place), carry(warp, self._first_place)
        self._fullest *= abs(change)
        self._resize(abs(change), grey)

    def _reach_px(self, time_s: float, grey: Grey) -> float:
        """How far from the expected place it may be."""
        surprise_px_s = (0.15 if self._sightings > 2 else 0.5) * grey.size[0] + abs(self.velocity) / 2
        camera_px = abs(self.place - self.place_in_picture)
        return 0.5 * self.extent + 3 + surprise_px_s * (time_s - self.seen_s) + 0.3 * camera_px

    def locate(self, grey: Grey, time_s: float, recall: Recall, taken: Taken) -> None:
        self.sought_s, just_detected, self._just_detected = time_s, self._just_detected, False
        expected, reach_px = self.expected(time_s), self._reach_px(time_s, grey)
        lost = time_s - self.seen_s > NEARBY_S
        if (lost and not self.chosen) or not grey.holds(expected, reach_px):
            return
        if self.is_crossed(time_s):  # neither learn nor measure anything of the other
            match = self._mosse.find(grey, expected, self.extent)
            if match.likeness >= SAME_THING and abs(match.centre - expected) < 0.25 * self.extent:
                self._observe(match.centre, time_s, "mosse")
                self.proved_s = time_s
            return
        # After a gap, any hole in a cloud may pass for it. If the detector knows it well, that is left to the detector.
        wary = self._missed or (self.evidence.detectable and time_s - self.seen_s > WARY_S and not just_detected)
        # Among trees, each gap of sky stands out more than a large drone does.
        hemmed_in = self.evidence.detectable and self.length >= 2 * MEASURABLE_PX and not self.evidence.afloat
        near_px = min(reach_px, 0.25 * self.extent) if hemmed_in else reach_px
        if not lost and self._find_by_contrast(grey, time_s, near_px, wary or hemmed_in, taken):
            return
        arrived = recall.without(self.number, expected, 1.2 * self.length, grey)
        if arrived and not lost and self._find_by_motion(arrived, time_s, reach_px, taken):
            return
        if (self.chosen or not wary) and self._find_by_likeness(grey, time_s, reach_px, recall, taken):
            return
        if self.status is TrackStatus.CONFIRMED and self.evidence.afloat and not lost:
            # A jolt of the camera over blank sky: nothing says where to look, but nothing else is there either.
            self._find_by_contrast(grey, time_s, reach_px + grey.size[0] / 10, True, taken)

    def _find_by_contrast(self, grey: Grey, time_s: float, reach_px: float, wary: bool, taken: Taken) -> bool:
        clear, ratio = (2 * CLEAR, 1.7) if wary else (CLEAR, 2.5)
        for spot in find_spots(grey, self.expected(time_s), self.extent, reach_px, self._strength):
            alike = not self._strength or 1 / ratio < spot.strength / self._strength < ratio
            if spot.clearance >= clear and alike and grey.holds(spot.centre) and not taken(spot.centre):
                self._observe(spot.centre + self._lean * self.length, time_s, "contrast")
                self._take_shape(spot, time_s, grey)
                self.filmstrip.add(grey, spot.centre, self.extent, time_s)
                self.proved_s = time_s
                if self._sightings % 3 == 1:  # kept ready for when it crosses something
                    self._mosse.learn(grey, self.place, self.extent, 0.5)
                return True
        return False

    def _find_by_motion(self, arrived: Difference, time_s: float, reach_px: float, taken: Taken) -> bool:
        expected = self.expected(time_s)
        # Anything that moves will pass this test, so it is made only close by.
        reach_px = min(reach_px, 1.5 * self.length + 6, 0.15 * self.length + 20 + abs(expected - self.place) / 2)
        for spot in find_spots(arrived, expected, self.length, reach_px):
            whole = spot.length > 0.3 * self.extent and spot.strength > 2 * LEAST_STRENGTH
            whole &= abs(spot.centre - arrived.ghost) > 0.7 * self.length
            whole &= abs(spot.centre - expected) < reach_px
            if spot.clearance >= CLEAR and whole and arrived.now.holds(spot.centre) and not taken(spot.centre):
                # Part of it may match what it hides, so the filter has the better centre where the two agree.
                match = self._mosse.find(arrived.now, spot.centre, self.extent)
                agree = match.likeness > SAME_THING and abs(match.centre - spot.centre) < 0.2 * self.length
                self._observe((match.centre + spot.centre) / 2 if agree else spot.centre, time_s, "motion")
                self.evidence.add_spot(time_s, None)
                self.proved_s = time_s
                self._mosse.learn(arrived.now, self.place, self.extent, 0.25)
                return True
        return False

    def _find_by_likeness(self, grey: Grey, time_s: float, reach_px: float, recall: Recall, taken: Taken) -> bool:
        expected = self.expected(time_s)
        match = self._mosse.find(grey, expected, self.extent)
        if match.likeness < SAME_THING:
            wider = self._mosse.search(grey, expected, self.extent, reach_px)
            match = wider if wider.likeness > match.likeness + 0.1 else match
        if not self._is_plausible(match, time_s) or not grey.holds(match.centre) or taken(match.centre):
            return False
        # Things change gradually. A sudden change where nothing moves is the scenery that the object has left.
        moving = abs(self.velocity) > self.extent
        changed = match.likeness < self._usual_likeness - max(0.1, 1 - self._usual_likeness) and not moving
        self._unchanged_s = self._unchanged_s if changed else time_s
        # A filter will hold on to a bush for ever. It needs a place where something has arrived, or recent proof.
        arrived = recall.without(self.number, match.centre, self.length, grey)
        if not (arrived.holds_something(match.centre, self.extent) if arrived else self._is_vouched_for(time_s)):
            return False
        self._observe(match.centre, time_s, "mosse")
        self.evidence.add_spot(time_s, None)
        if changed:
            return True
        self._usual_likeness += 0.2 * (match.likeness - self._usual_likeness)
        self._mosse.learn(grey, self.place, self.extent)
        if time_s - self._fitted_s > PROOF_LIFE_S:  # it may be in the clear again, at another size or contrast
            self._fit(grey, time_s)
        return True

    def _is_plausible(self, match: Match, time_s: float) -> bool:
        expected = self.expected(time_s)
        far = abs(match.centre - expected) > self.extent or time_s - self.seen_s > PROOF_LIFE_S
        # Nothing stops dead from speed: such a match is what the object has just passed.
        fast = abs(self.velocity) > 3 * self.extent
        stopped = fast and abs(match.centre - self.place) < 0.25 * abs(expected - self.place)
        least = UNMISTAKABLE if time_s - self.seen_s > NEARBY_S else SAME_THING if far else ALIKE
        return match.likeness >= least and not stopped

    def _is_vouched_for(self, time_s: float) -> bool:
        if self.chosen and not self._missed and time_s - self._unchanged_s <= PROOF_LIFE_S:
            return True
        awaited = self._unchanged_s == time_s and self.denied_s < self.proved_s  # the detector is slow to answer
        return time_s - self.proved_s <= (NEARBY_S if awaited else PROOF_LIFE_S)

    def _observe(self, place: complex, time_s: float, source: str) -> None:
        if (gap_s := time_s - self.seen_s) > 0:
            # A jump to the next window or letter is no flight, nor is the detector's changing its mind.
            smooth = abs(place - self.expected(time_s)) < 2 + 0.3 * self.extent + 0.5 * abs(self.velocity) * gap_s
            if smooth and source in ("contrast", "motion", "mosse"):
                moves = place - self.place, place - self.place_in_picture, abs(place - self._first_place)
                self.evidence.flight.add(Step(time_s, gap_s, *moves, source, self._anchored), self.extent)
            gain = max(1 / self._sightings, 1 - math.exp(-gap_s / 0.07))
            self.velocity += gain * ((place - self.place) / gap_s - self.velocity)
            self._sightings, self._anchored = self._sightings + 1, True
        self.place = self.place_in_picture = place
        self.seen_s, self.source = time_s, source

    def _take_shape(self, spot: Spot, time_s: float, grey: Grey) -> None:
        self.evidence.add_spot(time_s, spot)
        self._strength += (0.3 if self._strength else 1.0) * (spot.strength - self._strength)
        extent = self.extent + 0.2 * (SPOT_MARGIN * spot.length - self.extent)
        least = extent if time_s - self._sized_s > 1.0 else 0.0  # a neighbour's contrast must not swell a known size
        self._resize(clamp(self.length, least, extent / LEAST_FILL) / self.length, grey)
        self._fill = clamp(extent / self.length, LEAST_FILL, 1.0)

    def _resize(self, factor: float, grey: Grey) -> None:
        factor = clamp(factor, LEAST_LENGTH_PX / self.length, math.inf)
        self.width, self.height = min(self.width * factor, grey.size[0]), min(self.height * factor, grey.size[1])

    def _fit(self, grey: Grey, time_s: float) -> None:
        """If the object stands clear, learn afresh how much of its box it fills, and its contrast."""
        self._fitted_s = time_s
        trials = [
            (spot, fill)
            for fill in (1.0, 0.6, LEAST_FILL)
            if fill == 1 or fill * self.length >= LEAST_LENGTH_PX
            for spot in find_spots(grey, self.place, fill * self.length, 0.3 * self.length + 2)
        ]
        spot, fill = max(trials, key=lambda trial: trial[0].clearance, default=(None, self._fill))
        if spot and spot.clearance >= CLEAR:
            self.place = self.place_in_picture = spot.centre + self._lean * self.length
            self._fill, self._strength = fill, spot.strength

    def place_at(self, box: Box, grey: Grey, time_s: float, source: str) -> None:
        """Take another tracker's word for where it is."""
        self.width, self.height, self.proved_s = box.w, box.h, time_s
        self._observe(centre_of(box), time_s, source)
        self._mosse = Mosse(grey, self.place, box.w, box.h)

    def detected(self, box: Box, then: Past) -> None:
        """Take the detector's box, from a frame that may be a few old."""
        zoom = abs(stretch(then.warp, centre_of(box)))
        extent, changed = self.extent, not 0.6 < box.length * zoom / self.length < 1.6
        gain = 1.0 if self._sized_s == -math.inf else 0.5
        self.width += gain * (box.w * zoom - self.width)
        self.height += gain * (box.h * zoom - self.height)
        self._resize(1.0, then.grey)
        self._fullest = max(self.length, self._fullest * math.exp(-0.15 * (then.time_s - self._sized_s)))
        self._sized_s, self.proved_s = then.time_s, max(self.proved_s, then.time_s)
        offset = centre_of(box) - then.places[self.id]
        missed = self.seen_s < then.time_s
        if self.source == "contrast" and not missed and abs(offset) < 0.5 * box.length:
            self._fill = clamp(extent / self.length, LEAST_FILL, 1.0)
            if self.length >= 2 * MEASURABLE_PX:  # or the box would jump whenever one took over from the other
                self._lean += 0.15 * offset * zoom / self.length
            return  # the centre of its contrast is steadier than the detector's
        self._just_detected = True
        astray = missed or changed or abs(offset) > 0.25 * self.extent
        offset *= 1.0 if astray else 0.3  # the detector's centre wanders, and the camera would follow it
        place = then.places[self.id] + offset
        if missed:
            self._observe(carry(then.warp, place), then.time_s, "verify")
        else:
            self.place += offset * zoom
            self.place_in_picture += offset * zoom
            self.source = "verify"
        self._strength = 0.0
        if astray:
            self._mosse = Mosse(then.grey, place, self.width * self._fill / zoom, self.height * self._fill / zoom)
        else:
            self._mosse.learn(then.grey, place, self.extent / zoom, 0.5)
