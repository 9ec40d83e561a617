"""Mean-shift with the improvements that the thesis proposes, and those that its failures called for.

Each frame, the place is chosen by colour, layout, KLT and a prediction together. Ten times a second comes a lesson:
mean-shift climbs from that place, the ellipse is refitted, and the models learn.
"""

from collections import deque
from copy import deepcopy
from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, clamp
from workers.tracking.colour.features import Drift, corners, follow
from workers.tracking.colour.interface import ColourFix
from workers.tracking.colour.kernel import Blob, Ellipse, mean_shift
from workers.tracking.colour.layout import Layout
from workers.tracking.colour.outline import tightened
from workers.tracking.colour.palette import Palette, standing_out
from workers.tracking.colour.window import Window, WindowSampler, middle_of, odd, offsets
from workers.tracking.locate.mosse import peak
from workers.tracking.picture import STILL, carry, centre_of, inside, stretch

SIDE = 73  # cells of the window
OBJECT_CELLS, LONGEST_CELLS = 16, 34
LEAST_STEP_PX, LEAST_SIDE_PX = 0.8, 6.0
SEARCH_SIDE, SEARCH_TRIES = 241, 3

COLOUR_WEIGHT, FEATURE_WEIGHT, PREDICTION_WEIGHT = 1.3, 0.3, 0.45  # beside the layout's 1
# Shares of the object's usual score.
KEPT_ABOVE, LEARNED_ABOVE, FOUND_ABOVE = 0.45, 0.55, 0.72
SPECK_PX, SPECK_FOUND_ABOVE = 16, 0.95  # somewhere in any picture is a speck much like another
LEAST_USUAL = 0.7
UNKNOWN_SURPRISE = 10.0  # cells by which the prediction misses, before any has been tried
CLEAR_ABOVE = 0.7
TETHER = 0.01  # of the way back to the last sure size, at each fit
WHOLE_ABOVE = 0.85  # of the box in the picture; a cut-off object says nothing of its size
SLIVER_BELOW, SLIVER_LIKELIHOOD = 0.5, 0.4
SWOLLEN_ABOVE, PURE_ABOVE = 1.15, 0.92
COAST_S, FIT_S = 0.5, 0.12
LEARN_EVERY_S = 0.09  # looks change slowly, and learning them costs as much as finding the object
REMEMBER_EVERY_S, MEMORIES, RECALL_AFTER_S = 2.0, 4, 1.0

_CELLS_SQUARED = offsets(SIDE) ** 2 + offsets(SIDE)[:, None] ** 2


@dataclass(frozen=True, slots=True)
class _Placement:
    window: Window
    projection: np.ndarray
    place: complex
    score: float


@dataclass(frozen=True, slots=True)
class _Memory:
    """How the object once looked. What was learned just before a loss is often what caused it."""

    palette: Palette
    layout: Layout
    shape: Ellipse  # at the first frame's zoom
    usual: float


