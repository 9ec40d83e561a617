"""All that is known of one object in the picture."""

import math
from dataclasses import dataclass, field
from enum import StrEnum, auto
from weakref import WeakSet

import numpy as np

from workers.model.geometry import Box, clamp
from workers.model.messages.tracking import TrackStatus
from workers.tracking.classify.evidence import Evidence
from workers.tracking.classify.motion import Step
from workers.tracking.classify.patches import PatchBuffer
from workers.tracking.classify.verdict import Conviction, Verdict
from workers.tracking.history import Past
from workers.tracking.locate.mosse import SAME_THING, Mosse
from workers.tracking.locate.spots import CLEAR, LEAST_LENGTH_PX, SPOT_MARGIN, Spot, find_spots
from workers.tracking.picture import STILL, GreyPyramid, carry, centre_of, pair, stretch

PROOF_LIFE_S = 0.3
CROSSED_S = 0.1
MEASURABLE_PX = 24.0
OUTGROWN = 1.35
COAST_S = 2.0
NEARBY_S = 1.0  # for how long it is sought where it should be; after that it must turn up as a new candidate
LEAST_FILL = 1 / 3
LIKELY = 0.5  # less will do for a drone that is expected
SECOND_OPINION_S = 0.5  # for how long the judge's word stands against the detector's


class Source(StrEnum):
    """What gave a box."""

    SCAN = auto()
    VERIFY = auto()
    CONTRAST = auto()
    MOTION = auto()
    MOSSE = auto()
    OPERATOR = auto()
    MEANSHIFT = auto()
    SEARCH = auto()


@dataclass(frozen=True, slots=True)
class Location:
    """A locator's answer."""

    centre: complex
    source: Source
    spot: Spot | None = None  # if it stood clear
    likeness: float | None = None  # if nothing but the correlation filter says so
    learning_rate: float = 0.0  # for that filter; 0 where what is there may not be the object alone


@dataclass(slots=True)
class Shape:
    width: float
    height: float
    fill: float = 1.0  # the share of the box that the object takes up: boxes are often drawn loosely
    lean: complex = 0j  # from the centre of its contrast to that of the detector's box, in lengths
    fullest: float = 0.0  # its greatest length of late: against scenery the detector may see only a part
    strength: float = 0.0  # of its contrast; 0 unless it stands clear
    sized_s: float = -math.inf  # by the detector

    @property
    def length(self) -> float:
        return max(self.width, self.height)

    def resize(self, factor: float, grey: GreyPyramid) -> None:
        factor = max(factor, LEAST_LENGTH_PX / self.length)
        self.width, self.height = min(self.width * factor, grey.size[0]), min(self.height * factor, grey.size[1])

    def take_spot(self, spot: Spot, time_s: float, grey: GreyPyramid) -> None:
        self.strength += (0.3 if self.strength else 1.0) * (spot.strength - self.strength)
        extent = 0.8 * self.fill * self.length + 0.2 * SPOT_MARGIN * spot.length
        least = extent if time_s - self.sized_s > 1.0 else 0.0  # a neighbour's contrast must not swell a known size
        self.resize(clamp(self.length, least, extent / LEAST_FILL) / self.length, grey)
        self.fill = clamp(extent / self.length, LEAST_FILL, 1.0)

    def take_box(self, width: float, height: float, time_s: float, grey: GreyPyramid) -> None:
        gain = 1.0 if self.sized_s == -math.inf else 0.5
        self.width += gain * (width - self.width)
        self.height += gain * (height - self.height)
        self.resize(1.0, grey)
        self.fullest = max(self.length, self.fullest * math.exp(-0.15 * (time_s - self.sized_s)))
        self.sized_s = time_s

    def take_size(self, width: float, height: float) -> None:
        self.width, self.height = width, height

    def take_contrast(self, strength: float, fill: float | None = None) -> None:
        self.strength, self.fill = strength, clamp(fill or self.fill, LEAST_FILL, 1.0)

    def lean_by(self, offset: complex) -> None:
        self.lean += 0.15 * offset / self.length

    def zoom(self, factor: float, grey: GreyPyramid) -> None:
        self.fullest *= factor
        self.resize(factor, grey)


