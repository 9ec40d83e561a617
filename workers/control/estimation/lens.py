"""The zoom scale. Widths of view are handled as spreads, in which a zoom by any given factor is a fixed amount."""

import math

import numpy as np

from workers.model.camera import Table
from workers.model.geometry import clamp

KNOTS = np.linspace(0.0, 1.0, 6)  # the zoom positions at which the calibration's scale is corrected
_GRID = np.linspace(0.0, 1.0, 101)
_SHARES = np.array([np.interp(_GRID, KNOTS, unit) for unit in np.eye(len(KNOTS))]).T


def spread_of(fov_deg: float) -> float:
    return math.log(math.tan(math.radians(fov_deg) / 2))


def fov_of(spread: float) -> float:
    return math.degrees(2 * math.atan(math.exp(spread)))


class Lens:
    def __init__(self, table: Table) -> None:
        positions, fovs_deg = np.array(table, float).T
        self._nominal = np.log(np.tan(np.radians(np.interp(_GRID, positions, fovs_deg)) / 2))
        self._spreads = self._nominal

    def correct(self, corrections: np.ndarray) -> None:
        """Add an amount of spread at each of KNOTS. Zooming in still never widens the view."""
        self._spreads = np.minimum.accumulate(self._nominal + _SHARES @ corrections)

    def spread(self, position: float) -> float:
        return float(np.interp(position, _GRID, self._spreads))

    def fov_deg(self, position: float) -> float:
        return fov_of(self.spread(position))

    def position(self, fov_deg: float) -> float:
        """The first position at which the view is this tight, or as tight as it gets."""
        end = int(self._spreads.argmin()) + 1
        return float(np.interp(-spread_of(clamp(fov_deg, 0.01, 179.0)), -self._spreads[:end], _GRID[:end]))

    def times(self, fov_deg: float) -> float:
        """The magnification over the widest view."""
        return math.exp(self._spreads[0] - spread_of(fov_deg))

    def fov_at_times(self, times: float) -> float:
        return fov_of(self.spread(0.0) - math.log(max(1.0, times)))

    def slope(self, position: float) -> float:
        """Spread for each unit of zoom travel; negative."""
        index = min(max(round(position * 100), 2), 98)
        return float(self._spreads[index + 2] - self._spreads[index - 2]) / 0.04

    @staticmethod
    def shares(position: float) -> np.ndarray:
        """How the spread at this position depends on the correction at each knot."""
        return _SHARES[min(max(round(position * 100), 0), 100)]
