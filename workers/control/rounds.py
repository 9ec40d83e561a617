"""Where to look when there is nothing to follow: along a lost target's path, or over a patrolled sector."""

import math

import numpy as np

from workers.control.estimation.target_state import TargetState
from workers.control.mode_machine import COAST_S
from workers.control.pointing.framing import DODGE_PER_S2, fov_to_hold
from workers.control.safety.sun import KEPT_DEG
from workers.model.geometry import Bearing, Sector

VISIBLE_PX = 9  # a search first widens only as far as leaves the target this large
NARROW_SEARCH_S = 3.5
STRAY_DPS, STRAY_DPS2 = 1.0, 2.0  # how fast the doubt about a lost target's place grows
LONGEST_GLARE_S = 20.0
OVERLAP = 0.2
DWELL_S = 3.0


def steady_for_s(course: TargetState, sun: Bearing | None) -> float:
    """How long a lost target is taken to keep its speed: through the coast, and until it is out of the sun."""
    age_s = COAST_S
    while sun and age_s < LONGEST_GLARE_S and course.at(course.time_s + age_s).apart_deg(sun) < KEPT_DEG:
        age_s += 1.0
    return age_s


def search_fov_deg(course: TargetState, age_s: float, width_px: int, aspect: float) -> float:
    """Wide enough to hold wherever the target may have gone since its last sighting was exposed."""
    stray_dps2 = max(STRAY_DPS2, DODGE_PER_S2 * course.size_deg)
    stray_deg = (STRAY_DPS + course.speed_dps / 4) * age_s + stray_dps2 * age_s**2 / 2
    fov_deg = fov_to_hold(stray_deg, stray_deg, aspect)
    if age_s % (3 * NARROW_SEARCH_S) < NARROW_SEARCH_S and course.size_deg:
        return min(fov_deg, course.size_deg * width_px / VISIBLE_PX)
    return fov_deg


def patrol_posts(sector: Sector, fov_deg: float, aspect: float) -> list[Bearing]:
    """Views that cover the sector, to and fro. The camera stands at each, as motion shows best from a still camera."""

    def centres(low_deg: float, extent_deg: float, view_deg: float) -> list[float]:
        if extent_deg <= view_deg:
            return [low_deg + extent_deg / 2]
        views = 1 + math.ceil((extent_deg - view_deg) / (view_deg * (1 - OVERLAP)))
        return np.linspace(low_deg + view_deg / 2, low_deg + extent_deg - view_deg / 2, views).tolist()

    pans = centres(sector.left_deg, sector.width_deg, fov_deg)
    tilts = centres(sector.bottom_deg, sector.top_deg - sector.bottom_deg, fov_deg * aspect)
    out = [Bearing(pan, tilt) for row, tilt in enumerate(tilts) for pan in (pans[::-1] if row % 2 else pans)]
    return out + out[-2:0:-1]