@dataclass(eq=False)
class TrackState:
    """Its place is kept as of its last sighting, and moves with the scenery until the next."""

    id: int  # never changes
    number: int  # changes if it proves to be a lost track
    source: Source
    shape: Shape
    evidence: Evidence
    place: complex
    place_in_picture: complex
    first_place: complex
    seen_s: float
    sought_s: float
    proved_s: float  # by something other than the filter
    unchanged_s: float  # when it last looked to the filter as it usually does
    fitted_s: float
    mosse: Mosse = field(init=False)
    status: TrackStatus = TrackStatus.CANDIDATE
    verdict: Verdict = field(default_factory=Verdict)
    conviction: Conviction = field(default_factory=Conviction)
    chosen: bool = False  # by the operator, so that the verdict does not count
    shown: bool = False
    velocity: complex = 0j  # pixels a second, against the scenery
    sightings: int = 1
    anchored: bool = True  # the scenery's motion has been measured ever since the last sighting
    usual_likeness: float = SAME_THING
    denied_s: float = -math.inf  # when the detector last saw nothing here
    recognised_s: float = -math.inf  # when the judge last saw a flier here
    crossed_s: float = -math.inf
    just_detected: bool = False
    patches: PatchBuffer = field(default_factory=PatchBuffer)
    beside: WeakSet[TrackState] = field(default_factory=WeakSet)  # seen in the same frame, and so not this one

    @classmethod
    def start(cls, number: int, box: Box, grey: GreyPyramid, time_s: float, source: Source) -> TrackState:
        at, shape = centre_of(box), Shape(box.w, box.h)
        track = cls(number, number, source, shape, Evidence(time_s), at, at, at, time_s, time_s, time_s, time_s, time_s)
        track._learn_looks(grey, time_s)
        return track

    def _learn_looks(self, grey: GreyPyramid, time_s: float) -> None:
        self._fit(grey, time_s)
        self.mosse = Mosse(grey, self.place, self.shape.width * self.shape.fill, self.shape.height * self.shape.fill)

    @property
    def length(self) -> float:
        return self.shape.length

    @property
    def extent(self) -> float:
        """The length of the object itself."""
        return self.shape.length * self.shape.fill

    @property
    def promise(self) -> float:
        """From 0 to 1: how much it is worth spending time on."""
        if self.chosen or self.status is TrackStatus.CONFIRMED:
            return 1.0
        unjudged = 0.0 if self.evidence.judge.count else self.evidence.verify.means[0] ** 3
        return (0.01 + 0.99 * max(self.verdict.drone, unjudged)) ** 0.5

    @property
    def is_likely(self) -> bool:
        return self.status is TrackStatus.CONFIRMED or self.verdict.drone >= LIKELY

    @property
    def needs_a_second_opinion(self) -> bool:
        """The detector has missed a drone that the judge would know."""
        return self.evidence.nameable and self.is_likely and self.denied_s > max(self.proved_s, self.recognised_s)

    @property
    def held_s(self) -> float:
        """When it was last surely seen. A drone that only the filter still sees may be a bush by now."""
        # Among scenery a branch moves and stands out too, so there only the detector's word is proof.
        sure_s = self.proved_s if self.evidence.isolated else self.shape.sized_s
        return sure_s if sure_s > -math.inf and self._is_denied_since(sure_s) else self.seen_s

    @property
    def missed(self) -> bool:
        """The detector knows it, and has just failed to see it at a size that it could not have overlooked."""
        return self.length >= 2 * MEASURABLE_PX and self._is_denied_since(self.shape.sized_s)

    def _is_denied_since(self, time_s: float) -> bool:
        return self.evidence.detectable and self.denied_s > max(time_s, self.recognised_s + SECOND_OPINION_S)

    def covers(self, length: float) -> bool:
        """Whether something of this length within its box is a part of it, and not a flier in front of it."""
        return self.length < 3 * length or self.evidence.isolated or self.chosen or self.verdict.is_flier

    def is_crossed(self, time_s: float) -> bool:
        return time_s - self.crossed_s < CROSSED_S

    def is_outgrown_by(self, length: float, time_s: float) -> bool:
        """Whether a box of this length is too much larger to be this object, which had a known size just now."""
        known, shape = self.evidence.detectable and self.length >= MEASURABLE_PX, self.shape
        return known and length > max(self.length, shape.fullest) * (OUTGROWN + 0.1 * (time_s - shape.sized_s))

    def expected(self, time_s: float) -> complex:
        return self.place + self.velocity * clamp(time_s - self.seen_s, -COAST_S, COAST_S)

    def box(self, time_s: float) -> Box:
        return Box.around(pair(self.expected(time_s)), self.shape.width, self.shape.height)

    def carry(self, warp: np.ndarray, grey: GreyPyramid, measured: bool = False) -> None:
        """Move with the scenery."""
        self.anchored &= measured
        if warp is STILL:
            return
        if grey.holds(self.place, grey.size[0]):
            change = stretch(warp, self.place)
            self.velocity *= change
        else:  # far outside the picture, perspective stretches things without bound
            change = abs(stretch(warp, complex(*grey.size) / 2))
        self.place, self.first_place = carry(warp, self.place), carry(warp, self.first_place)
        self.shape.zoom(abs(change), grey)

    def cross(self, time_s: float) -> None:
        """Something else overlaps it."""
        self.crossed_s = time_s

    def take_location(self, found: Location | None, grey: GreyPyramid, time_s: float) -> None:
        """The outcome of seeking it in this frame."""
        self.sought_s, self.just_detected = time_s, False
        if found is None:
            return
        self._observe(found.centre, time_s, found.source)
        if not self.is_crossed(time_s):
            self.evidence.add_spot(time_s, found.spot)
        if found.spot:
            self.shape.take_spot(found.spot, time_s, grey)
            self.patches.add(grey, found.spot.centre, self.extent, time_s)
        if found.learning_rate:
            self.mosse.learn(grey, self.place, self.extent, found.learning_rate)
        if found.likeness is None:
            self.proved_s = time_s
        elif found.learning_rate:
            self.unchanged_s = time_s
            self.usual_likeness += 0.2 * (found.likeness - self.usual_likeness)
            if time_s - self.fitted_s > PROOF_LIFE_S:  # it may be in the clear again, at another size or contrast
                self._fit(grey, time_s)

    def take_box(self, box: Box, grey: GreyPyramid, time_s: float, source: Source) -> None:
        """Take another tracker's word for where it is."""
        self.shape.take_size(box.w, box.h)
        self.proved_s = time_s
        self._observe(centre_of(box), time_s, source)
        self.mosse = Mosse(grey, self.place, box.w, box.h)

    def take_detection(self, box: Box | None, then: Past) -> None:
        """The detector's box, or its word that there is none, from a frame that may be a few old."""
        if box is None:
            self.denied_s = then.time_s
            return
        shape, zoom = self.shape, abs(stretch(then.warp, centre_of(box)))
        extent, changed = self.extent, not 0.6 < box.length * zoom / self.length < 1.6
        shape.take_box(box.w * zoom, box.h * zoom, then.time_s, then.grey)
        self.proved_s = max(self.proved_s, then.time_s)
        offset = centre_of(box) - then.places[self.id]
        missed = self.seen_s < then.time_s
        if self.source is Source.CONTRAST and not missed and abs(offset) < 0.5 * box.length:
            shape.take_contrast(shape.strength, extent / self.length)
            if self.length >= 2 * MEASURABLE_PX:  # or the box would jump whenever one took over from the other
                shape.lean_by(offset * zoom)
            return  # the centre of its contrast is steadier than the detector's
        self.just_detected = True
        shape.take_contrast(0.0)
        astray = missed or changed or abs(offset) > 0.25 * self.extent
        offset *= 1.0 if astray else 0.3  # the detector's centre wanders, and the camera would follow it
        place = then.places[self.id] + offset
        if missed:
            self._observe(carry(then.warp, place), then.time_s, Source.VERIFY)
        else:
            self.place += offset * zoom
            self.place_in_picture += offset * zoom
            self.source = Source.VERIFY
        if astray:
            self.mosse = Mosse(then.grey, place, shape.width * shape.fill / zoom, shape.height * shape.fill / zoom)
        else:
            self.mosse.learn(then.grey, place, self.extent / zoom, 0.5)

    def recognise(self, time_s: float) -> None:
        """The judge saw a flier where it should be."""
        self.recognised_s, self.proved_s = time_s, max(self.proved_s, time_s)

    def _observe(self, place: complex, time_s: float, source: Source) -> None:
        if (gap_s := time_s - self.seen_s) > 0:
            # A jump to the next window or letter is no flight, nor is the detector's changing its mind.
            smooth = abs(place - self.expected(time_s)) < 2 + 0.3 * self.extent + 0.5 * abs(self.velocity) * gap_s
            if smooth and source in (Source.CONTRAST, Source.MOTION, Source.MOSSE):
                moves = place - self.place, place - self.place_in_picture, abs(place - self.first_place)
                step = Step(time_s, gap_s, *moves, source is Source.CONTRAST, source is not Source.MOSSE, self.anchored)
                self.evidence.motion.add(step, self.extent)
            gain = max(1 / self.sightings, 1 - math.exp(-gap_s / 0.07))
            self.velocity += gain * ((place - self.place) / gap_s - self.velocity)
            self.sightings, self.anchored = self.sightings + 1, True
        self.place = self.place_in_picture = place
        self.seen_s, self.source = time_s, source

    def _fit(self, grey: GreyPyramid, time_s: float) -> None:
        """If the object stands clear, learn afresh how much of its box it fills, and its contrast."""
        self.fitted_s, shape = time_s, self.shape
        trials = [
            (spot, fill)
            for fill in (1.0, 0.6, LEAST_FILL)
            if fill == 1 or fill * self.length >= LEAST_LENGTH_PX
            for spot in find_spots(grey, self.place, fill * self.length, 0.3 * self.length + 2)
        ]
        spot, fill = max(trials, key=lambda trial: trial[0].clearance, default=(None, shape.fill))
        if spot and spot.clearance >= CLEAR:
            self.place = self.place_in_picture = spot.centre + shape.lean * self.length
            shape.take_contrast(spot.strength, fill)

    def mark(self, status: TrackStatus, chosen: bool = False) -> None:
        self.status, self.chosen = status, chosen

    def take_verdict(self, verdict: Verdict) -> None:
        self.verdict = verdict

    def show(self) -> None:
        self.shown = True

    def take_over(self, other: TrackState) -> None:
        """This is the same object as `other`, which is dropped."""
        self.number, self.status, self.chosen, self.shown = other.number, other.status, other.chosen, True
        if other.evidence.looks > self.evidence.looks and other.verdict.drone > self.verdict.drone:
            self.evidence, self.verdict = other.evidence, other.verdict
        for neighbour in list(other.beside) if other.status is TrackStatus.CONFIRMED else ():
            self.beside.add(neighbour)
            neighbour.beside.add(self)
