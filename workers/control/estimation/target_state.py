"""Where an object is heading, as last seen."""

import math
from dataclasses import dataclass

from workers.model.geometry import Bearing, clamp

TURN_CARRIED_S = 1.0
RATE_FADE_S = 2.5
SWEEP_S = 10.0
IN_SIGHT_DEG = 15.0  # from this far along the path, a wide view still shows where it began


@dataclass(frozen=True, slots=True)
class TargetState:
    """Pairs are pan and tilt. Pan is not wrapped."""

    time_s: float  # of exposure
    angles_deg: tuple[float, float]
    rates_dps: tuple[float, float] = (0.0, 0.0)
    turns_dps2: tuple[float, float] = (0.0, 0.0)
    size_deg: float = 0.0

    @classmethod
    def fixed(cls, bearing: Bearing) -> TargetState:
        return cls(0.0, (bearing.pan_deg, bearing.tilt_deg))

    @property
    def speed_dps(self) -> float:
        return math.hypot(self.rates_dps[0] * math.cos(math.radians(self.angles_deg[1])), self.rates_dps[1])

    def at(self, time_s: float, steady_s: float = math.inf) -> Bearing:
        """A turn is carried on only briefly. After `steady_s` this is a search: the speed fades, and since it may
        have been wrong, a long path is swept back and forth.
        """
        age_s = max(0.0, time_s - self.time_s)
        if age_s > steady_s:
            back_s = max(0.0, age_s - steady_s - RATE_FADE_S)
            age_s = steady_s + RATE_FADE_S * (1 - math.exp((steady_s - age_s) / RATE_FADE_S))
            unseen_s = max(0.0, age_s - IN_SIGHT_DEG / max(self.speed_dps, 1e-6))
            age_s -= unseen_s * math.sin(math.pi * back_s / SWEEP_S) ** 2
        turned_s2 = TURN_CARRIED_S * (age_s - TURN_CARRIED_S * (1 - math.exp(-age_s / TURN_CARRIED_S)))
        pan_deg, tilt_deg = (
            angle + rate * age_s + turn * turned_s2
            for angle, rate, turn in zip(self.angles_deg, self.rates_dps, self.turns_dps2, strict=True)
        )
        return Bearing(pan_deg, clamp(tilt_deg, -90.0, 90.0))