class AdaptiveMeanShift:
    def __init__(self, frame: Frame, box: Box) -> None:
        sampler = WindowSampler(frame)
        box = tightened(sampler, box)
        self._centre, self._velocity = centre_of(box), 0j  # pixels a second, with the camera's own turning taken out
        self._time_s = self._seen_s = self._learned_s = frame.time_s
        self._size = frame.size
        self._resize(Ellipse(box.w, box.h))
        self._sure, self._surprise = self._shape, UNKNOWN_SURPRISE
        window = sampler.window(self._centre, self._step_px, SIDE)
        self._palette, self._layout = Palette(window, self._cells), Layout(window, self._cells)
        self._last: np.ndarray | None = window.grey  # centred on the object in the last frame, for KLT
        self._seen, self._clear = True, False
        self._corners = self._find_corners(window)
        match = self._match(window)
        self._usual = max(0.75 * match.score, LEAST_USUAL)  # a frame matches itself better than any other will
        # The operator's box may be looser than the colours that stand out in it.
        blob = mean_shift(match.window, match.projection, 0j, self._cells)
        self._looseness = clamp(self._cells.side / blob.shape.side, 0.95, 1.3) if blob else 1.0
        self._zoom, self._remembered_s, self._recalls = 1.0, frame.time_s, 0
        self._first, self._memories = self._memory(), deque[_Memory](maxlen=MEMORIES)

    def update(self, frame: Frame, warp: np.ndarray = STILL) -> ColourFix | None:
        elapsed_s, carried = self._predict(frame, warp)
        if frame.time_s - self._seen_s > RECALL_AFTER_S:
            self._recall()
        sampler, source = WindowSampler(frame), "meanshift"
        window = sampler.window(self._centre, self._step_px, SIDE)
        drift = follow(self._last, window, self._corners) if self._last is not None else None
        match = self._match(window, drift)
        lost = match.score < self._usual * (KEPT_ABOVE if frame.time_s - self._seen_s < COAST_S else FOUND_ABOVE)
        if self._seen and (lost or abs(match.place) > OBJECT_CELLS / 3) and (leaving := self._leaving(window)):
            self._seen, self._last = False, None
            return leaving
        if lost:
            drift, source = None, "search"
            self._seen, self._last, self._surprise = False, None, UNKNOWN_SURPRISE
            match = self._search(sampler)
            if match.score < self._usual * (FOUND_ABOVE if self._shape.side > SPECK_PX else SPECK_FOUND_ABOVE):
                return None
            self._velocity = 0j
        self._surprise += 0.3 * (abs(match.place) - self._surprise)
        learning = frame.time_s - self._learned_s >= LEARN_EVERY_S
        self._settle(match, drift, learning)
        if self._seen and elapsed_s > 0:
            self._velocity += 0.6 * ((self._centre - carried) / elapsed_s - self._velocity)
        self._seen, self._seen_s, self._recalls = True, frame.time_s, 0
        if learning:
            self._learn(sampler.window(self._centre, self._step_px, SIDE), match.score)
        else:  # between lessons, KLT is worth its cost only where colour is unclear
            self._last = None if self._clear else sampler.grey(self._centre, self._step_px, SIDE)
        box = inside(self._shape.box(self._centre), frame.size)
        return ColourFix(box, clamp(match.score / (1 + COLOUR_WEIGHT / 2), 0, 1), source) if box else None

    def _predict(self, frame: Frame, warp: np.ndarray) -> tuple[float, complex]:
        """Returns the time since the last frame, and where the object would be had it stood still."""
        rescale, self._size = frame.size[0] / self._size[0], frame.size
        elapsed_s, self._time_s = frame.time_s - self._time_s, frame.time_s
        centre = self._centre * rescale
        carried, zoom = carry(warp, centre), rescale * clamp(abs(stretch(warp, centre)), 0.5, 2.0)
        self._velocity *= zoom if frame.time_s - self._seen_s < COAST_S else 0.0
        self._move_to(carried + self._velocity * elapsed_s)
        self._resize(self._shape.scaled(zoom))
        self._sure, self._zoom = self._sure.scaled(zoom), self._zoom * zoom
        return elapsed_s, carried

    def _memory(self) -> _Memory:
        return _Memory(*deepcopy((self._palette, self._layout)), self._shape.scaled(1 / self._zoom), self._usual)

    def _recall(self) -> None:
        """Each frame of a long search is made with another of the object's past looks."""
        if not self._recalls:
            self._memories.append(self._memory())
        memories = (self._first, *self._memories)
        memory, self._recalls = memories[self._recalls % len(memories)], self._recalls + 1
        (self._palette, self._layout), self._usual = deepcopy((memory.palette, memory.layout)), memory.usual
        self._resize(memory.shape.scaled(self._zoom))
        self._sure = self._shape

    def _leaving(self, window: Window) -> ColourFix | None:
        """The last sliver of a fast object has no layout to match. It is where it should be, if its colours are."""
        whole = self._shape.box(self._centre)
        part = inside(whole, self._size)
        if part is None or part.w * part.h > SLIVER_BELOW * whole.w * whole.h or abs(self._velocity) < self._shape.side:
            return None
        showing = (self._cells.radius_squared(SIDE) < 1) & (window.seen > 0)
        likelihood = float(self._palette.project(window)[showing].mean()) if showing.any() else 0.0
        return ColourFix(part, likelihood, "meanshift") if likelihood > SLIVER_LIKELIHOOD else None

    def _resize(self, shape: Ellipse) -> None:
        w, h = (clamp(side, LEAST_SIDE_PX, most) for side, most in zip((shape.w, shape.h), self._size, strict=True))
        self._shape = Ellipse(w, h, shape.slant)
        self._step_px = max(self._shape.side / OBJECT_CELLS, max(w, h) / LONGEST_CELLS, LEAST_STEP_PX)
        self._cells = self._shape.scaled(1 / self._step_px)

    def _match(self, window: Window, drift: Drift | None = None) -> _Placement:
        projection = self._palette.project(window)
        contrast = standing_out(window, projection, self._cells)
        likeness = self._layout.match(window)
        scores = COLOUR_WEIGHT * contrast + likeness
        if not window.whole:
            # While an object leaves the picture, colour speaks for the layout that is cut off. One that is lost must
            # show itself with room round it, or any treetop at the edge would pass for it.
            room = 1 if self._seen else 2
            whole = cv2.blur(window.seen, (odd(room * self._cells.w), odd(room * self._cells.h))) ** 2
            scores = whole * scores + (1 - whole) * (COLOUR_WEIGHT + 1) * contrast * self._seen
        # The better the prediction has been, the more a place away from it must offer.
        favour = scores + PREDICTION_WEIGHT / (1 + _CELLS_SQUARED / (3 * self._surprise + 4) ** 2)
        if drift:
            favour += FEATURE_WEIGHT * drift.trust / (1 + Ellipse(8, 8).radius_squared(SIDE, drift.place))
        best = peak(favour)
        score = float(scores[round(best.imag), round(best.real)])
        return _Placement(window, projection, best - window.middle * (1 + 1j), score)

    def _search(self, sampler: WindowSampler) -> _Placement:
        """Colour alone proposes a few places in the whole frame, and each is then judged in full."""
        step_px = max(self._shape.side / 6, max(self._size) / SEARCH_SIDE)
        whole = sampler.window(complex(*self._size) / 2, step_px, odd(max(self._size) / step_px + 2))
        shape = self._shape.scaled(1 / step_px)
        contrast = standing_out(whole, self._palette.project(whole), shape)
        matches = []
        for _ in range(SEARCH_TRIES):
            column, row = cv2.minMaxLoc(contrast)[3]
            cv2.circle(contrast, (column, row), round(max(shape.w, shape.h, 4)), -1.0, cv2.FILLED)
            centre = whole.in_picture(complex(column, row) - whole.middle * (1 + 1j))
            matches.append(self._match(sampler.window(centre, self._step_px, SIDE)))
        return max(matches, key=lambda match: match.score)

    def _settle(self, match: _Placement, drift: Drift | None, remeasure: bool) -> None:
        """Layout and KLT give the growth. Colour then has its say on place and shape, as far as it stands out."""
        place, shape = match.place, self._shape
        box = shape.box(match.window.in_picture(place))
        part = inside(box, self._size)
        if part and part.w * part.h > WHOLE_ABOVE * box.w * box.h:
            growth = self._layout.growth(match.window, place) if remeasure else 1.0
            if drift and abs(drift.place - place) < 2:
                growth *= (clamp(drift.growth, 0.9, 1.1) / growth) ** (0.6 * drift.trust)
            shape = shape.scaled(growth)
            if remeasure:
                blob = mean_shift(match.window, match.projection, place, self._cells)
                self._clear = blob is not None and blob.clarity > CLEAR_ABOVE
                if blob and not self._has_swallowed(blob, match.window, place):
                    place, shape = self._fit(blob, place, shape)
        self._resize(shape)
        self._move_to(match.window.in_picture(place))

    def _has_swallowed(self, blob: Blob, window: Window, place: complex) -> bool:
        """A neighbour that shares one of the object's colours joins its blob, and upsets the mix of them."""
        if max(blob.shape.w / self._cells.w, blob.shape.h / self._cells.h) * self._looseness < SWOLLEN_ABOVE:
            return False
        likeness = self._palette.likeness
        return likeness(window, blob.shape, blob.place) < min(likeness(window, self._cells, place) - 0.02, PURE_ABOVE)

    def _fit(self, blob: Blob, place: complex, shape: Ellipse) -> tuple[complex, Ellipse]:
        """Where colour cannot show the outline, nothing else holds the size, so it is tied to the last sure one."""
        clear, share = blob.clarity, min((self._time_s - self._learned_s) / FIT_S, 0.6)
        shape = shape.towards(blob.shape.scaled(self._looseness * self._step_px), share * clear**2)
        self._sure = self._sure.towards(shape, 0.1 * clear**4)
        return place + 0.5 * clear * (blob.place - place), shape.towards(self._sure, TETHER * (1 - clear))

    def _move_to(self, centre: complex) -> None:
        """Some of the object must stay in the picture."""
        (width, height), over_x, over_y = self._size, 0.35 * self._shape.w, 0.35 * self._shape.h
        self._centre = complex(
            clamp(centre.real, -over_x, width + over_x), clamp(centre.imag, -over_y, height + over_y)
        )

    def _learn(self, window: Window, score: float) -> None:
        """A poor match may be a passer-by in front of the object, and is not learned from."""
        trust = clamp((score / self._usual - LEARNED_ABOVE) / 0.2, 0, 1)
        self._palette.learn(window, self._cells, trust)
        self._layout.learn(window, self._cells, trust)
        self._last, self._corners, self._learned_s = window.grey, self._find_corners(window), self._time_s
        self._usual = max(self._usual + 0.1 * (score - self._usual), LEAST_USUAL)
        if self._clear and self._time_s - self._remembered_s >= REMEMBER_EVERY_S:
            self._memories.append(self._memory())
            self._remembered_s = self._time_s

    def _find_corners(self, window: Window) -> np.ndarray:
        """Corners in the background's colours would hold on to the background."""
        side = odd(max(self._cells.w, self._cells.h) + 6)
        likely = middle_of(self._palette.project(window), side, side) > 0.45
        return corners(window, likely & (self._cells.radius_squared(side) < 1.2))
