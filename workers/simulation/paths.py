"""Flight paths. Each gives, for any time, metres (right, up, ahead) from where the camera starts."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from workers.model.geometry import Bearing, Sector

Path = Callable[[float], np.ndarray]
Vector = Sequence[float] | np.ndarray


def place(pan_deg: float, tilt_deg: float, range_m: float) -> np.ndarray:
    return np.array(Bearing(pan_deg, tilt_deg).vector) * range_m


def straight(start_m: Vector, velocity_mps: Vector = (0, 0, 0)) -> Path:
    start, velocity = np.array(start_m, float), np.array(velocity_mps, float)
    return lambda time_s: start + velocity * time_s


def sweep(start: Bearing, range_m: float, pan_dps: float, tilt_dps: float = 0.0) -> Path:
    """Round the camera at a steady angular rate."""
    return lambda time_s: place(start.pan_deg + pan_dps * time_s, start.tilt_deg + tilt_dps * time_s, range_m)


def waypoints(*stops: tuple[float, Vector]) -> Path:
    """Straight from each (time, place) to the next, and still before the first and after the last."""
    times_s, columns = [time_s for time_s, _ in stops], np.array([where for _, where in stops], float).T
    return lambda time_s: np.array([np.interp(time_s, times_s, column) for column in columns])


def sway(centre_m: Vector, amplitudes_m: Vector, periods_s: Vector, phases: Vector = (0, 0, 0)) -> Path:
    """A sine on each axis: a hover's drift, a bird's circle or a carrier's figure of eight."""
    centre, rates = np.array(centre_m, float), math.tau / np.array(periods_s, float)
    return lambda time_s: centre + np.sin(rates * time_s + phases) * amplitudes_m


class Leg(NamedTuple):
    """Accelerate steadily to a new velocity, and keep it until `seconds` are up."""

    start_s: float
    seconds: float
    start_m: np.ndarray
    start_mps: np.ndarray
    wanted_mps: np.ndarray
    acceleration_mps2: float

    def at(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Position and velocity."""
        change = self.wanted_mps - self.start_mps
        elapsed_s, needed_s = time_s - self.start_s, math.hypot(*change) / self.acceleration_mps2 + 1e-9
        turning_s = min(max(elapsed_s, 0.0), needed_s)
        gained = change * (turning_s / needed_s)
        return self.start_m + self.start_mps * elapsed_s + gained * (elapsed_s - turning_s / 2), self.start_mps + gained

    def then(self, seconds: float, wanted_mps: Vector) -> Leg:
        end_s = self.start_s + self.seconds
        return Leg(end_s, seconds, *self.at(end_s), np.array(wanted_mps, float), self.acceleration_mps2)


def first_leg(seconds: float, start_m: Vector, velocity_mps: Vector = (0, 0, 0), acceleration_mps2: float = 5) -> Leg:
    velocity = np.array(velocity_mps, float)
    return Leg(0.0, seconds, np.array(start_m, float), velocity, velocity, acceleration_mps2)


def flown(legs: Iterator[Leg]) -> Path:
    """Legs are drawn only as time reaches them, so there may be no end of them. The last one goes on for ever."""
    drawn = [next(legs)]

    def position(time_s: float) -> np.ndarray:
        while time_s > drawn[-1].start_s + drawn[-1].seconds and (leg := next(legs, None)):
            drawn.append(leg)
        return drawn[max(0, bisect_right(drawn, time_s, key=lambda leg: leg.start_s) - 1)].at(time_s)[0]

    return position


def dart(start_m: Vector, after_s: float, velocity_mps: Vector, acceleration_mps2: float = 5.0) -> Path:
    """Hover, then speed away."""
    hover = first_leg(after_s, start_m, acceleration_mps2=acceleration_mps2)
    return flown(iter([hover, hover.then(math.inf, velocity_mps)]))


def shuttle(leg: Leg, pass_s: float) -> Iterator[Leg]:
    """To and fro along one line."""
    while True:
        yield leg
        leg = leg.then(pass_s, -leg.wanted_mps)


@dataclass(frozen=True, slots=True)
class Airspace:
    sector: Sector
    near_m: float
    far_m: float

    def outside_m(self, where_m: np.ndarray) -> float:
        range_m, bearing, sector = math.hypot(*where_m), Bearing.of(*where_m.tolist()), self.sector
        across_deg = max(sector.left_deg - bearing.pan_deg, bearing.pan_deg - sector.right_deg, 0)
        above_deg = max(sector.bottom_deg - bearing.tilt_deg, bearing.tilt_deg - sector.top_deg, 0)
        return max(self.near_m - range_m, range_m - self.far_m, 0) + range_m * math.radians(across_deg + above_deg)


def jinks(leg: Leg, airspace: Airspace, rng: np.random.Generator, top_mps: float = 10.0) -> Iterator[Leg]:
    """A new heading and speed every 1 to 3 s: the first drawn that could still stop inside the airspace."""

    def overrun_m(trial: Leg) -> float:
        end_m, end_mps = trial.at(trial.start_s + trial.seconds)
        return airspace.outside_m(end_m + end_mps * math.hypot(*end_mps) / (2 * trial.acceleration_mps2))

    while True:
        yield leg
        seconds = rng.uniform(1, 3)
        draws = rng.uniform((-180, -25, 0.5 * top_mps), (180, 25, top_mps), (24, 3))
        leg = min((leg.then(seconds, place(*draw)) for draw in draws), key=overrun_m)
