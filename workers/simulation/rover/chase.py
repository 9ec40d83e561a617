"""The closed loop: a red robot roams the yard, and the follower keeps after it by sight alone."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from workers.model.frame import Frame
from workers.model.geometry import Box, Pose, clamp
from workers.simulation.rover.arena import FOV_DEG, FPS, HALF_SIDE_M, SETTINGS, SIZE, Arena, FloorPose
from workers.simulation.rover.steering import KEPT_RANGE_M, RangeSteering, RoverSteering, ThesisSteering, Wheels
from workers.tracking.background import warp_between
from workers.tracking.colour.stage import TRACKERS

# Not the wheels' true radius, 0.19 m: the frames in sight in the thesis's Table 1 imply this much travel.
METRES_PER_RADIAN = 1.6
WHEEL_SPEEDS = (0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0)  # radians a second
STEERINGS: dict[str, Callable[[Frame, Box], RoverSteering]] = {"meanshift": ThesisSteering, "colour": RangeSteering}

_TOP_MPS = METRES_PER_RADIAN * WHEEL_SPEEDS[-1]
_FOLLOWER_TURN_DPS, _TARGET_TURN_DPS = 140.0, 70.0
_LAG_S = 0.15
_ROAMS_M = HALF_SIDE_M - 4
_SHY_M = 4.0


class Robot:
    """Its wheels take up a new speed with a lag, and the walls stop it."""

    def __init__(self, place: FloorPose, top_turn_dps: float) -> None:
        self.place, self._top_turn_dps, self._wheels = place, top_turn_dps, Wheels()

    def drive(self, wish: Wheels, seconds: float) -> None:
        wanted = np.clip(wish, (-_TOP_MPS, -self._top_turn_dps), (_TOP_MPS, self._top_turn_dps))
        gap, left = self._wheels - wanted, math.exp(-seconds / _LAG_S)
        x_m, z_m, heading_deg = self.place.moved(*(wanted * seconds + gap * _LAG_S * (1 - left)).tolist())
        self._wheels = Wheels(*(wanted + gap * left).tolist())
        room_m = HALF_SIDE_M - 0.5
        self.place = FloorPose(clamp(x_m, -room_m, room_m), clamp(z_m, -room_m, room_m), heading_deg)


class Roamer:
    """Drives from one random spot to the next at one of the thesis's wheel speeds, and swerves round the follower."""

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 9])
        self._choose()

    def _choose(self) -> None:
        self._goal = FloorPose(*self._rng.uniform(-_ROAMS_M, _ROAMS_M, 2).tolist())
        self._speed_mps, self._frames_left = METRES_PER_RADIAN * float(self._rng.choice(WHEEL_SPEEDS)), 15 * FPS

    def steer(self, place: FloorPose, follower: FloorPose) -> Wheels:
        self._frames_left -= 1
        if place.sees(self._goal)[1] < 2.5 or self._frames_left < 0:
            self._choose()
        off_deg, (follower_deg, gap_m) = place.sees(self._goal)[0], place.sees(follower)
        if gap_m < _SHY_M and abs(follower_deg) < 80:
            off_deg = follower_deg - math.copysign(90, follower_deg)
        return Wheels(self._speed_mps * max(0.3, math.cos(math.radians(off_deg))), 2 * off_deg)


@dataclass(frozen=True, slots=True)
class Glimpse:
    frame: Frame
    truth: Box | None  # None with the target out of sight
    reported: Box | None
    error_deg: float
    range_m: float


class Chase:
    """The target starts side-on at the kept range, and is boxed there. `steering` is by default the profile's own."""

    def __init__(self, profile: str, seed: int = 0, setting: str = "standard", steering: str | None = None) -> None:
        self._arena, self._roamer = Arena(SETTINGS[setting], seed), Roamer(seed)
        self.follower = Robot(FloorPose(0, -KEPT_RANGE_M), _FOLLOWER_TURN_DPS)
        self.target = Robot(FloorPose(0, 0, 90), _TARGET_TURN_DPS)
        frame, box = self._arena.view(self.follower.place, self.target.place, 0, 0.0)
        assert box is not None
        self._tracker, self._steering = TRACKERS[profile](frame, box), STEERINGS[steering or profile](frame, box)
        self._wheels, self._number = Wheels(), 0

    def step(self) -> Glimpse:
        before = Pose(self.follower.place.heading_deg, fov_deg=FOV_DEG)
        self.target.drive(self._roamer.steer(self.target.place, self.follower.place), 1 / FPS)
        self.follower.drive(self._wheels, 1 / FPS)
        self._number += 1
        here = self.follower.place
        frame, truth = self._arena.view(here, self.target.place, self._number, self._number / FPS)
        sighting = self._tracker.update(frame, warp_between(before, Pose(here.heading_deg, fov_deg=FOV_DEG), SIZE))
        box = sighting.box if sighting else None
        self._wheels = self._steering.steer(frame, box, here.heading_deg)
        return Glimpse(frame, truth, box, *here.sees(self.target.place))


def on_target(reported: Box | None, truth: Box) -> bool:
    return reported is not None and truth.contains(reported.centre)


class ChaseScore(Struct, frozen=True):
    """Every frame counts."""

    in_view: float  # the target's centre line is in the picture
    held: float  # in view, and the tracker's box is centred on it
    median_error_deg: float
    median_width: float  # a share of the picture's, and 0 while out of view
    median_range_m: float
    frames: int


def score_chase(glimpses: Iterable[Glimpse]) -> ChaseScore:
    rows = []
    for glimpse in glimpses:
        truth = glimpse.truth if abs(glimpse.error_deg) <= FOV_DEG / 2 else None
        held, width = (on_target(glimpse.reported, truth), truth.w / SIZE[0]) if truth else (False, 0.0)
        rows.append((truth is not None, held, abs(glimpse.error_deg), width, glimpse.range_m))
    shares, medians = np.mean(rows, axis=0).tolist(), np.median(rows, axis=0).tolist()
    return ChaseScore(shares[0], shares[1], medians[2], medians[3], medians[4], len(rows))
