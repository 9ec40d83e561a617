"""The views of a patrolled sector."""

import math

import numpy as np

from workers.model.geometry import Bearing, Sector

OVERLAP = 0.2
DWELL_S = 3.0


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
