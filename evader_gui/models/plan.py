"""The site from above, in metres east and north of its first camera."""

import math
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from workers.model.geodesy import Place
from workers.model.geometry import Point
from workers.model.messages.situation import CameraView, SiteObject, Situation

REACHES_M = (100, 200, 400, 800, 2000, 4000, 8000, 20000)  # each makes four round rings
USUAL_REACH_M, FARTHEST_FITTED_M = 400, 2000
TRAIL_S = 30.0
SHRINK_AFTER_S = 10.0


class PlanCamera(NamedTuple):
    at_m: Point
    view: CameraView


class PlanLine(NamedTuple):
    start_m: Point
    end_m: Point
    confirmed: bool
    label: str  # empty where the object's own mark has one


class PlanTrack(NamedTuple):
    at_m: Point
    error_m: float
    confirmed: bool
    label: str
    trail_m: list[Point]


class PlanCue(NamedTuple):
    at_m: Point
    crewed: bool
    label: str


def distance_text(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{round(metres / 1000, 1):g} km"


class PlanModel:
    """It fits the cameras and the drones in, until the operator zooms."""

    def __init__(self) -> None:
        self.origin = Place(0.0, 0.0, 0.0)
        self.cameras: list[PlanCamera] = []
        self.lines: list[PlanLine] = []
        self.tracks: list[PlanTrack] = []
        self.cues: list[PlanCue] = []
        self._fitted_m, self._fitted_s = USUAL_REACH_M, -math.inf
        self._chosen_m: int | None = None
        self._sightings: Mapping[int, int] = {}
        self._trails: dict[int, deque[tuple[float, Point]]] = {}

    @property
    def reach_m(self) -> int:
        return self._chosen_m or self._fitted_m

    def zoom(self, steps: int) -> None:
        """In, for a positive number. Zero fits the view again."""
        index = min(max(REACHES_M.index(self.reach_m) - steps, 0), len(REACHES_M) - 1)
        self._chosen_m = REACHES_M[index] if steps else None

    def take(self, situation: Situation | None, sightings: Mapping[int, int]) -> None:
        """`sightings` has their numbers by track, which are the only ones that the operator sees."""
        self._sightings = sightings
        if situation is None or not situation.cameras:
            self.cameras, self.lines, self.tracks, self.cues = [], [], [], []
            return
        self.origin, objects = situation.cameras[0].place, situation.objects
        self.cameras = [PlanCamera(self._flat(view.place), view) for view in situation.cameras]
        self._trails = {
            number: trail for number, trail in self._trails.items() if 0 <= situation.time_s - trail[-1][0] < TRAIL_S
        }
        self.tracks = [track for each in objects if (track := self._track(each, situation.time_s))]
        claimed = {each.claim for each in objects if each.position}
        self.cues = [
            PlanCue(self._flat(cue.place), cue.crewed, "" if cue.name in claimed else cue.name)
            for cue in situation.cues
        ]
        self._fit(situation.time_s)
        self.lines = [line for each in objects for line in self._lines(each, situation)]

    def _flat(self, place: Place) -> Point:
        east_m, _, north_m = self.origin.offset_to(place).tolist()
        return east_m, north_m

    def _track(self, item: SiteObject, time_s: float) -> PlanTrack | None:
        if (position := item.position) is None:
            return None
        at_m, trail = self._flat(position.place), self._trails.setdefault(item.number, deque())
        if not trail or time_s > trail[-1][0]:
            trail.append((time_s, at_m))
        while time_s - trail[0][0] > TRAIL_S:
            trail.popleft()
        up_m = position.place.height_m - self.origin.height_m
        label = f"{self._name(item)}\n{distance_text(position.range_m)} ± {position.range_error_m:.0f}, {up_m:.0f} m up"
        return PlanTrack(at_m, position.error_m, item.confirmed, label, [point for _, point in trail])

    def _lines(self, item: SiteObject, situation: Situation) -> list[PlanLine]:
        found: list[PlanLine] = []
        for line in item.lines:
            start_m, heading = self._flat(situation.camera(line.camera).place), math.radians(line.direction.pan_deg)
            length_m = math.dist(start_m, self._flat(item.position.place)) if item.position else 0.9 * self.reach_m
            end_m = start_m[0] + length_m * math.sin(heading), start_m[1] + length_m * math.cos(heading)
            found.append(PlanLine(start_m, end_m, item.confirmed, "" if item.position or found else self._name(item)))
        return found

    def _fit(self, time_s: float) -> None:
        points = [each.at_m for each in self.cameras] + [each.at_m for each in self.tracks if each.confirmed]
        points += [cue.at_m for cue in self.cues if not cue.crewed and math.hypot(*cue.at_m) < FARTHEST_FITTED_M]
        needed_m = max(USUAL_REACH_M, *(math.hypot(*point) for point in points))
        reach_m = next((each for each in REACHES_M if each >= needed_m), REACHES_M[-1])
        if reach_m >= self._fitted_m or abs(time_s - self._fitted_s) > SHRINK_AFTER_S:
            self._fitted_m, self._fitted_s = reach_m, time_s

    def _name(self, item: SiteObject) -> str:
        name = f"Drone {self._sightings.get(item.number, '')}".strip() if item.confirmed else "?"
        return f"{name} claims {item.claim}" if item.claim else name
