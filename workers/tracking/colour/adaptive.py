"""Mean-shift with the improvements that the thesis proposes, and those that its failures called for.

Each frame: predict; choose where to start from colour, layout and KLT together; climb by mean-shift; refit the ellipse.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from workers.model.frame import Frame
from workers.model.geometry import Box, Size, clamp
from workers.tracking.colour.features import Drift, Features
from workers.tracking.colour.interface import Sighting
from workers.tracking.colour.kernel import Blob, Ellipse, mean_shift
from workers.tracking.colour.layout import Layout
from workers.tracking.colour.palette import Palette, standing_out
from workers.tracking.colour.window import Sampler, Window, odd, offsets
from workers.tracking.mosse import peak
from workers.tracking.picture import STILL, carry, centre_of, inside, stretch

SIDE = 73  # cells of the window
OBJECT_CELLS, LONGEST_CELLS = 16, 34
LEAST_STEP_PX, LEAST_SIDE_PX = 0.6, 3.0
SEARCH_SIDE, SEARCH_TRIES = 241, 3

COLOUR_WEIGHT, FEATURE_WEIGHT, DISTANCE_WEIGHT = 1.3, 0.3, 0.3  # beside the layout's 1
# Shares of the object's usual score.
KEPT_ABOVE, LEARNED_ABOVE, FOUND_ABOVE = 0.45, 0.55, 0.72
LEAST_USUAL = 0.7
WHOLE_ABOVE = 0.85  # of the box in the picture; a cut-off object says nothing of its size
LOOSEST_FIT = 1.25
COAST_S = 0.5

_REMOTENESS = (offsets(SIDE) ** 2 + offsets(SIDE)[:, None] ** 2) / (SIDE // 2) ** 2


@dataclass(frozen=True, slots=True)
class _Match:
    window: Window
    projection: np.ndarray
    place: complex
    score: float
    contrast: float  # of the colours there against the ring round them


class AdaptiveMeanShift:
    def __init__(self, frame: Frame, box: Box) -> None:
        self._centre, self._velocity = centre_of(box), 0j  # pixels a second, with the camera's own turning taken out
        self._time_s = self._seen_s = frame.time_s
        self._size = frame.size
        self._resize(Ellipse(box.w, box.h))
        window = Sampler(frame).window(self._centre, self._step_px, SIDE)
        self._palette, self._layout = Palette(window, self._cells), Layout(window)
        match = self._match(window)
        self._features: Features | None = Features(window, match.projection, self._cells)
        self._usual = max(0.75 * match.score, LEAST_USUAL)  # a frame matches itself better than any other will
        # The operator's box may be looser than the colours that stand out in it; keep that proportion.
        blob = mean_shift(_weights(match.projection), 0j, self._cells)
        self._looseness = max(self._cells.side / blob.shape.side, 0.8) if blob else 1.0

    def update(self, frame: Frame, warp: np.ndarray = STILL) -> Sighting | None:
        elapsed_s, carried = self._predict(frame, warp)
        sampler, source = Sampler(frame), "meanshift"
        window = sampler.window(self._centre, self._step_px, SIDE)
        drift = self._features.follow(window) if self._features else None
        match = self._match(window, drift)
        if match.score < self._usual * (KEPT_ABOVE if frame.time_s - self._seen_s < COAST_S else FOUND_ABOVE):
            match, drift, source = self._search(sampler), None, "search"
            if match.score < self._usual * FOUND_ABOVE:
                self._features = None
                return None
        self._settle(match, drift)
        if source == "search":
            self._velocity = 0j
        elif self._features and elapsed_s > 0:
            self._velocity += 0.6 * ((self._centre - carried) / elapsed_s - self._velocity)
        self._learn(sampler, match.score)
        self._seen_s = frame.time_s
        box = inside(self._shape.box(self._centre), frame.size)
        return Sighting(box, clamp(match.score / (1 + COLOUR_WEIGHT / 2), 0, 1), source) if box else None

    def _predict(self, frame: Frame, warp: np.ndarray) -> tuple[float, complex]:
        """Returns the time since the last frame, and where the object would be had it stood still."""
        rescale, self._size = frame.size[0] / self._size[0], frame.size
        elapsed_s, self._time_s = frame.time_s - self._time_s, frame.time_s
        centre = self._centre * rescale
        carried, zoom = carry(warp, centre), rescale * clamp(abs(stretch(warp, centre)), 0.5, 2.0)
        self._velocity *= zoom if frame.time_s - self._seen_s < COAST_S else 0.0
        self._move_to(carried + self._velocity * elapsed_s)
        self._resize(self._shape.scaled(zoom))
        return elapsed_s, carried

    def _resize(self, shape: Ellipse) -> None:
        w, h = (clamp(side, LEAST_SIDE_PX, most) for side, most in zip((shape.w, shape.h), self._size, strict=True))
        self._shape = Ellipse(w, h, shape.slant)
        self._step_px = max(self._shape.side / OBJECT_CELLS, max(w, h) / LONGEST_CELLS, LEAST_STEP_PX)
        self._cells = self._shape.scaled(1 / self._step_px)

    def _match(self, window: Window, drift: Drift | None = None) -> _Match:
        projection = self._palette.project(window)
        contrast = standing_out(projection, window.seen, self._cells)
        likeness = self._layout.match(window, self._cells)
        if not window.seen.all():  # at the picture's edge, colour speaks for the part of the layout that is cut off
            whole = cv2.blur(window.seen, (odd(self._cells.w), odd(self._cells.h))) ** 2
            likeness = whole * likeness + (1 - whole) * contrast
        scores = COLOUR_WEIGHT * contrast + likeness
        favour = scores - DISTANCE_WEIGHT * _REMOTENESS
        if drift:
            favour += FEATURE_WEIGHT * drift.trust / (1 + Ellipse(8, 8).radius_squared(SIDE, drift.place))
        best = peak(favour)
        cell = round(best.imag), round(best.real)
        return _Match(window, projection, best - window.middle * (1 + 1j), float(scores[cell]), float(contrast[cell]))

    def _search(self, sampler: Sampler) -> _Match:
        """Colour alone proposes a few places in the whole frame, and each is then judged in full."""
        step_px = max(self._shape.side / 6, max(self._size) / SEARCH_SIDE)
        whole = sampler.window(complex(*self._size) / 2, step_px, odd(max(self._size) / step_px + 2))
        shape = self._shape.scaled(1 / step_px)
        contrast = standing_out(self._palette.project(whole), whole.seen, shape)
        matches = []
        for _ in range(SEARCH_TRIES):
            column, row = cv2.minMaxLoc(contrast)[3]
            cv2.circle(contrast, (column, row), round(max(shape.w, shape.h, 4)), -1.0, cv2.FILLED)
            centre = whole.in_picture(complex(column, row) - whole.middle * (1 + 1j))
            matches.append(self._match(sampler.window(centre, self._step_px, SIDE)))
        return max(matches, key=lambda match: match.score)

    def _settle(self, match: _Match, drift: Drift | None) -> None:
        """Colour has its say on place and shape only as far as it stands out; layout and KLT give the growth otherwise."""
        place, shape = match.place, self._shape
        box = shape.box(match.window.in_picture(place))
        part = inside(box, self._size)
        if part and part.w * part.h > WHOLE_ABOVE * box.w * box.h:
            growth = self._layout.growth(match.window, place, self._cells) ** 0.6
            if drift and abs(drift.place - place) < 2:
                growth *= (clamp(drift.growth, 0.9, 1.1) / growth) ** (drift.trust / 2)
            shape = shape.scaled(growth)
            if blob := mean_shift(_weights(match.projection), place, self._cells):
                place, shape = self._fit(blob, match, shape)
        self._resize(shape)
        self._move_to(match.window.in_picture(place))

    def _fit(self, blob: Blob, match: _Match, shape: Ellipse) -> tuple[complex, Ellipse]:
        """A blob that fills the kernel sets its shape. A small, clean one only keeps it from wandering or swelling."""
        fills, clean = clamp((match.contrast - 0.25) / 0.3, 0, 1), clamp((blob.purity - 0.6) / 0.3, 0, 1)
        measured = blob.shape.scaled(self._step_px)
        shape = shape.towards(measured.scaled(min(self._looseness, LOOSEST_FIT)), 0.3 * fills)
        widest = max(self._looseness, LOOSEST_FIT) * measured.side
        shape = shape.scaled(min(1.0, widest / shape.side) ** (0.1 * clean))
        return match.place + max(0.5 * fills, 0.05 * clean) * (blob.place - match.place), shape

    def _move_to(self, centre: complex) -> None:
        """Some of the object must stay in the picture."""
        (width, height), over_x, over_y = self._size, 0.35 * self._shape.w, 0.35 * self._shape.h
        self._centre = complex(clamp(centre.real, -over_x, width + over_x), clamp(centre.imag, -over_y, height + over_y))

    def _learn(self, sampler: Sampler, score: float) -> None:
        window = sampler.window(self._centre, self._step_px, SIDE)
        trust = clamp((score / self._usual - LEARNED_ABOVE) / 0.2, 0, 1)
        self._palette.learn(window, self._cells, trust)
        self._layout.learn(window, trust)
        self._features = Features(window, self._palette.project(window), self._cells)
        self._usual = max(self._usual + 0.05 * (score - self._usual), LEAST_USUAL)


def _weights(projection: np.ndarray) -> np.ndarray:
    """Only colours that are likelier the object's than the background's pull the kernel."""
    return np.clip(4 * (projection - 0.5), 0, 1)
